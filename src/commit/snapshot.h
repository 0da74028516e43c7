#pragma once

// The snapshot that a revision makes: its manifest list, its row ids and its summary.

#include "commit/manifest_totals.h"

namespace caulk::commit {

struct NewSnapshot {
  iceberg::Snapshot snapshot;
  std::vector<iceberg::ManifestFile> manifests;
};

/// An old v1 list may lack what later readers require, and 0 would hide the manifest.
iceberg::ManifestFile Completed(iceberg::ManifestFile manifest,
                                const ManifestTotals::Counted& counted, int64_t parent_id);

/// Hands out row ids from the table's next one, or from `row_id_end` if that is higher. Entries
/// with row ids of their own keep them, but their manifest still needs a first one.
void AssignRowIds(const iceberg::TableMetadata& table, int64_t row_id_end,
                  std::span<iceberg::ManifestFile> manifests, iceberg::Snapshot& snapshot);

void AddTotalsAndEngine(const iceberg::Totals& totals, Properties& summary);

/// Completes `snapshot`, which has its id and the start of its summary. Every rewrite of the
/// revision must have been written, and `counted` loaded for it.
Result<NewSnapshot> Assemble(iceberg::Snapshot snapshot, const plan::Draft& draft,
                             const iceberg::TableMetadata& table, const ManifestTotals& counted);

}  // namespace caulk::commit
