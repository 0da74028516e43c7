#pragma once

// What lies beside a table's metadata file: later files of the table, other lines of its history,
// and other tables.

#include <vector>

#include "evidence/metadata_folder.h"

namespace caulk::evidence {

/// Table properties that `recover` sets in a file that it writes. The first is that file's version:
/// the lines of history that end below it have been dealt with.
inline constexpr const char* kSettledKey = "caulk.settled-version";
inline constexpr const char* kRecoveredFromKey = "caulk.recovered-from";

/// The newest file of a line that is not part of the table's history.
struct Neighbour {
  enum class Kin {
    kDescendant,
    kFork,   ///< It left the table's history at an earlier file.
    kLater,  ///< Of this table, and of a higher version, but what lay between is gone.
    kOtherTable,
    kUnknown,  ///< Of a higher version than a lost file, whose table nothing tells.
  };

  Kin kin{};
  MetadataFile file;
  bool is_chain = false;  ///< Its parent is not the table's either, and so was committed.
  bool has_list = true;   ///< False if a writer has removed the list of its newest snapshot.
  int64_t commits = 1;    ///< How many files the line has, as far as versions tell.
  std::string fork_name;  ///< For a fork, the last file that both have, if it is known.
  Metadata fork_point;    ///< That file, if it is still there.
};

struct Neighbours {
  MetadataFile own;
  std::string uuid;              ///< The table's. Empty if its file is lost and nothing tells.
  std::vector<Neighbour> lines;  ///< The highest version first.
};

/// The first listing, which on a healthy table is all that the look costs.
Status ListNear(MetadataFolder& folder, const MetadataFile& own, bool is_head_of_folder);

/// Whether a listed file has a higher version than `own`, or may have.
bool HasLaterFiles(const MetadataFolder& folder, const MetadataFile& own);

/// Reads the listed files that the log of `own` does not account for, the most telling first.
/// `previous` is the file before a lost one, if the catalog remembers it.
Result<Neighbours> FindNeighbours(Storage& storage, MetadataFolder& folder, MetadataFile own,
                                  const std::string& previous = {});

/// Makes `line` a fork, and finds where it left the history of `own`.
Status TraceFork(MetadataFolder& folder, const MetadataFile& own, Neighbour& line);

/// The UUID of the table whose metadata file is lost, or nothing if no file proves it.
Result<std::string> UuidOfLost(Storage& storage, MetadataFolder& folder, const std::string& lost,
                               const std::string& previous);

/// The snapshot with the highest sequence number, then the latest; null if there is none.
const iceberg::Snapshot* NewestSnapshot(const iceberg::TableMetadata& table);

/// Whether the table has the snapshot, or shows that it once had.
bool Remembers(const iceberg::TableMetadata& table, int64_t snapshot_id);

/// The snapshots that a forked line committed and `table` never had, the oldest first.
std::vector<const iceberg::Snapshot*> SnapshotsLacking(const iceberg::TableMetadata& table,
                                                       const Neighbour& line);

}  // namespace caulk::evidence
