#pragma once

#include "evidence/table_access.h"
#include "iceberg/manifest.h"

namespace caulk::evidence {

/// The header of a damaged manifest and those of its blocks that still decode, which together are a
/// manifest too. They are held in `storage` as `name`. Gives false if no block is left.
Result<bool> HoldRemains(storage::Overlay& storage, const iceberg::ManifestFile& damaged,
                         const std::string& name);

}  // namespace caulk::evidence
