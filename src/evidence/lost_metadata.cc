// The lost file's UUID is known if the catalog names its predecessor, or if what is left of the
// file still holds it. Failing both, the folder must hold one table alone, which must have made a
// commit that none of its metadata files tells of: the lost one.

#include "evidence/lost_metadata.h"

#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "catalog/next_metadata.h"
#include "evidence/lost_list.h"
#include "formats/avro/container.h"
#include "storage/path.h"

namespace caulk::evidence {
namespace {

using iceberg::TableMetadata;
using Metadata = std::shared_ptr<const TableMetadata>;

constexpr int64_t kRemainsBytes = 4096;  // Writers put the UUID near the start.

/// Null if the file is lost too.
Result<Metadata> ReadIfWhole(Storage& storage, std::string_view path) {
  Result<Metadata> metadata = iceberg::ReadTableMetadata(storage, path);
  const bool lacks_values =
      metadata.ok() && !std::ranges::all_of((*metadata)->blemishes, &iceberg::Blemish::is_mendable);
  return IsLoss(metadata.status()) || lacks_values ? Metadata() : metadata;
}

/// The other metadata files and the manifest lists beside the lost file.
class Folder {
 public:
  Folder(Storage& storage, const catalog::Pointer& pointer) : storage_(storage), pointer_(pointer) {
    const std::string_view folder = storage::Parent(pointer.metadata_location);
    const std::string_view lost = storage::BaseName(pointer.metadata_location);
    lost_version_ = catalog::ParseMetadataName(lost).value_or(catalog::MetadataName()).version;
    // Listing takes a permission that a check does not need.
    const Result<std::vector<ListedFile>> files = storage.List(folder);
    for (const ListedFile& file : files.ok() ? *files : std::vector<ListedFile>()) {
      const auto name = catalog::ParseMetadataName(file.name);
      if (name && file.name != lost)
        by_version_.emplace(name->version, storage::JoinPath(folder, file.name));
      if (file.name.starts_with("snap-")) lists_.push_back(storage::JoinPath(folder, file.name));
    }
  }

  /// Files to go back to, the best first. Commits that lost leave files of the same version behind,
  /// so a version with two is passed over unless the catalog itself names one.
  std::vector<std::string> Candidates() const {
    std::vector<std::string> paths;
    if (!pointer_.previous_location.empty()) paths.push_back(pointer_.previous_location);
    for (const auto& [version, path] : by_version_) {
      if (version < lost_version_ && by_version_.count(version) == 1) paths.push_back(path);
    }
    return paths;
  }

  Result<bool> Owns(std::string_view path, const TableMetadata& metadata) {
    if (path == pointer_.previous_location) return true;
    if (!uuid_) {
      CAULK_ASSIGN(uuid_, FindUuid());
    }
    return !uuid_->empty() && metadata.uuid == *uuid_;
  }

  /// A name with a UUID in it is used once. Any table in the folder may have had a `v3`.
  Status ProveCopy(const std::string& path) {
    CAULK_ASSIGN(const Metadata copy, ReadIfWhole(storage_, path));
    if (copy == nullptr) return Corrupt("it is damaged too");
    CAULK_ASSIGN(const bool is_own, Owns(path, *copy));
    const bool is_unique = !FindUuidIn(storage::BaseName(pointer_.metadata_location)).empty();
    if (!is_own && !uuid_->empty()) return Corrupt("it is of the table with UUID {}", copy->uuid);
    const bool is_alone = by_version_.empty() && pointer_.previous_location.empty();
    if (!is_own && !is_unique && !is_alone)
      return Corrupt("nothing proves that it is this table's");
    if (!pointer_.previous_location.empty() && !copy->metadata_log.empty() && !is_unique &&
        lost_version_ - 1 !=
            catalog::ParseMetadataName(storage::BaseName(copy->metadata_log.back()))
                .value_or(catalog::MetadataName())
                .version) {
      return Corrupt("it follows {}", storage::BaseName(copy->metadata_log.back()));
    }
    return {};
  }

  /// Its list; empty if there is none.
  std::string FindCommitAfter(const TableMetadata& newest) const {
    std::set<std::string_view> known;
    for (const iceberg::Snapshot& snapshot : newest.snapshots)
      known.insert(storage::BaseName(snapshot.manifest_list));
    formats::AvroReader avro;
    for (const std::string& list : lists_) {
      if (known.contains(storage::BaseName(list)) || !avro.Open(storage_, list).ok()) continue;
      const auto id = ParseInt(avro.header()->Get("snapshot-id"));
      const auto parent = ParseInt(avro.header()->Get("parent-snapshot-id"));
      const bool follows_a_head = std::ranges::any_of(
          newest.refs, [&](const auto& ref) { return ref.second.snapshot_id == parent; });
      if (id && follows_a_head && newest.FindSnapshot(*id) == nullptr) return list;
    }
    return "";
  }

  /// Empty if it cannot be known.
  Result<std::string> FindUuid() {
    if (!pointer_.previous_location.empty()) {
      CAULK_ASSIGN(const Metadata previous, ReadIfWhole(storage_, pointer_.previous_location));
      if (previous != nullptr) return previous->uuid;
    }
    std::string remains;
    if (storage_.ReadRange(pointer_.metadata_location, 0, kRemainsBytes, remains).ok()) {
      std::string_view rest = remains;
      while (!rest.empty() && TakeUntil(rest, '"') != "table-uuid") continue;
      TakeUntil(rest, '"');
      if (const std::string_view uuid = TakeUntil(rest, '"'); !rest.empty())
        return std::string(uuid);
    }
    return SoleTableWithALostCommit();
  }

 private:
  Result<std::string> SoleTableWithALostCommit() {
    Metadata newest;
    for (const auto& [version, path] : by_version_) {
      CAULK_ASSIGN(const Metadata metadata, ReadIfWhole(storage_, path));
      if (metadata == nullptr) continue;
      if (version > lost_version_ || (newest != nullptr && metadata->uuid != newest->uuid))
        return std::string();
      if (newest == nullptr) newest = metadata;
    }
    return newest != nullptr && !FindCommitAfter(*newest).empty() ? newest->uuid : std::string();
  }

  Storage& storage_;
  const catalog::Pointer& pointer_;
  int64_t lost_version_ = -1;
  std::multimap<int64_t, std::string, std::greater<>> by_version_;
  std::vector<std::string> lists_;
  std::optional<std::string> uuid_;
};

}  // namespace

Result<MetadataSearch> SearchMetadata(Storage& storage, Progress& progress,
                                      const catalog::Pointer& pointer, bool is_missing,
                                      std::span<const PrefixMapping> backups) {
  MetadataSearch search;
  Folder folder(storage, pointer);
  CAULK_ASSIGN(search.copies,
               SearchCopies(storage, backups, {pointer.metadata_location, is_missing},
                            [&](const std::string& path) { return folder.ProveCopy(path); }));
  if (search.copies.restore) return search;
  std::set<std::string> committed = {pointer.previous_location};
  for (const std::string& path : folder.Candidates()) {
    CAULK_TRY(progress.Advance(0));
    CAULK_ASSIGN(const Metadata earlier, ReadIfWhole(storage, path));
    if (earlier == nullptr) continue;
    CAULK_ASSIGN(const bool is_proven, folder.Owns(path, *earlier));
    if (!is_proven && search.earlier) continue;
    const iceberg::Snapshot* head = earlier->Head("main");
    const Result<iceberg::ManifestList> list =
        head ? iceberg::ReadManifestsOf(storage, *head) : iceberg::ManifestList();
    if (!IsLoss(list.status())) CAULK_TRY(list);
    // What else it has lost is for the next repair. But a failed commit removes its list.
    if (!list.ok() && !committed.contains(path) &&
        !committed.contains(std::string(storage::BaseName(path)))) {
      for (const std::string& logged : earlier->metadata_log)
        committed.emplace(storage::BaseName(logged));
      continue;
    }
    const int64_t rows = list.ok() ? ListedRows(list->manifests)
                                   : ParseInt(head->Summary("total-records")).value_or(0);
    search.earlier = {path, earlier->uuid, rows, is_proven};
    search.later_list = folder.FindCommitAfter(*earlier);
    search.has_trace = earlier->snapshots.empty() || !search.later_list.empty();
    if (is_proven) break;
  }
  return search;
}

Result<bool> IsEarlierMetadata(Storage& storage, const catalog::Pointer& pointer,
                               std::string_view path) {
  CAULK_ASSIGN(const Metadata metadata, iceberg::ReadTableMetadata(storage, path));
  return Folder(storage, pointer).Owns(path, *metadata);
}

Result<std::string> UuidOfLostMetadata(Storage& storage, const catalog::Pointer& pointer) {
  return Folder(storage, pointer).FindUuid();
}

}  // namespace caulk::evidence
