// Finds the data files in a table's folders that could belong to a snapshot, though its readable
// manifests do not name them.

#pragma once

#include <span>

#include "base/progress.h"
#include "evidence/table_access.h"
#include "findings/table_fault.h"

namespace caulk::evidence {

struct UnreferencedFile {
  std::string path;
  int64_t size_bytes = 0;
  int64_t modified_ms = 0;
  // What some other manifest says of it.
  std::optional<int64_t> snapshot_id;
  std::optional<int64_t> sequence_number;
  std::optional<int64_t> file_sequence_number;
  std::optional<int64_t> first_row_id;
  bool is_spelled = false;  ///< `path` is as an entry has it.
  bool is_doubtful =
      false;  ///< No snapshot lists that manifest, and it tells of an unknown commit.
};

/// The paths of a snapshot's live entries.
class LivePaths {
 public:
  virtual ~LivePaths() = default;
  /// Whether the path is live. If so, it counts as seen from then on.
  virtual bool See(std::string_view path) = 0;
  /// Whether a live path that was never seen has this file's name, and may be another spelling.
  virtual bool MayBeUnseen(std::string_view path) = 0;
};

struct UnreferencedSearch {
  const iceberg::Snapshot& snapshot;
  std::span<const iceberg::ManifestFile> list;
  std::vector<const findings::Salvage*> salvage;  ///< Entries that are live too.
  LivePaths& live;
  /// If not empty, only these are looked at, and one that cannot belong is a usage error.
  std::span<const std::string> named;
};

/// Allows for the skew between a store's clock and a writer's.
inline bool IsWrittenAfter(int64_t modified_ms, int64_t committed_ms) {
  constexpr int64_t kClockSkewMs = int64_t{5} * 60 * 1000;
  return modified_ms - kClockSkewMs > committed_ms;
}

struct Unreferenced {
  std::vector<UnreferencedFile> files;  ///< By path.
  bool has_true_times = false;          ///< The snapshot's list has the time of its commit.
};

/// Leaves out the files that an ancestor deleted, those that another branch added, and those in the
/// folders of other tables.
Result<Unreferenced> FindUnreferenced(const TableAccess& access, Progress& progress,
                                      const UnreferencedSearch& search);

}  // namespace caulk::evidence
