#pragma once

// Adds the files that the other sides of a fork appended, as one snapshot on the side that stays.

#include <unordered_map>

#include "evidence/neighbours.h"
#include "guard/guard.h"
#include "iceberg/manifest_stats.h"
#include "recovery/recovery.h"

namespace caulk::recovery {

struct Replay {
  struct Source {
    iceberg::ManifestFile manifest;
    int64_t snapshot_id = 0;  ///< Its entries that this snapshot added are meant.
  };

  std::shared_ptr<const iceberg::TableModel> table;
  iceberg::Snapshot snapshot;  ///< Less its list, its time and its summary.
  std::vector<Source> sources;
  /// The source and the entry that each file is taken from.
  std::unordered_map<std::string, std::pair<size_t, iceberg::EntryPosition>> taken;
  std::vector<iceberg::ManifestFile> kept;
  iceberg::Totals kept_totals;
  guard::Declaration declaration;

  int64_t commits = 0;
  int64_t files = 0;
  int64_t rows = 0;
  std::vector<std::string> lost;  ///< A sentence for each commit that is not replayed.
  int64_t lost_rows = 0;
};

/// The rows that a commit added or removed, as its summary has them.
int64_t RowsTouched(const iceberg::Snapshot& snapshot);

/// Fails if the guard objects.
Result<Replay> PlanReplay(const Site& site, const evidence::Metadata& base,
                          std::span<const evidence::Neighbour> sides);

/// Writes the manifests and the list, and gives the snapshot if the guard clears it.
Result<iceberg::Snapshot> WriteReplay(const Site& site, const Replay& replay,
                                      std::vector<std::string>& written);

}  // namespace caulk::recovery
