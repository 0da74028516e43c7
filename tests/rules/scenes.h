#pragma once

// What each subject's rules see, in memory. A scene starts sound, and Judge runs all the rules of
// its subject in the order of a check.

#include <deque>

#include "rules/path/path_group.h"
#include "rules/snapshot/removal.h"
#include "rules/snapshot/snapshot.h"
#include "rules/table/neighbours.h"
#include "rules/table/sharing.h"
#include "rules/table/table.h"

namespace caulk::rules::test {

/// The table's columns: a long, a string, a double, an int, a struct with a double in it, a list of
/// longs, a UUID and a timestamp.
enum : int32_t { kId = 1, kName, kScore, kRegion, kPoint, kPointX, kTags, kTag, kKey, kTime };

/// Its partition specs.
enum : int32_t { kUnpartitioned, kByRegion, kByBucket, kByDay };

using iceberg::kDeletePathId;
using iceberg::kDeletePositionId;

inline const Error kNotFound{ErrorKind::kNotFound, "no such file"};
inline const Error kCorrupt{ErrorKind::kCorrupt, "it does not parse"};
inline const Error kDenied{ErrorKind::kUnavailable, "access denied"};

/// In format 2, with 100 as its last sequence number.
iceberg::TableMetadata MakeTable();

/// A Parquet file "data" of 10 rows in 1000 bytes, in region 7, with `id` from 1 to 10.
struct EntryScene {
  EntryScene();
  EntryScene(const EntryScene&) = delete;

  /// The file has the column, without nulls, and with these exact extremes.
  formats::ColumnEvidence& Holds(int32_t id, Scalar min, Scalar max);
  formats::ColumnEvidence& Stored(int32_t id);
  evidence::Source& Source(int32_t id);
  void Unread();  ///< As at depth metadata.

  // What the entry records.
  void Bounds(int32_t id, Scalar lower, Scalar upper);
  void Counts(int32_t id, int64_t values, int64_t nulls);
  void FiledUnder(int32_t spec_id, std::vector<Scalar> tuple);
  void NoStatistics();

  // Each makes it a sound delete file of 10 rows. The first and the last name "data" alone.
  void PositionDeletes();
  void EqualityDeletes();
  void Vector();

  Faults Run(const iceberg::TableModel& model) const;
  std::string Judge() const;

  iceberg::TableMetadata table = MakeTable();
  iceberg::ContentFile file;
  int32_t tuple_spec = kByRegion;  ///< The spec that the tuple fits.
  bool backfill = false;
  evidence::EntryEvidence seen;
  formats::FileEvidence contents;
  formats::FileEvidence footer;
  evidence::Binding binding;
  std::deque<std::string> bytes;  ///< What the entry's bounds point into.
};

/// One of the entries of a path.
struct Listing {
  int64_t sequence_number = 1;
  int region = 7;
  int64_t size_bytes = 1000;
  int64_t rows = 10;
  const char* path = "data";
};

/// The entries of one file, whose rows are in region 7. Each is judged in turn.
struct PathScene {
  static constexpr int kEveryRegion = -1;

  PathScene();

  void LiveAt(std::initializer_list<int64_t> sequence_numbers);

  // The table's other files.
  void EqualityDelete(int64_t sequence_number, int region = 7);
  void BroadPositionDelete(int64_t sequence_number, int64_t rows, int region = 7);
  void NamingDelete(int64_t sequence_number, int64_t rows);
  void Data(int64_t sequence_number, int region);
  PartitionLoad& Load(int region);

  /// The file is a delete that names a data file in `region`, which may be moving to another.
  DistantTarget& Target(int region, std::optional<int> destination = {});
  void Sibling(const std::vector<int64_t>& positions);

  std::vector<Faults> Run();
  std::string Judge();

  EntryScene entry;
  std::vector<Listing> listings = {{}};  ///< The oldest first.
  size_t shown_from_each_end = 8;        ///< The others are shown only to themselves.
  const iceberg::TableModel model;
  PartitionLoads loads;
  PathGroup group{model, loads, entry.file};  ///< What all the entries are shown alike.
};

/// A list of one manifest with 3 data files. A file has 10 rows, and a manifest has 3000 bytes and
/// 1000 more for each file.
struct ManifestScene {
  ManifestScene();

  /// Adds a sound manifest of the same commit, and counts it in the summary.
  void Add(int files, bool deletes = false);
  void Cut(size_t index, int files_left);
  void NoCounts();  ///< As a list of format 1 may have it.

  std::string Judge() const;

  iceberg::TableMetadata table = MakeTable();
  iceberg::Snapshot snapshot{.id = 1, .sequence_number = 5};
  std::vector<iceberg::ManifestFile> list;
  std::vector<ManifestContents> contents;
  evidence::ManifestSearch search;
  bool salvage_is_sound = false;
};

/// What a commit's summary says and what its list holds, in files. A data file has 10 rows.
struct Commit {
  const char* operation = "append";
  int64_t added = 0;
  int64_t removed = 0;
  int64_t total = 0;
  int64_t listed = 0;
  int64_t marked_deleted = 0;
  int64_t added_deletes = 0;
  int64_t total_deletes = 0;
  int64_t listed_deletes = 0;
};

/// One append of 3 files.
struct SnapshotScene {
  SnapshotScene();

  /// Snapshots 1, 2 and so on, with lists "list-1", "list-2" and so on. The last is judged.
  void History(std::initializer_list<Commit> commits);
  Properties& Summary() { return table.snapshots.back().summary; }
  void Expire(size_t snapshots);
  void WholeAt(int64_t snapshot_id);  ///< The search finds that ancestor whole.
  void ProvenBy(const char* list);

  /// Makes it format 3, and adds a manifest whose rows inherit ids from `first` on.
  void RowIds(int64_t first, int64_t rows, int64_t sequence_number);

  std::string Judge() const;

  iceberg::TableMetadata table = MakeTable();
  std::vector<evidence::ListedCommit> lineage;  ///< The newest first.
  std::optional<int64_t> true_rows;             ///< If not the recorded ones.
  std::optional<Error> failure;                 ///< Of reading the list.
  bool is_lost = true;                          ///< Whether that failure shows it lost.
  bool list_has_all_field_ids = true;
  evidence::ListSearch search;
  bool would_double = false;
  std::vector<iceberg::ManifestFile> manifests;
  std::vector<ManifestContents> contents;
};

/// A delete removes a file with ids 0 to 99, whose entry has the upper bound 49.
struct RemovalScene {
  RemovalScene();
  std::string Judge() const;

  iceberg::Snapshot commit{.id = 2, .parent_id = 1, .summary = {{"operation", "delete"}}};
  findings::EntryRecord entry{.recorded_rows = 100, .true_rows = 100};
  std::vector<evidence::AddedFile> added;
  std::optional<bool> shares_rows;
};

/// A metadata file of format 2 with the snapshots 1, 2 and 3 on main, at the times 1 to 3 million.
/// Its columns are a required long (1), a string (2) that it is partitioned by, and a struct (3)
/// with a long (4). If the fixes are all safe, Judge also says whether they leave it sound.
struct TableScene {
  void Set(const char* pointer, const char* json) { edits.push_back({pointer, json}); }
  void Remove(const char* pointer) { edits.push_back({pointer}); }
  std::string Judge() const;

  std::vector<MetadataEdit> edits;
  std::string location = "v3.metadata.json";
  std::vector<Status> statistics;
  std::optional<catalog::WrongHint> hint;
  std::optional<std::string> elsewhere;
  std::optional<Error> failure;  ///< Of loading the metadata file.
  evidence::MetadataSearch search;
  std::vector<evidence::Neighbour> neighbours;
  iceberg::TableMetadata own = MakeTable();  ///< What those are set beside.
  std::string name = "db.t";
  Sharing sharing;
};

}  // namespace caulk::rules::test
