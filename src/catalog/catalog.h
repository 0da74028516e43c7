#pragma once

// Finds a table by its name, loads it, and commits a snapshot to it, wherever it lives.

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

struct SnapshotUpdate {
  /// With its parent, sequence number and row ids. The commit loop sets `timestamp_ms`.
  iceberg::Snapshot snapshot;
  std::string branch = "main";
  std::optional<Tag> tag;  ///< A new tag, set in the same commit.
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

  /// What opens the same files in another process. It holds secrets: the storage credentials of
  /// the moment, which that process cannot renew. Call it after Load.
  virtual StorageOptions storage_options() const { return {}; }

  /// The table as it is now. kNotFound and kCorrupt mean that the table exists but its metadata
  /// file is lost or damaged: see ReadPointer. An unknown table is kUsage.
  virtual Result<LoadedTable> Load() = 0;

  virtual Result<Pointer> ReadPointer() = 0;

  /// Whether commits only write a metadata file, and change no pointer.
  virtual bool detached() const { return false; }

  /// Says why a commit on top of `head` is impossible, if it is. Writes nothing.
  virtual Status CheckWritable(const LoadedTable& head) = 0;

  /// One compare-and-swap against `base`. Use CommitSnapshot instead.
  virtual Attempt TryCommit(const LoadedTable& base, const SnapshotUpdate& update) = 0;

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
  virtual Result<std::string> Register(const LoadedTable& file);
};

/// Opens a table's folder, a metadata file, or `namespace.table`. `options.monitor` must outlive
/// the handle.
Result<std::unique_ptr<TableHandle>> OpenTable(std::string_view name, const TableOptions& options,
                                               bool detached = false);

struct Committed {
  std::string metadata_location;
  std::string manifest_list;  ///< Of the attempt that landed; those of other attempts are litter.
  bool detached = false;
  int attempts = 0;
};

/// Builds the update for the head that the table has now. `attempt` counts from 0.
using Prepare = std::function<Result<SnapshotUpdate>(const LoadedTable& head, int attempt)>;

/// Commits one snapshot, starting on `base` and preparing it anew after each conflict.
/// After kCommitUnknown nothing that the snapshot names may be deleted. Every other error, those
/// of `prepare` included, means that the table is definitely unchanged.
Result<Committed> CommitSnapshot(TableHandle& table, const LoadedTable& base, int64_t snapshot_id,
                                 const Prepare& prepare,
                                 const std::function<bool()>& cancelled = {});

}  // namespace caulk::catalog
