#include "evidence/lost_list.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "evidence/rebuilt_list.h"
#include "iceberg/manifest_reader.h"
#include "storage/path.h"

namespace caulk::evidence {
namespace {

using iceberg::ManifestFile;
using iceberg::ManifestList;
using iceberg::Snapshot;

/// Another attempt at the same commit, on the same parent, wrote the same list.
Result<ListSearch> FindRetry(Storage& storage, Progress& progress, const Snapshot& snapshot) {
  const std::string_view folder = storage::Parent(snapshot.manifest_list);
  const Result<std::vector<ListedFile>> files =
      storage.ListNamed(folder, fmt::format("snap-{}-", snapshot.id));
  if (!files.ok()) return ListSearch();  // Listing takes a permission that a check does not need.
  for (const ListedFile& file : *files) {
    if (file.name == storage::BaseName(snapshot.manifest_list)) continue;
    const Snapshot retry{.manifest_list = storage::JoinPath(folder, file.name)};
    CAULK_ASSIGN(std::optional<ManifestList> list, ReadWhole(storage, progress, retry));
    if (!list) continue;
    const auto number = [&](const char* key) { return ParseInt(list->header[key]); };
    if (number("snapshot-id") == snapshot.id &&
        number("parent-snapshot-id") == snapshot.parent_id &&
        number("sequence-number").value_or(0) == snapshot.sequence_number &&
        number("first-row-id").value_or(snapshot.first_row_id.value_or(0)) ==
            snapshot.first_row_id.value_or(0) &&
        AgreesWithSummary(list->manifests, snapshot)) {
      return ListSearch{std::move(list), retry.manifest_list};
    }
  }
  return ListSearch();
}

/// A child that only added manifests of new files lists all of its parent's beside them.
Result<std::optional<ManifestList>> FromChild(Storage& storage, Progress& progress,
                                              const Snapshot& snapshot, const Snapshot& child) {
  if (child.parent_id != snapshot.id || child.Summary("operation") != "append" ||
      child.manifest_list.empty())
    return std::nullopt;
  CAULK_ASSIGN(std::optional<ManifestList> list, ReadWhole(storage, progress, child));
  if (!list) return list;
  bool only_added = true;
  std::erase_if(list->manifests, [&](const ManifestFile& manifest) {
    if (manifest.added_snapshot_id != child.id) return false;
    only_added &= manifest.existing.files == 0 && manifest.deleted.files == 0;
    return true;
  });
  if (!only_added || !AgreesWithSummary(list->manifests, snapshot)) list.reset();
  return list;
}

/// An append holds its parent's files and those that it added. If the manifests of the latter are
/// all still listed, the parent's list has the rest.
Result<std::optional<ManifestList>> FromParent(Storage& storage, Progress& progress,
                                               const Snapshot& snapshot, const Snapshot& parent,
                                               ManifestList remains) {
  if (snapshot.Summary("operation") != "append") return std::nullopt;
  std::erase_if(remains.manifests, [&](const ManifestFile& manifest) {
    return manifest.added_snapshot_id != snapshot.id;
  });
  int64_t added = 0;
  for (const ManifestFile& own : remains.manifests) {
    if (own.holds_deletes || own.existing.files != 0 || own.deleted.files != 0) return std::nullopt;
    added = WrappingAdd(added, own.live_files());
  }
  if (ParseInt(snapshot.Summary("added-data-files")) != added) return std::nullopt;
  CAULK_ASSIGN(std::optional<ManifestList> list, ReadWhole(storage, progress, parent));
  if (!list || !AgreesWithSummary(list->manifests, parent)) return std::nullopt;
  list->manifests.insert(list->manifests.begin(), remains.manifests.begin(),
                         remains.manifests.end());
  list->has_unknown_fields |= remains.has_unknown_fields;
  return list;
}

/// Whether a list has fewer files than its snapshot's totals, as one that was cut does.
bool FallsShort(const ManifestList& list, const Snapshot& snapshot) {
  int64_t files = 0;
  for (const ManifestFile& manifest : list.manifests) {
    if (!manifest.added.files) return false;
    files = WrappingAdd(files, manifest.live_files());
  }
  return WrappingAdd(ParseInt(snapshot.Summary("total-data-files")).value_or(0),
                     ParseInt(snapshot.Summary("total-delete-files")).value_or(0)) > files;
}

bool Extends(const ManifestList& list, const ManifestList& remains) {
  std::set<std::string_view> paths;
  for (const ManifestFile& manifest : list.manifests) paths.insert(manifest.path);
  return list.manifests.size() > remains.manifests.size() &&
         std::ranges::all_of(remains.manifests,
                             [&](const ManifestFile& left) { return paths.contains(left.path); });
}

Status ProveCopy(Storage& storage, const std::string& path, const Snapshot& snapshot,
                 const ManifestList* remains) {
  CAULK_ASSIGN(ManifestList copy, iceberg::ReadManifestList(storage, path));
  const std::optional<int64_t> id = ParseInt(copy.header["snapshot-id"]);
  const std::optional<int64_t> sequence_number = ParseInt(copy.header["sequence-number"]);
  if (id.value_or(snapshot.id) != snapshot.id ||
      sequence_number.value_or(snapshot.sequence_number) != snapshot.sequence_number)
    return Corrupt("it is the list of another commit");
  if (FallsShort(copy, snapshot) || (!id && !AgreesWithSummary(copy.manifests, snapshot)))
    return Corrupt("it has other files than the snapshot's summary counts");
  if (remains != nullptr && !Extends(copy, *remains))
    return Corrupt("what is left of the list is no part of it");
  return {};
}

}  // namespace

Result<CopySearch> SearchListCopies(Storage& storage, std::span<const PrefixMapping> backups,
                                    const Snapshot& snapshot, bool is_missing,
                                    const ManifestList* remains) {
  if (snapshot.manifest_list.empty()) return CopySearch();
  return SearchCopies(
      storage, backups, {snapshot.manifest_list, is_missing},
      [&](const std::string& path) { return ProveCopy(storage, path, snapshot, remains); });
}

Result<ListSearch> SearchList(const TableAccess& access, Progress& progress,
                              const Snapshot& snapshot, const ManifestList* remains) {
  Storage& storage = *access.storage;
  CAULK_ASSIGN(ListSearch search, FindRetry(storage, progress, snapshot));
  if (search.proven) return search;
  for (const Snapshot& child : access.metadata().snapshots) {
    CAULK_ASSIGN(search.proven, FromChild(storage, progress, snapshot, child));
    if (search.proven) return ListSearch{std::move(search.proven), child.manifest_list};
  }
  const std::vector<const Snapshot*> line = access.metadata().Ancestry(&snapshot);
  if (remains != nullptr && line.size() > 1) {
    CAULK_ASSIGN(search.proven, FromParent(storage, progress, snapshot, *line[1], *remains));
    if (search.proven) {
      const bool agrees = AgreesWithSummary(search.proven->manifests, snapshot);
      return ListSearch{std::move(search.proven), line[1]->manifest_list, agrees};
    }
  }
  CAULK_ASSIGN(std::optional<RebuiltList> rebuilt, RebuildList(access, progress, snapshot));
  if (rebuilt &&
      (remains == nullptr || (!rebuilt->loses_row_ids && Extends(rebuilt->list, *remains)))) {
    return ListSearch{.proven = std::move(rebuilt->list),
                      .source = rebuilt->source,
                      .loses_row_ids = rebuilt->loses_row_ids};
  }
  for (size_t i = 1; i < line.size(); ++i) {
    if (line[i]->manifest_list.empty()) continue;
    CAULK_ASSIGN(const std::optional<ManifestList> list, ReadWhole(storage, progress, *line[i]));
    if (list && !FallsShort(*list, *line[i]))
      return ListSearch{.older = line[i], .older_rows = ListedRows(list->manifests)};
  }
  return search;
}

Result<std::optional<ManifestList>> ReadWhole(Storage& storage, Progress& progress,
                                              const Snapshot& snapshot) {
  Result<ManifestList> list = iceberg::ReadManifestsOf(storage, snapshot);
  if (IsLoss(list.status())) return std::nullopt;
  CAULK_TRY(list);
  iceberg::ManifestReader reader;
  for (const ManifestFile& manifest : list->manifests) {
    CAULK_TRY(progress.Advance(0));
    int64_t live = 0;
    Status status = reader.Open(storage, manifest);
    if (status.ok()) status = reader.ForEachLive([&](const auto&) { return ++live, Status::Ok(); });
    if (!status.ok() && !IsLoss(status)) return status.error();
    if (!status.ok() || live < manifest.live_files()) return std::nullopt;
  }
  return std::optional(*std::move(list));
}

bool AgreesWithSummary(const std::vector<ManifestFile>& manifests, const Snapshot& snapshot) {
  int64_t files[2] = {};
  for (const ManifestFile& manifest : manifests)
    files[manifest.holds_deletes] =
        WrappingAdd(files[manifest.holds_deletes], manifest.live_files());
  const auto agrees = [&](std::string_view key, int64_t total) {
    return ParseInt(snapshot.Summary(key)).value_or(total) == total;
  };
  return agrees("total-records", ListedRows(manifests)) && agrees("total-data-files", files[0]) &&
         agrees("total-delete-files", files[1]);
}

int64_t ListedRows(const std::vector<ManifestFile>& manifests) {
  int64_t rows = 0;
  for (const ManifestFile& manifest : manifests)
    rows = WrappingAdd(rows, manifest.holds_deletes ? 0 : manifest.live_rows());
  return rows;
}

}  // namespace caulk::evidence
