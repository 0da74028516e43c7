#pragma once

#include <vector>

#include "evidence/table_access.h"
#include "iceberg/manifest.h"

namespace caulk::recovery {

/// Engines cannot expire a snapshot without its list, so this puts a proven one in its place. It
/// never replaces a file: one that is there, even a broken one, is success.
Status RestoreList(const evidence::TableAccess& access, int64_t snapshot_id,
                   const std::vector<iceberg::ManifestFile>& manifests);

}  // namespace caulk::recovery
