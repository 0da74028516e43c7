#pragma once

// Finds a table by its name, loads it, and commits to it, wherever it lives.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "caulk/options.h"
#include "iceberg/table_metadata.h"

namespace caulk::catalog {

/// What opens the same table again from any working directory. It holds no secret.
struct TableDescription {
  std::string table;    ///< An absolute path, a URL, or `namespace.table`.
  std::string catalog;  ///< Empty for a folder or a metadata file.
  std::string uri;
  std::string warehouse;
  Properties properties;
};

struct LoadedTable {
  std::shared_ptr<const iceberg::TableMetadata> metadata;
  std::string metadata_location;
  std::string metadata_folder;  ///< Where new manifests go, as the table should record it.
};

/// Where a table's metadata is said to be, whether or not it can be read.
struct Pointer {
  std::string metadata_location;
  std::string previous_location;  ///< Empty if not known.
};

struct Tag {
  std::string name;
  iceberg::SnapshotRef ref;
};

struct TableUpdate {
  std::optional<iceberg::Snapshot> snapshot;  ///< With its parent, sequence number and row ids.
  std::string branch = "main";
  std::optional<Tag> tag;  ///< A new tag, set in the same commit.
  /// If not null, the base as it is to be before the snapshot is added. Without a snapshot, it has
  /// a new value of kRepairProperty, by which the commit is known.
  std::shared_ptr<const iceberg::TableMetadata> edited;
  int64_t timestamp_ms = 0;  ///< The commit loop sets it, and the snapshot's.

  const iceberg::TableMetadata& Onto(const iceberg::TableMetadata& base) const {
    return edited ? *edited : base;
  }
};

/// Names the latest repair that edited the metadata file. docs/repair.md gives its form.
inline constexpr const char* kRepairProperty = "caulk.metadata-repair";

/// A folder's version hint that does not name its newest version.
struct WrongHint {
  std::string path;
  std::string text;
  std::optional<int64_t> version;  ///< That it names.
  int64_t newest = 0;
};

/// What came of one try at a commit.
struct Attempt {
  /// kConflict if another writer was first, kCommitUnknown if there is no telling. Any other error
  /// is a definite failure.
  Status status;
  std::string metadata_location;  ///< The new file, where its name is known.
  bool staged = false;            ///< That file is ours alone, and litter if the attempt lost.
};

/// One table in its catalog. `storage` is thread-safe; so is Load, beside other calls to Load.
class TableHandle {
 public:
  virtual ~TableHandle() = default;

  /// The name as the user gave it.
  virtual const std::string& name() const = 0;
  virtual const TableDescription& description() const = 0;

  /// Settings that were ignored, and the like. Complete after the first Load.
  virtual std::vector<std::string> warnings() const { return {}; }

  /// Reaches the table's files, with prefixes mapped and the catalog's credentials.
  virtual std::shared_ptr<Storage> storage() const = 0;

  /// What opens the same files in another process, through ReopenStorage. It holds secrets: the
  /// storage credentials of the moment, and the catalog's if it vends those. Call it after Load.
  virtual StorageOptions storage_options() const { return {}; }

  /// The table as it is now. kNotFound and kCorrupt mean that the table exists but its metadata
  /// file is lost or damaged: see ReadPointer. An unknown table is kUsage.
  virtual Result<LoadedTable> Load() = 0;

  virtual Result<Pointer> ReadPointer() = 0;

  /// Whether commits only write a metadata file, and change no pointer.
  virtual bool detached() const { return false; }

  /// False if the catalog shows only the newest snapshot, without its parent, and has no tags.
  virtual bool keeps_history() const { return true; }

  /// Says why a commit on top of `head` is impossible, if it is. Writes nothing.
  virtual Status CheckWritable(const LoadedTable& head) = 0;

  /// Whether a commit can change that member of the metadata file, such as "refs".
  virtual bool CanEdit(std::string_view /*section*/) const { return true; }

  /// Where the table records its files, if that is not where `head` was found.
  virtual std::optional<std::string> RecordedElsewhere(const LoadedTable& head) const;

  /// As of the first Load, and still so after a writer has had time to update it.
  virtual Result<std::optional<WrongHint>> FindWrongHint() { return std::nullopt; }

  /// Makes a wrong hint name the newest version, and gives that version's file.
  virtual Result<std::string> WriteHint() { return std::string(); }

  /// One compare-and-swap against `base`. Use CommitUpdate instead.
  virtual Attempt TryCommit(const LoadedTable& base, const TableUpdate& update) = 0;

  /// Makes an existing metadata file the table's current one, if the pointer is still at
  /// `expected_location`, and gives the new pointer: a folder gets a copy as its next version.
  /// Fails as an Attempt does, or with kUnsupported and the steps to take by hand.
  virtual Result<std::string> Repoint(std::string_view expected_location,
                                      std::string_view new_location) = 0;

  /// As Repoint, for a file that is the current one with other properties and at most one more
  /// snapshot, on `branch`. A server may commit that in a file of its own, and give its location.
  virtual Result<std::string> Advance(std::string_view expected_location, const LoadedTable& next,
                                      const std::string& /*branch*/) {
    return Repoint(expected_location, next.metadata_location);
  }

  /// These say why Repoint or Register would fail, if that can be known. They write nothing.
  virtual Status CheckRepointable() { return {}; }
  virtual Status CheckRegistrable(const LoadedTable& /*file*/) { return {}; }

  /// Enters a table that the catalog lacks, and its namespace if need be, and gives the pointer: a
  /// folder gets a copy as its first version. Fails as Repoint does.
  virtual Result<std::string> Register(const LoadedTable& file) = 0;
};

/// Opens a table's folder, a metadata file, or `namespace.table`. `options.monitor` must outlive
/// the handle.
Result<std::unique_ptr<TableHandle>> OpenTable(std::string_view name, const TableOptions& options,
                                               bool detached = false);

/// Opens a table's `storage_options`. What its catalog vends or signs goes on being asked for.
Result<std::shared_ptr<Storage>> ReopenStorage(const StorageOptions& options);

struct Committed {
  std::string metadata_location;
  std::string manifest_list;  ///< Of the attempt that landed; those of other attempts are litter.
  bool detached = false;
  int attempts = 0;
};

/// Builds the update for the head that the table has now. `attempt` counts from 0.
using Prepare = std::function<Result<TableUpdate>(const LoadedTable& head, int attempt)>;

/// Commits one update, starting on `base` and preparing it anew after each conflict. Its snapshot,
/// if it has one, has `snapshot_id`.
/// After kCommitUnknown nothing that the snapshot names may be deleted. Every other error, those
/// of `prepare` included, means that the table is definitely unchanged.
Result<Committed> CommitUpdate(TableHandle& table, const LoadedTable& base, int64_t snapshot_id,
                               const Prepare& prepare, const std::function<bool()>& cancelled = {});

}  // namespace caulk::catalog
