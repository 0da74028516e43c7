#pragma once

// The rules for a path: pure functions of all its entries, and of the deletes and data files that
// they bear on. Each entry is shown the same group, so all come to one decision, and each takes its
// own part of it.

#include <optional>
#include <string>
#include <vector>

#include "rules/entry/entry.h"
#include "rules/path/partition_load.h"

namespace caulk::rules {

/// One live entry of a file. Partitions are as findings::EncodePartition gives them.
struct Copy {
  std::string path;  ///< As it is spelled.
  int64_t sequence_number = 0;
  int64_t size_bytes = 0;
  int64_t record_count = 0;
  std::string partition;
  std::string scope;  ///< Of a delete file: its one data file, or its equality columns.

  // What the rules for entries made of it.
  std::optional<int64_t> true_size_bytes;
  std::optional<std::string> destination;  ///< The partition that its rows are proven to be in.
  bool is_misplaced = false;               ///< Its partition is wrong, wherever it belongs.
  bool may_stay = true;                    ///< False if not every other copy is shown this one.

  std::optional<int64_t> snapshot_id;  ///< That added it.
};

/// A position delete or vector that names the group's data file.
struct NamingDelete {
  int64_t sequence_number = 0;
  int64_t rows = 0;
};

/// A live data file that the group's delete names, and that is or will be in another partition.
struct DistantTarget {
  Copy data;
  bool is_proven_alone = false;  ///< The entry names it, or it is among rows that were all read.
};

/// How the paths that a delete names fared.
struct Reach {
  uint32_t names = 0;       ///< 0 if all is well with all of them, or if there are none.
  uint32_t unreached = 0;   ///< No live data file has the name.
  uint32_t misspelled = 0;  ///< One has the name, but not the path.

  bool none_by_name() const { return names > 0 && unreached == names; }
  bool none_by_path() const { return names > 0 && unreached + misspelled == names; }
};

struct SiblingVector {
  int64_t sequence_number = 0;
  Result<formats::DeletionVector> positions;
};

struct PathGroup {
  const iceberg::TableModel& table;
  const PartitionLoads& partitions;
  const iceberg::ContentFile& file;          ///< The entry that is being judged.
  const iceberg::BoundSpec* spec = nullptr;  ///< That its tuple fits; null if none does.
  int64_t true_rows = 0;

  std::vector<Copy> copies;  ///< The oldest first.
  size_t self = 0;           ///< The entry's place among them.

  std::vector<NamingDelete> named_by;  ///< Given only if it has twins or looks overwritten.
  std::vector<DistantTarget> targets;
  Reach by_entry;
  Reach by_rows;
  bool all_rows_read = false;
  bool predates_its_file = false;  ///< A vector that is older than every entry of its data file.

  /// Empty unless its data file has different vectors. The oldest first.
  std::vector<SiblingVector> vectors;
  size_t own_vector = 0;
  bool has_too_many_vectors = false;

  bool table_has_deletes = false;
  bool summary_counts_true_rows = false;  ///< `total-records` is that of the files themselves.
  bool has_blank_identity = false;  ///< Some file leaves a column null for its partition to fill.
  bool is_partial = false;   ///< Some entries are unknown, so the absence of one proves nothing.
  bool is_filtered = false;  ///< Some entries will get no fix.

  const Copy& own() const { return copies[self]; }
  const PartitionLoad& LoadOf(std::string_view partition) const;

  /// Whether fixes that must go together with those of other entries can be planned.
  bool SeesAll() const { return !is_partial && !is_filtered; }
};

inline constexpr const char* kNeedsAll =
    "it must be fixed together with other entries: run with no --file or --partition, once every "
    "manifest can be read";

/// Runs the rules below, in their order. `faults` holds those of the rules for entries.
void JudgePath(const PathGroup& group, Faults& faults);

void JudgeTwins(const PathGroup& group, Faults& faults);
void JudgeMoves(const PathGroup& group, Faults& faults);
void JudgeSiblingVectors(const PathGroup& group, Faults& faults);
void JudgeReach(const PathGroup& group, Faults& faults);

}  // namespace caulk::rules
