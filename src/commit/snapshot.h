#pragma once

// The snapshot that a revision makes: its manifest list, its row ids and its summary.

#include "commit/manifest_totals.h"

namespace caulk::commit {

struct NewSnapshot {
  iceberg::Snapshot snapshot;
  std::vector<iceberg::ManifestFile> manifests;
};

/// Completes `snapshot`, which has its id and the start of its summary. Every rewrite of the
/// revision must have been written, and `counted` loaded for it.
Result<NewSnapshot> Assemble(iceberg::Snapshot snapshot, const plan::Draft& draft,
                             const iceberg::TableMetadata& table, const ManifestTotals& counted);

}  // namespace caulk::commit
