#include "commit/manifest_totals.h"

#include "base/parallel.h"

namespace caulk::commit {
namespace {

using iceberg::ManifestFile;

Status Count(const ManifestFile& manifest, Storage& storage, iceberg::ManifestReader& reader,
             ManifestTotals::Counted& counted) {
  CAULK_TRY(reader.Open(storage, manifest));
  CAULK_TRY(reader.ForEach([&](const iceberg::ManifestEntry& entry) {
    counted.stats.Add(entry, nullptr);
    if (entry.status != iceberg::EntryStatus::kExisting) counted.snapshot_id = entry.snapshot_id;
    return Status::Ok();
  }));
  counted.true_rows = counted.stats.totals.records;
  return {};
}

}  // namespace

ManifestTotals::ManifestTotals(const scan::SnapshotCheck* check) {
  for (size_t i = 0; check != nullptr && i < check->list().size(); ++i) {
    const ManifestFile& manifest = check->manifests[i];
    const findings::ManifestContents& contents = check->contents[i];
    if (!contents.failure && manifest.added_snapshot_id)
      counted_[manifest.path] = {contents.stats, contents.corrected.totals.records};
  }
}

Status ManifestTotals::Load(const plan::Revision& revision, const plan::Workshop& workshop) {
  std::vector<const ManifestFile*> unknown;
  for (const ManifestFile& manifest : revision.manifests) {
    if (!counted_.contains(manifest.path) && !revision.premises.lost.contains(manifest.path))
      unknown.push_back(&manifest);
  }
  const scan::Runtime& runtime = workshop.runtime;
  std::vector<Counted> counted(unknown.size());
  std::vector<iceberg::ManifestReader> readers(runtime.threads);
  CAULK_TRY(ParallelFor(unknown.size(), runtime.threads, [&](size_t i, int worker) -> Status {
    CAULK_TRY(runtime.progress->Advance(0));
    const Status status = Count(*unknown[i], *workshop.access.storage, readers[worker], counted[i]);
    return status.Is(ErrorKind::kCorrupt) ? status.error().While("reading", unknown[i]->path)
                                          : status;
  }));
  for (size_t i = 0; i < unknown.size(); ++i) counted_[unknown[i]->path] = std::move(counted[i]);
  return {};
}

}  // namespace caulk::commit
