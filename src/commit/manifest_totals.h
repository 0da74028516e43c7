#pragma once

#include <unordered_map>

#include "plan/revision.h"

namespace caulk::commit {

/// What the entries of manifests add up to. Reads each manifest once, and only if it must.
class ManifestTotals {
 public:
  /// `check` may be null.
  explicit ManifestTotals(const scan::SnapshotCheck* check);

  struct Counted {
    iceberg::ManifestStats stats;
    int64_t true_rows = 0;               ///< Of data, as the files have them where that is known.
    std::optional<int64_t> snapshot_id;  ///< Of its ADDED entries, for a list that does not say.
  };

  /// Counts the manifests of the revision's list, other than the lost ones.
  Status Load(const plan::Revision& revision, const plan::Workshop& workshop);
  const Counted& Of(const iceberg::ManifestFile& manifest) const {
    return counted_.at(manifest.path);
  }

 private:
  std::unordered_map<std::string, Counted> counted_;
};

}  // namespace caulk::commit
