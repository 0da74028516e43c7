#include "scan/removals.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "iceberg/manifest_list.h"
#include "rules/snapshot/removal.h"

namespace caulk::scan {
namespace {

using findings::EntryRecord;
using iceberg::ManifestEntry;
using iceberg::ManifestFile;
using iceberg::Snapshot;

bool IsMisleading(const EntryRecord& record) {
  return record.content == iceberg::Content::kData &&
         std::ranges::any_of(record.faults, rules::CanMislead);
}

std::vector<ManifestFile> Without(std::span<const ManifestFile> all,
                                  std::span<const ManifestFile> others) {
  std::set<std::string_view> paths;
  for (const ManifestFile& manifest : others) paths.insert(manifest.path);
  std::vector<ManifestFile> rest;
  for (const ManifestFile& manifest : all) {
    if (!paths.contains(manifest.path)) rest.push_back(manifest);
  }
  return rest;
}

class CommitCheck {
 public:
  CommitCheck(const SnapshotCheck& parent, const Snapshot& commit, Progress& progress)
      : parent_(parent), access_(parent.access), commit_(commit), progress_(progress) {}

  Status Run(findings::TableFaults& faults) {
    CAULK_TRY(FindRemoved());
    if (!removed_.empty()) CAULK_TRY(ForgetWhatIsBack());
    std::vector<rules::Removal> removals;
    removals.reserve(removed_.size());
    for (const auto& [path, record] : removed_) {
      removals.push_back({*access_.table, commit_, record, added_});
    }
    if (parent_.scope.depth >= Depth::kFooters) {
      if (Status compared = CompareRows(removals); compared.Is(ErrorKind::kInterrupted)) {
        return compared;
      }
    }
    for (const rules::Removal& removal : removals) rules::JudgeRemoval(removal, faults);
    return {};
  }

 private:
  /// Goes by what is live, since not every writer marks what it removes.
  Status FindRemoved() {
    CAULK_ASSIGN(const auto list, iceberg::ReadManifestsOf(*access_.storage, commit_));
    replaced_ = Without(parent_.list(), list.manifests);
    std::set<std::string_view> replaced_paths;
    for (const ManifestFile& manifest : replaced_) replaced_paths.insert(manifest.path);
    std::set<int32_t> column_ids;
    CAULK_TRY(parent_.ForEachRecord([&](EntryRecord& record) {
      if (IsMisleading(record) &&
          replaced_paths.contains(parent_.manifests[record.ref.manifest].path)) {
        for (const findings::Fault& fault : record.faults) {
          if (rules::CanMislead(fault) && fault.finding.field_id)
            column_ids.insert(*fault.finding.field_id);
        }
        removed_.emplace(record.key.path, record);
      }
      return Status();
    }));
    if (removed_.empty()) return {};
    return ForEach(Without(list.manifests, parent_.list()), [&](const ManifestEntry& entry) {
      const bool stays = removed_.erase(std::string(entry.file.path)) > 0;
      if (!stays && entry.status == iceberg::EntryStatus::kAdded &&
          entry.snapshot_id == commit_.id) {
        added_.push_back(evidence::DescribeAdded(entry.file, column_ids));
      }
    });
  }

  /// Nothing is lost by a commit that was rolled back, or with a file that was added again.
  Status ForgetWhatIsBack() {
    const iceberg::TableMetadata& table = access_.metadata();
    decltype(removed_) lost;
    for (const auto& [name, ref] : table.refs) {
      const Snapshot* head = table.FindSnapshot(ref.snapshot_id);
      if (!ref.is_branch || head == nullptr || !MayDescend(*head)) continue;
      decltype(removed_) absent = removed_;
      const auto list = iceberg::ReadManifestsOf(*access_.storage, *head);
      const Status read =
          !list.ok() ? list.status() : ForEach(list->manifests, [&](const ManifestEntry& entry) {
            if (const auto back = absent.find(entry.file.path); back != absent.end())
              absent.erase(back);
          });
      if (read.Is(ErrorKind::kInterrupted)) return read;
      lost.merge(absent);
    }
    removed_ = std::move(lost);
    return {};
  }

  /// Also where the snapshots between the two are gone.
  bool MayDescend(const Snapshot& head) const {
    const std::vector<const Snapshot*> ancestry = access_.metadata().Ancestry(&head);
    return std::ranges::count(ancestry, &commit_) > 0 ||
           (ancestry.back()->parent_id && ancestry.back()->timestamp_ms > commit_.timestamp_ms);
  }

  Status CompareRows(std::vector<rules::Removal>& removals) {
    std::map<std::string_view, rules::Removal*> open;
    for (rules::Removal& removal : removals) {
      if (rules::NeedsRows(removal)) open[removal.entry.key.path] = &removal;
    }
    if (open.empty()) return {};
    std::vector<evidence::DataFileName> files;
    CAULK_TRY(ForEach(replaced_, [&](const ManifestEntry& entry) {
      if (!open.contains(entry.file.path)) return;
      files.push_back({std::string(entry.file.path), std::string(entry.file.format)});
    }));
    if (files.empty()) return {};
    CAULK_ASSIGN(const auto shared, evidence::FindSharedRows(access_, progress_, files, added_));
    for (size_t i = 0; i < files.size(); ++i) open[files[i].path]->shares_rows = shared[i];
    return {};
  }

  Status ForEach(std::span<const ManifestFile> manifests,
                 const std::function<void(const ManifestEntry&)>& visit) {
    return evidence::ForEachDataFile(access_, progress_, manifests, visit);
  }

  const SnapshotCheck& parent_;
  const evidence::TableAccess& access_;
  const Snapshot& commit_;
  Progress& progress_;
  std::vector<ManifestFile> replaced_;
  std::map<std::string, EntryRecord, std::less<>> removed_;
  std::vector<evidence::AddedFile> added_;
};

}  // namespace

Result<findings::TableFaults> CheckRemovals(const SnapshotCheck& parent, Progress& progress) {
  findings::TableFaults faults;
  std::optional<bool> has_misleading;
  for (const Snapshot& commit : parent.access.metadata().snapshots) {
    if (commit.parent_id != parent.snapshot_id || !rules::MayRemoveByStatistics(commit)) continue;
    if (!has_misleading) {
      has_misleading = false;
      CAULK_TRY(parent.ForEachRecord([&](const EntryRecord& record) {
        *has_misleading |= IsMisleading(record);
        return Status();
      }));
    }
    if (!*has_misleading) break;
    // The commit's own check reports a list or a manifest that cannot be read.
    const Status checked = CommitCheck(parent, commit, progress).Run(faults);
    if (checked.Is(ErrorKind::kInterrupted)) return checked.error();
  }
  return faults;
}

}  // namespace caulk::scan
