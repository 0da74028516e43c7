// A table that is named by its folder or by one metadata file. Where its files are named
// v1, v2, ..., creating the next one without replacing anything is the commit.

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "catalog/backend.h"
#include "catalog/folder_head.h"
#include "catalog/next_metadata.h"
#include "storage/path.h"
#include "storage/router.h"
#include "storage/wait.h"

namespace caulk::catalog {
namespace {

using storage::BaseName;
using storage::JoinPath;
using storage::Parent;

constexpr int64_t kHintDelayMs = 1000;
constexpr int64_t kMaxMetadataBytes = int64_t{1} << 31;

/// N for `vN.metadata.json`.
std::optional<int64_t> FolderVersion(std::string_view path) {
  const auto name = ParseMetadataName(BaseName(path));
  if (!name || name->style != MetadataName::Style::kFolder) return std::nullopt;
  return name->version;
}

/// One spelling for all ways to a folder, symbolic links included.
std::string Resolved(std::string_view folder) {
  std::string path = storage::CanonicalPath(folder);
  if (!storage::RemoteScheme(path).empty()) return path;
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : path;
}

class PathTable final : public TableHandle {
 public:
  struct Parts {
    std::string name;
    TableDescription description;
    std::string folder;       ///< Holds the metadata files.
    std::string pinned_file;  ///< Empty to follow the folder's head.
    std::vector<PrefixMapping> mappings;
    StorageOptions options;
    std::shared_ptr<Storage> storage;
    std::vector<std::string> warnings;
    bool detached = false;
  };

  explicit PathTable(Parts parts) : table_(std::move(parts)) {}

  const std::string& name() const override { return table_.name; }
  const TableDescription& description() const override { return table_.description; }
  std::shared_ptr<Storage> storage() const override { return table_.storage; }
  StorageOptions storage_options() const override { return table_.options; }
  bool detached() const override { return table_.detached; }

  std::vector<std::string> warnings() const override {
    const std::scoped_lock lock(mutex_);
    return table_.warnings;
  }

  Result<Pointer> ReadPointer() override {
    const std::scoped_lock lock(mutex_);
    if (!table_.pinned_file.empty()) return Pointer{table_.pinned_file};
    CAULK_ASSIGN(const FolderHead head, FindHead(*table_.storage, table_.folder));
    for (const std::string& warning : head.warnings) Warn(warning);
    if (head.wrong_hint) hint_was_wrong_ = true;
    return head.pointer;
  }

  Result<LoadedTable> Load() override {
    CAULK_ASSIGN(std::string location, CurrentLocation());
    Result<LoadedTable> table = LoadFile(*table_.storage, location);
    while (table.Is(ErrorKind::kNotFound)) {  // A writer may have moved on and pruned it.
      CAULK_ASSIGN(const Pointer pointer, ReadPointer());
      if (pointer.metadata_location == location) break;
      location = pointer.metadata_location;
      table = LoadFile(*table_.storage, location);
    }
    CAULK_TRY(table);
    const std::optional<std::string> folder = RecordedFolder(*table->metadata);
    if (folder) table->metadata_folder = *folder;
    const std::scoped_lock lock(mutex_);
    if (!folder) Warn(Elsewhere(*table->metadata));
    if (table_.pinned_file.empty()) last_version_ = FolderVersion(location);
    return table;
  }

  Status CheckWritable(const LoadedTable& head) override {
    CAULK_TRY(CheckClock(head));
    if (!RecordedFolder(*head.metadata)) return Error{ErrorKind::kUsage, Elsewhere(*head.metadata)};
    if (table_.detached) return {};
    CAULK_ASSIGN(const int64_t version, CommittableVersion(head.metadata_location));
    if (!storage::MayWriteExclusively(table_.folder)) {
      return Fail(ErrorKind::kUnsupported,
                  "a commit to the folder {} needs a conditional write, which caulk lacks for "
                  "this store. Use a catalog, or --detached",
                  table_.name);
    }
    if (table_.pinned_file.empty()) return {};
    CAULK_ASSIGN(const FolderHead newest, FindHead(*table_.storage, table_.folder));
    if (FolderVersion(newest.pointer.metadata_location) == version) return {};
    return Fail(ErrorKind::kUsage,
                "{} is not the table's head: {} is. Name the table's folder, or pass --detached",
                head.metadata_location, BaseName(newest.pointer.metadata_location));
  }

  std::optional<std::string> RecordedElsewhere(const LoadedTable& head) const override {
    if (!RecordedFolder(*head.metadata)) return head.metadata->location;
    const std::string recorded = JoinPath(head.metadata_folder, BaseName(head.metadata_location));
    return IsMapped(*head.metadata) ? std::nullopt
                                    : TableHandle::RecordedElsewhere({head.metadata, recorded});
  }

  /// A writer updates the hint just after its commit, so one that moves at all is being kept.
  Result<std::optional<WrongHint>> FindWrongHint() override {
    if (!hint_was_wrong_ || table_.detached) return std::nullopt;
    CAULK_ASSIGN(const FolderHead first, FindHead(*table_.storage, table_.folder));
    if (!first.wrong_hint) return std::nullopt;
    const Result<FileInfo> newest = table_.storage->Stat(first.pointer.metadata_location);
    if (!newest.ok() ||
        (newest->modified_ns > 0 && NowMs() - newest->modified_ns / 1'000'000 > kHintDelayMs))
      return first.wrong_hint;
    storage::Sleep(kHintDelayMs, table_.options.cancelled);
    CAULK_ASSIGN(const FolderHead later, FindHead(*table_.storage, table_.folder));
    return later.wrong_hint && later.wrong_hint->text == first.wrong_hint->text ? later.wrong_hint
                                                                                : std::nullopt;
  }

  /// There is no compare-and-swap for it, so it looks again for a version that came meanwhile.
  Result<std::string> WriteHint() override {
    constexpr int kMaxWrites = 10;
    for (int writes = 0;; ++writes) {
      CAULK_ASSIGN(const FolderHead head, FindHead(*table_.storage, table_.folder));
      if (!head.wrong_hint || writes == kMaxWrites) return head.pointer.metadata_location;
      CAULK_TRY(table_.storage->Write(
          head.wrong_hint->path, std::to_string(head.wrong_hint->newest), WriteMode::kReplace));
      // Hadoop would hold the new text against the old one's checksum.
      std::ignore =
          table_.storage->Delete(JoinPath(table_.folder, fmt::format(".{}.crc", kVersionHint)));
    }
  }

  Attempt TryCommit(const LoadedTable& base, const TableUpdate& update) override {
    const std::string logged = JoinPath(base.metadata_folder, BaseName(base.metadata_location));
    if (table_.detached) return StageMetadata(*table_.storage, base, logged, table_.folder, update);
    table_.pinned_file.clear();
    const Result<int64_t> version = CommittableVersion(base.metadata_location);
    if (!version.ok()) return {.status = version.error()};
    const Result<std::string> bytes = NextMetadata(*base.metadata, logged, update);
    if (!bytes.ok()) return {.status = bytes.error()};
    return Publish(*version + 1, MetadataSuffix(*base.metadata), *bytes, base.metadata_location);
  }

  Result<std::string> Repoint(std::string_view expected_location,
                              std::string_view new_location) override {
    if (table_.detached) return std::string(new_location);
    CAULK_ASSIGN(const int64_t version, CommittableVersion(expected_location));
    CAULK_ASSIGN(const FolderHead head, FindHead(*table_.storage, table_.folder));
    if (FolderVersion(head.pointer.metadata_location) != version) return Taken(version + 1);
    CAULK_ASSIGN(const std::string bytes, table_.storage->ReadAll(new_location, kMaxMetadataBytes));
    const bool is_gzip = bytes.starts_with("\x1f\x8b");
    const Attempt attempt =
        Publish(version + 1, is_gzip ? ".gz.metadata.json" : ".metadata.json", bytes, new_location);
    CAULK_TRY(attempt.status);
    table_.pinned_file.clear();
    last_version_.reset();
    return attempt.metadata_location;
  }

  Status CheckRegistrable(const LoadedTable& file) override {
    if (!RecordedFolder(*file.metadata)) return Error{ErrorKind::kUsage, Elsewhere(*file.metadata)};
    if (storage::MayWriteExclusively(table_.folder)) return {};
    return Fail(ErrorKind::kUnsupported,
                "the folder {} needs a conditional write, which caulk lacks for this store. "
                "Register the table in a catalog",
                table_.name);
  }

  Result<std::string> Register(const LoadedTable& file) override {
    const std::string& source = file.metadata_location;
    CAULK_ASSIGN(const std::string bytes, table_.storage->ReadAll(source, kMaxMetadataBytes));
    // Readers start at the hint, and a lower version would not be seen.
    const Result<std::string> hint =
        table_.storage->ReadAll(JoinPath(table_.folder, kVersionHint), 1024);
    const int64_t version =
        std::clamp<int64_t>(hint.ok() ? ParseInt(Trim(*hint)).value_or(1) : 1, 1, INT32_MAX - 1);
    const bool is_gzip = bytes.starts_with("\x1f\x8b");
    const Attempt attempt =
        Publish(version, is_gzip ? ".gz.metadata.json" : ".metadata.json", bytes, source);
    CAULK_TRY(attempt.status);
    return attempt.metadata_location;
  }

 private:
  void Warn(const std::string& warning) {
    if (std::ranges::count(table_.warnings, warning) == 0) table_.warnings.push_back(warning);
  }

  /// After the first load, probing onwards is much quicker than listing.
  Result<std::string> CurrentLocation() {
    std::unique_lock lock(mutex_);
    const std::optional<int64_t> known = last_version_;
    lock.unlock();
    std::string location;
    for (int64_t version = known.value_or(0); known; ++version) {
      CAULK_ASSIGN(const auto found, FindVersion(*table_.storage, table_.folder, version));
      if (!found) break;
      location = *found;
    }
    if (!location.empty()) return location;
    CAULK_ASSIGN(const Pointer pointer, ReadPointer());
    return pointer.metadata_location;
  }

  /// How the table spells the folder that we found it in; nothing if it believes it is elsewhere.
  std::optional<std::string> RecordedFolder(const iceberg::TableMetadata& metadata) const {
    std::vector<std::string> spellings = {metadata.MetadataFolder()};
    if (const iceberg::Snapshot* head = metadata.Head("main")) {
      spellings.emplace_back(Parent(head->manifest_list));
    }
    const std::string here = Resolved(table_.folder);
    for (const std::string& spelling : spellings) {
      if (Resolved(storage::ActualPath(spelling, table_.mappings)) == here) return spelling;
    }
    std::string mapped = storage::RecordedPath(table_.folder, table_.mappings);
    if (mapped != table_.folder && IsMapped(metadata)) return mapped;
    return std::nullopt;
  }

  /// False if a mapping misses the prefix that the table records, as a mistyped one does.
  bool IsMapped(const iceberg::TableMetadata& metadata) const {
    const iceberg::Snapshot* head = metadata.Head("main");
    const std::string path =
        head && !head->manifest_list.empty() ? head->manifest_list : metadata.MetadataFolder();
    return storage::ActualPath(path, table_.mappings) != path;
  }

  std::string Elsewhere(const iceberg::TableMetadata& metadata) const {
    return fmt::format(
        "the table is at {1}, but records its files under {0}. If it was copied or moved, pass "
        "--map-prefix {0}={1}",
        storage::WithoutFinalSlash(metadata.location), Parent(table_.folder));
  }

  static Result<int64_t> CommittableVersion(std::string_view location) {
    if (const std::optional<int64_t> version = FolderVersion(location)) return *version;
    return Fail(ErrorKind::kUsage,
                "{} belongs to a catalog, which a commit here would not reach. Name the table as "
                "namespace.table in its catalog, or pass --detached to write a new metadata file "
                "and register it yourself",
                location);
  }

  Error Taken(int64_t version) const {
    return Fail(ErrorKind::kConflict, "another writer committed version {} of {}", version,
                table_.name);
  }

  Attempt Publish(int64_t version, std::string_view suffix, std::string_view bytes,
                  std::string_view witness) {
    Attempt attempt{.metadata_location =
                        JoinPath(table_.folder, fmt::format("v{}{}", version, suffix))};
    attempt.status = CreateVersion(version, attempt.metadata_location, bytes, witness);
    if (attempt.status.ok()) {
      std::ignore = table_.storage->Write(JoinPath(table_.folder, kVersionHint),
                                          std::to_string(version), WriteMode::kReplace);
    }
    return attempt;
  }

  /// `witness` is an earlier version. Writers prune the oldest first, so while it is there, a free
  /// name is one that was never used.
  Status CreateVersion(int64_t version, std::string_view path, std::string_view bytes,
                       std::string_view witness) {
    Storage& storage = *table_.storage;
    CAULK_ASSIGN(const auto writer, storage.Create(path, WriteMode::kExclusive));
    CAULK_TRY(writer->Append(bytes));
    CAULK_ASSIGN(const auto rival, FindVersion(storage, table_.folder, version));
    const Result<FileInfo> earlier = storage.Stat(witness);
    if (rival || earlier.Is(ErrorKind::kNotFound)) return Taken(version);
    CAULK_TRY(earlier);
    const Status finished = writer->Finish();
    return finished.Is(ErrorKind::kAlreadyExists) ? Taken(version) : finished;
  }

  Parts table_;
  mutable std::mutex mutex_;  // Guards the warnings and last_version_.
  std::optional<int64_t> last_version_;
  std::atomic<bool> hint_was_wrong_ = false;
};

/// The folder of metadata files, given a table's folder or that folder itself.
Result<std::string> MetadataFolder(Storage& storage, const std::string& path) {
  std::string below = JoinPath(path, "metadata");
  if (BaseName(path) != "metadata") return below;
  CAULK_ASSIGN(const auto listing, storage.List(below));
  return listing.empty() ? path : below;
}

}  // namespace

Result<std::unique_ptr<TableHandle>> OpenPathTable(std::string name, std::string_view path,
                                                   const CatalogConfig& config,
                                                   std::vector<PrefixMapping> map_prefix,
                                                   bool detached) {
  const std::string absolute = AbsolutePath(storage::WithoutFinalSlash(path));
  PathTable::Parts parts{.name = std::move(name),
                         .description = Describe(absolute, config),
                         .mappings = std::move(map_prefix),
                         .warnings = config.warnings,
                         .detached = detached};
  // A catalog lends a path its storage settings and nothing else.
  parts.description.catalog = parts.description.uri = parts.description.warehouse = "";
  for (PrefixMapping& mapping : parts.mappings) mapping.actual = AbsolutePath(mapping.actual);

  parts.options = config.ForStorage();
  CAULK_ASSIGN(const auto unmapped, OpenStorage(parts.options));
  if (absolute.ends_with(".json") || absolute.ends_with(".json.gz")) {
    const Result<FileInfo> info = unmapped->Stat(absolute);
    if (info.Is(ErrorKind::kNotFound)) return Error{ErrorKind::kUsage, info.error().message};
    CAULK_TRY(info);
    parts.pinned_file = absolute;
    parts.folder = Parent(absolute);
  } else {
    CAULK_ASSIGN(parts.folder, MetadataFolder(*unmapped, absolute));
  }
  std::vector<PrefixMapping>& mappings = parts.options.map_prefix = parts.mappings;
  // The folder is where it is, even if it lies below a recorded prefix.
  if (!mappings.empty()) mappings.push_back({parts.folder, parts.folder});
  parts.storage = storage::MapPrefixes(unmapped, mappings);
  return std::make_unique<PathTable>(std::move(parts));
}

}  // namespace caulk::catalog
