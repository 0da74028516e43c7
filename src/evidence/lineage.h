#pragma once

// What the lists of a snapshot and its ancestors hold, to set beside what their summaries say.

#include <span>
#include <vector>

#include "base/progress.h"
#include "evidence/table_access.h"
#include "iceberg/manifest_stats.h"

namespace caulk::evidence {

/// Of Totals, only the files and the data rows are counted here.
struct ListedCommit {
  const iceberg::Snapshot* snapshot = nullptr;
  iceberg::Totals live;
  iceberg::Totals marked_deleted;  ///< By this commit.
};

/// What a list record says that its manifest holds.
iceberg::Totals ListedTotals(const iceberg::ManifestFile& manifest);

/// The snapshot and its ancestors, the newest first, as far as the first ancestor whose totals
/// claim no more than it lists, or as far as lists can be read. `held` is parallel to `manifests`,
/// and is believed wherever those manifests are listed.
Result<std::vector<ListedCommit>> ReadLineage(const TableAccess& access, Progress& progress,
                                              const iceberg::Snapshot& snapshot,
                                              std::span<const iceberg::ManifestFile> manifests,
                                              std::span<const iceberg::Totals> held);

}  // namespace caulk::evidence
