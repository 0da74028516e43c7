#pragma once

#include <string_view>
#include <vector>

#include "caulk/storage.h"
#include "iceberg/manifest.h"
#include "iceberg/table_metadata.h"

namespace caulk::iceberg {

struct ManifestList {
  std::vector<ManifestFile> manifests;
  Properties header;  ///< Such as "snapshot-id".
  bool has_all_field_ids = true;
  bool has_unknown_fields = false;  ///< Writing the records again would lose something.
};

/// Errors name the file.
Result<ManifestList> ReadManifestList(Storage& storage, std::string_view path);

/// Reads a snapshot's list. For an old v1 snapshot that names its manifests itself, makes one
/// without counts from their headers.
Result<ManifestList> ReadManifestsOf(Storage& storage, const Snapshot& snapshot);

/// Writes `snapshot.manifest_list`, and fails unless it reads back as `manifests`.
Status WriteManifestList(Storage& storage, const Snapshot& snapshot, int format_version,
                         const std::vector<ManifestFile>& manifests,
                         WriteMode mode = WriteMode::kCreate);

}  // namespace caulk::iceberg
