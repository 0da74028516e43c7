// Writers name a commit's list and its manifests by one UUID. Those manifests take the place of
// each of the parent's whose entries they carry on or delete.

#include "evidence/rebuilt_list.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "evidence/lost_list.h"
#include "evidence/lost_manifest.h"
#include "findings/summary_keys.h"
#include "iceberg/manifest_reader.h"
#include "iceberg/manifest_stats.h"
#include "storage/path.h"

namespace caulk::evidence {
namespace {

using iceberg::EntryStatus;
using iceberg::ManifestEntry;
using iceberg::ManifestFile;
using iceberg::ManifestList;
using iceberg::Snapshot;

constexpr size_t kMaxLostLists = 1000;

/// One commit. kCorrupt and kNotFound mean that there is no proof.
class Rebuilder {
 public:
  Rebuilder(const TableAccess& access, Progress& progress, const Snapshot& snapshot)
      : access_(access), progress_(progress), snapshot_(snapshot) {}

  /// `rebuilt` has the parent's list, and gets this one's.
  Status Run(RebuiltList& rebuilt) {
    CAULK_TRY(ReadOwn());
    if (!AgreesWithChanges())
      return Corrupt("its manifests do not make the changes that it states");
    std::vector<ManifestFile> manifests = own_;
    int64_t replaced = 0;
    for (ManifestFile& manifest : rebuilt.list.manifests) {
      CAULK_ASSIGN(const bool stays, Stays(manifest));
      if (stays && snapshot_.first_row_id && !manifest.holds_deletes && !manifest.first_row_id)
        return Corrupt("the commit gave older manifests their row ids");
      if (stays) manifests.push_back(std::move(manifest));
      replaced += stays ? 0 : 1;
    }
    // A rewrite of manifests changes no total, so only this shows one of them cut short.
    if (snapshot_.Summary("operation") == "replace" &&
        snapshot_.Summary("deleted-data-files").empty() &&
        ParseInt(snapshot_.Summary("manifests-replaced")).value_or(replaced) > replaced) {
      return Corrupt("it replaced more manifests than its own carry on");
    }
    if (!carried_.empty() || !AgreesWithSummary(manifests, snapshot_))
      return Corrupt("its totals differ");
    rebuilt.list.manifests = std::move(manifests);
    rebuilt.source = own_[0].path;
    rebuilt.loses_row_ids |= inheriting_ > 1;
    return {};
  }

 private:
  using File = std::pair<std::string, std::optional<int64_t>>;

  Status ReadOwn() {
    const std::string_view folder = storage::Parent(snapshot_.manifest_list);
    const std::string_view uuid = FindUuidIn(storage::BaseName(snapshot_.manifest_list));
    // A repair changes entries, and leaves the totals as they were.
    if (uuid.empty() || findings::IsCaulks(snapshot_))
      return Corrupt("its manifests cannot be told");
    // Listing takes a permission that a check does not need.
    Result<std::vector<ListedFile>> files = access_.storage->ListNamed(folder, uuid);
    if (!files.ok()) return Corrupt("{}", files.error().message);
    std::ranges::sort(
        *files, {}, [](const ListedFile& file) { return std::pair(file.name.size(), file.name); });
    for (const ListedFile& file : *files) {
      if (IsManifestName(file.name))
        CAULK_TRY(Describe(own_.emplace_back(ManifestFile{storage::JoinPath(folder, file.name)})));
    }
    if (own_.empty()) return Corrupt("it has no manifests");
    std::ranges::stable_partition(
        own_, [](const ManifestFile& manifest) { return manifest.added.files > 0; });
    int64_t next_row_id = snapshot_.first_row_id.value_or(0);
    for (ManifestFile& manifest : own_) {
      if (!snapshot_.first_row_id || manifest.holds_deletes) continue;
      manifest.first_row_id =
          std::exchange(next_row_id, WrappingAdd(next_row_id, manifest.live_rows()));
    }
    return {};
  }

  /// Fills in a record that has its path.
  Status Describe(ManifestFile& manifest) {
    CAULK_TRY(progress_.Advance(0));
    manifest.added_snapshot_id = snapshot_.id;
    manifest.sequence_number = snapshot_.sequence_number;
    CAULK_TRY(reader_.Open(*access_.storage, manifest));
    const iceberg::BoundSpec* spec = access_.table->FindSpec(
        static_cast<int32_t>(ParseInt(reader_.header().Get("partition-spec-id")).value_or(-1)));
    if (spec == nullptr || !reader_.decoder().CanCompare(*spec))
      return Corrupt("its spec is not known");
    manifest.spec_id = spec->id;
    manifest.holds_deletes = reader_.header().Get("content") == "deletes";
    manifest.length_bytes = reader_.size_bytes();
    iceberg::ManifestStats stats;
    bool inherits = false;
    CAULK_TRY(reader_.ForEach([&](const ManifestEntry& entry) -> Status {
      if (entry.status != EntryStatus::kExisting && entry.snapshot_id != snapshot_.id)
        return Corrupt("it is of another commit");
      if (entry.status != EntryStatus::kAdded)
        carried_.emplace(entry.file.path, entry.file.content_offset);
      inherits |= entry.is_live() && !entry.file.first_row_id;
      stats.Add(entry, spec);
      return {};
    }));
    inheriting_ += inherits && snapshot_.first_row_id && !manifest.holds_deletes ? 1 : 0;
    stats.SetCounts(manifest);
    if (manifest.live_files() == 0 && manifest.deleted.files == 0) return Corrupt("it is empty");
    manifest.min_sequence_number = std::min(stats.min_sequence_number, manifest.sequence_number);
    manifest.partitions = stats.Summaries(*spec);
    return {};
  }

  bool AgreesWithChanges() const {
    const auto agrees = [&](std::string_view key, bool of_deletes,
                            iceberg::ListedCount ManifestFile::* status) {
      int64_t files = 0;
      for (const ManifestFile& manifest : own_)
        files += manifest.holds_deletes == of_deletes ? *(manifest.*status).files : 0;
      return ParseInt(snapshot_.Summary(key)).value_or(0) == files;
    };
    return !snapshot_.Summary("total-data-files").empty() &&
           agrees("added-data-files", false, &ManifestFile::added) &&
           agrees("deleted-data-files", false, &ManifestFile::deleted) &&
           agrees("added-delete-files", true, &ManifestFile::added) &&
           agrees("removed-delete-files", true, &ManifestFile::deleted);
  }

  Result<bool> Stays(const ManifestFile& manifest) {
    if (carried_.empty()) return true;
    CAULK_TRY(progress_.Advance(0));
    CAULK_TRY(reader_.Open(*access_.storage, manifest));
    int64_t live = 0;
    int64_t carried = 0;
    CAULK_TRY(reader_.ForEachLive([&](const ManifestEntry& entry) {
      ++live;
      carried += static_cast<int64_t>(
          carried_.erase({std::string(entry.file.path), entry.file.content_offset}));
      return Status::Ok();
    }));
    if (carried != 0 && carried != live)
      return Corrupt("only some entries of a manifest are carried on");
    return carried == 0;
  }

  const TableAccess& access_;
  Progress& progress_;
  const Snapshot& snapshot_;
  iceberg::ManifestReader reader_;
  std::vector<ManifestFile> own_;
  std::set<File> carried_;  // Those that are not yet found in the parent.
  int inheriting_ = 0;      // Own manifests with entries that inherit their row ids.
};

Result<RebuiltList> Rebuild(const TableAccess& access, Progress& progress,
                            const Snapshot& snapshot) {
  std::vector<const Snapshot*> lost = access.metadata().Ancestry(&snapshot);
  RebuiltList rebuilt;
  bool has_base = lost.back()->parent_id.value_or(-1) == -1;
  for (size_t i = 1; i < lost.size(); ++i) {
    if (i > kMaxLostLists) return Corrupt("too many lists are lost");
    Result<ManifestList> list = iceberg::ReadManifestsOf(*access.storage, *lost[i]);
    if (IsLoss(list.status())) continue;
    CAULK_ASSIGN(rebuilt.list, std::move(list));
    has_base = true;
    lost.resize(i);
  }
  if (!has_base) return Corrupt("no list is left to start from");
  for (; !lost.empty(); lost.pop_back())
    CAULK_TRY(Rebuilder(access, progress, *lost.back()).Run(rebuilt));
  return rebuilt;
}

}  // namespace

Result<std::optional<RebuiltList>> RebuildList(const TableAccess& access, Progress& progress,
                                               const Snapshot& snapshot) {
  Result<RebuiltList> rebuilt = Rebuild(access, progress, snapshot);
  if (IsLoss(rebuilt.status())) return std::nullopt;
  CAULK_TRY(rebuilt);
  return std::optional(*std::move(rebuilt));
}

}  // namespace caulk::evidence
