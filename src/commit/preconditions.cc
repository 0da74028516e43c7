#include "commit/preconditions.h"

#include "base/parallel.h"
#include "iceberg/manifest_list.h"

namespace caulk::commit {
namespace {

using findings::EntryRecord;
using findings::Sighting;
using iceberg::ManifestFile;

constexpr size_t kBatch = 1024;

Status Compare(const EntryRecord& record, const Result<FileTail>& now) {
  if (!now.ok() && !now.Is(ErrorKind::kNotFound)) return now.error();
  const char* what = record.sighting == Sighting::kMissing ? (now.ok() ? "has come back" : nullptr)
                     : !now.ok()                           ? "has gone"
                     : now->info != record.info            ? "has changed"
                                                           : nullptr;
  if (what == nullptr) return {};
  return Fail(ErrorKind::kStalePlan, "{} {} since it was checked: make a new plan", record.key.path,
              what);
}

Status CompareAll(std::vector<EntryRecord>& records, Storage& storage) {
  std::vector<FileRequest> requests;
  requests.reserve(records.size());
  for (const EntryRecord& record : records) requests.push_back({record.key.path});
  Status status;
  storage.ReadTails(requests, [&](size_t index, const Result<FileTail>& now) {
    if (status.ok()) status = Compare(records[index], now);
  });
  records.clear();
  return status;
}

Error CameBack(std::string_view path) {
  return Fail(ErrorKind::kStalePlan, "{} has come back since it was checked: make a new plan",
              path);
}

Status RequireLost(const ManifestFile& manifest, Storage& storage, Progress& progress) {
  iceberg::ManifestReader reader;
  const Status read = plan::ForEachResolved(storage, progress, manifest, reader,
                                            [](const auto&) { return Status::Ok(); });
  if (!read.ok()) return IsLoss(read) ? Status() : read;
  return reader.size_bytes() < manifest.length_bytes ? Status() : CameBack(manifest.path);
}

Status RequireLength(const ManifestFile& manifest, Storage& storage) {
  CAULK_ASSIGN(const FileInfo now, storage.Stat(manifest.path));
  return now.size_bytes == manifest.length_bytes ? Status() : CameBack(manifest.path);
}

Status RequireSame(const plan::Change& change, const plan::Revision& revision,
                   const plan::Workshop& workshop, bool all) {
  Storage& storage = *workshop.access.storage;
  if (change.position) {
    const ManifestFile& listed = revision.manifests[*change.position];
    if (change.relisted && change.relisted->length_bytes != listed.length_bytes && revision.check)
      CAULK_TRY(RequireLength(*change.relisted, storage));
    if (!change.relisted && !change.recipe.own)
      CAULK_TRY(RequireLost(listed, storage, *workshop.runtime.progress));
  }
  all &= !change.written;
  if (!all && !change.drops_entries) return {};
  std::vector<EntryRecord> batch;
  CAULK_TRY(plan::ForEachFix(change.recipe, workshop.runtime.blocks, [&](EntryRecord& record) {
    const bool was_found =
        record.sighting == Sighting::kSeen || record.sighting == Sighting::kMissing;
    if (was_found && (all ? revision.selection.TakesAny(record) : revision.selection.Drops(record)))
      batch.push_back(std::move(record));
    return batch.size() < kBatch ? Status() : CompareAll(batch, storage);
  }));
  return CompareAll(batch, storage);
}

/// Until the commit, a cleanup takes adopted files for orphans.
Status RequireStillThere(const ManifestFile& adopted, Storage& storage) {
  iceberg::ManifestReader reader;
  CAULK_TRY(reader.Open(storage, adopted));
  while (true) {
    CAULK_ASSIGN(const std::span<iceberg::ManifestEntry> batch, reader.Next(kBatch));
    if (batch.empty()) return {};
    std::vector<FileRequest> requests;
    for (const iceberg::ManifestEntry& entry : batch) requests.push_back({entry.file.path});
    Status status;
    storage.ReadTails(requests, [&](size_t i, const Result<FileTail>& now) {
      if (now.ok() && now->info.size_bytes == batch[i].file.size_bytes) return;
      status = !now.ok() && !now.Is(ErrorKind::kNotFound)
                   ? now.error()
                   : Fail(ErrorKind::kStalePlan,
                          "{} has gone or changed since it was checked: make a new plan",
                          requests[i].path);
    });
    CAULK_TRY(status);
  }
}

Status RequireListStillLost(const plan::Workshop& workshop, const iceberg::Snapshot& head) {
  const Result<iceberg::ManifestList> list =
      iceberg::ReadManifestsOf(*workshop.access.storage, head);
  if (!list.ok()) return IsLoss(list.status()) ? Status() : list.status();
  std::vector<iceberg::Totals> held;
  held.reserve(list->manifests.size());
  for (const ManifestFile& manifest : list->manifests)
    held.push_back(evidence::ListedTotals(manifest));
  CAULK_ASSIGN(const auto shortfall,
               scan::LookForShortfall(workshop.access, *workshop.runtime.progress, head,
                                      list->manifests, held));
  return shortfall && shortfall->culprit == &head ? Status() : CameBack(head.manifest_list);
}

}  // namespace

Status RequireSameFiles(const plan::Revision& revision, const plan::Workshop& workshop, bool all) {
  for (const auto& [path, lost] : revision.premises.lost) {
    for (const guard::StandIn& stand_in : lost.stand_ins) {
      if (stand_in.is_adopted)
        CAULK_TRY(RequireStillThere(stand_in.manifest, *workshop.access.storage));
    }
  }
  return ParallelFor(revision.changes.size(), workshop.runtime.threads, [&](size_t i, int) {
    return RequireSame(revision.changes[i], revision, workshop, all);
  });
}

Status RequireNoHiddenLoss(const plan::Revision& revision, const plan::Workshop& workshop,
                           const iceberg::Snapshot& head, const ManifestTotals& counted) {
  if (revision.goes_back()) return RequireListStillLost(workshop, head);
  if (revision.pinned) return {};
  std::vector<iceberg::Totals> held;
  int64_t true_rows = 0;
  for (const ManifestFile& manifest : revision.manifests) {
    const bool is_lost = revision.premises.lost.contains(manifest.path);
    if (is_lost && !manifest.added.files) return {};
    held.push_back(is_lost ? evidence::ListedTotals(manifest) : counted.Of(manifest).stats.totals);
    true_rows =
        WrappingAdd(true_rows, is_lost ? held.back().records : counted.Of(manifest).true_rows);
  }
  CAULK_ASSIGN(const auto shortfall,
               scan::LookForShortfall(workshop.access, *workshop.runtime.progress, head,
                                      revision.manifests, held, true_rows));
  if (!shortfall) return {};
  return Fail(
      ErrorKind::kStalePlan,
      "the manifest list of snapshot {} lacks files that its summary counts, and this commit "
      "would hide the loss: check the table again",
      head.id);
}

}  // namespace caulk::commit
