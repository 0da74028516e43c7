#include "evidence/lineage.h"

#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/manifest_list.h"

namespace caulk::evidence {
namespace {

using iceberg::ManifestFile;
using iceberg::Totals;

constexpr size_t kMaxLists = 100;

Totals AsTotals(const ManifestFile& manifest, int64_t files, int64_t rows) {
  return manifest.holds_deletes ? Totals{.delete_files = files}
                                : Totals{.records = rows, .data_files = files};
}

bool ClaimsMore(const ListedCommit& commit) {
  const auto claims = [&](std::string_view key, int64_t live) {
    return ParseInt(commit.snapshot->Summary(key)) > live;
  };
  return claims("total-records", commit.live.records) ||
         claims("total-data-files", commit.live.data_files) ||
         claims("total-delete-files", commit.live.delete_files);
}

}  // namespace

Totals ListedTotals(const ManifestFile& manifest) {
  return AsTotals(manifest, std::max<int64_t>(manifest.live_files(), 0),
                  std::max<int64_t>(manifest.live_rows(), 0));
}

Result<std::vector<ListedCommit>> ReadLineage(const TableAccess& access, Progress& progress,
                                              const iceberg::Snapshot& snapshot,
                                              std::span<const ManifestFile> manifests,
                                              std::span<const Totals> held) {
  std::unordered_map<std::string_view, Totals> known;
  for (size_t i = 0; i < manifests.size(); ++i) known[manifests[i].path] = held[i];
  std::vector<ListedCommit> lineage;
  const auto add = [&](const iceberg::Snapshot& commit, std::span<const ManifestFile> list) {
    ListedCommit counted{&commit};
    for (const ManifestFile& manifest : list) {
      const auto found = known.find(manifest.path);
      if (found == known.end() && !manifest.added.files) return false;
      counted.live.Add(found == known.end() ? ListedTotals(manifest) : found->second);
      if (manifest.added_snapshot_id != commit.id) continue;
      counted.marked_deleted.Add(AsTotals(manifest, manifest.deleted.files.value_or(0),
                                          manifest.deleted.rows.value_or(0)));
    }
    lineage.push_back(counted);
    return true;
  };
  add(snapshot, manifests);
  const std::vector<const iceberg::Snapshot*> line = access.metadata().Ancestry(&snapshot);
  for (size_t i = 1; i < std::min(line.size(), kMaxLists); ++i) {
    CAULK_TRY(progress.Advance(0));
    const Result<iceberg::ManifestList> list = iceberg::ReadManifestsOf(*access.storage, *line[i]);
    if (IsLoss(list.status())) break;
    CAULK_TRY(list);
    if (!add(*line[i], list->manifests) || !ClaimsMore(lineage.back())) break;
  }
  return lineage;
}

}  // namespace caulk::evidence
