#pragma once

// Looks for what is left of a snapshot whose manifest list is lost or incomplete.

#include <optional>

#include "base/progress.h"
#include "evidence/copies.h"
#include "evidence/table_access.h"
#include "iceberg/manifest_list.h"

namespace caulk::evidence {

/// The best of these that there is.
struct ListSearch {
  std::optional<iceberg::ManifestList> proven;  ///< The list's contents.
  std::string source;               ///< The other list or the manifest that proves them.
  bool agrees_with_summary = true;  ///< Whether the snapshot's totals are theirs.
  bool loses_row_ids = false;

  CopySearch copies;

  const iceberg::Snapshot* older = nullptr;  ///< The newest ancestor that is whole.
  int64_t older_rows = 0;
};

/// `remains` is what the list still holds, or null if it cannot be read.
Result<CopySearch> SearchListCopies(Storage& storage, std::span<const PrefixMapping> backups,
                                    const iceberg::Snapshot& snapshot, bool is_missing,
                                    const iceberg::ManifestList* remains);

/// The same, among the rest of the table's metadata.
Result<ListSearch> SearchList(const TableAccess& access, Progress& progress,
                              const iceberg::Snapshot& snapshot,
                              const iceberg::ManifestList* remains);

/// A snapshot's list, if it and all its manifests read to their ends. An error means that there is
/// no telling.
Result<std::optional<iceberg::ManifestList>> ReadWhole(Storage& storage, Progress& progress,
                                                       const iceberg::Snapshot& snapshot);

/// The summary cannot prove a list, but it can refute one.
bool AgreesWithSummary(const std::vector<iceberg::ManifestFile>& manifests,
                       const iceberg::Snapshot& snapshot);

/// The rows that a list's records give its data files.
int64_t ListedRows(const std::vector<iceberg::ManifestFile>& manifests);

}  // namespace caulk::evidence
