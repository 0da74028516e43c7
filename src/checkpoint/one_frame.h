#pragma once

#include "caulk/checkpoint.h"

namespace caulk::checkpoint {

/// One verified frame of a partition's sealed value, without reading those before it.
Result<Bytes> ReadOneFrame(Receipt sealed, std::shared_ptr<Stores> stores, int64_t frame);

}  // namespace caulk::checkpoint
