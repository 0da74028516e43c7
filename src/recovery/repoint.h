#pragma once

#include "catalog/catalog.h"

namespace caulk::recovery {

/// Makes `earlier` the current metadata file of a table whose current one, `lost`, is still lost,
/// and gives the new pointer. kStalePlan unless `earlier` is proven to be this table's.
Result<std::string> Repoint(catalog::TableHandle& handle, std::string_view lost,
                            std::string_view earlier);

}  // namespace caulk::recovery
