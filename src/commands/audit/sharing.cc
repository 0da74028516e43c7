#include "commands/audit/sharing.h"

#include "audit/overlaps.h"
#include "iceberg/manifest_list.h"
#include "iceberg/manifest_reader.h"
#include "rules/table/sharing.h"
#include "scan/facts.h"
#include "storage/path.h"

namespace caulk::commands {
namespace {

/// Canonical, by their hashes.
using Paths = std::unordered_map<uint64_t, std::string>;

/// Equal hashes prove nothing, and name no file. This fills in those of `paths` that are live.
Status ReadPaths(catalog::TableHandle& handle, const TableOptions& options, Paths& paths) {
  CAULK_ASSIGN(const catalog::LoadedTable table, handle.Load());
  const iceberg::Snapshot* head = table.metadata->Head(options.branch);
  if (head == nullptr) return {};
  CAULK_ASSIGN(const iceberg::ManifestList list,
               iceberg::ReadManifestsOf(*handle.storage(), *head));
  iceberg::ManifestReader reader;
  const auto visit = [&](const iceberg::ManifestEntry& entry) {
    const bool is_data = entry.file.content == iceberg::Content::kData;
    const auto role = is_data ? scan::Role::kDataFile : scan::Role::kDeleteFile;
    const auto wanted = paths.find(scan::Fact::About(entry.file.path, role, entry, {}, 0).path);
    if (wanted != paths.end())
      wanted->second =
          storage::CanonicalPath(storage::ActualPath(entry.file.path, options.map_prefix));
    return Status::Ok();
  };
  for (const iceberg::ManifestFile& manifest : list.manifests) {
    Status status = reader.Open(*handle.storage(), manifest);
    if (status.ok()) status = reader.ForEachLive(visit);
    if (!IsLoss(status)) CAULK_TRY(status);
  }
  return {};
}

}  // namespace

void AddSharing(std::span<const catalog::Target> targets, std::span<Examined> tables,
                catalog::Catalog* catalog, const TableOptions& options) {
  std::vector<std::string> locations;
  std::vector<std::span<const uint64_t>> hashes;
  for (const Examined& table : tables) {
    locations.push_back(table.location);
    hashes.emplace_back(table.paths);
  }
  // One table may be named by the catalog, and by its folder too.
  const auto is_one_table = [&](const audit::Pair& pair) {
    const auto [a, b] = pair;
    return !(targets[a].id && targets[b].id) && tables[a].cache_id == tables[b].cache_id;
  };
  std::map<audit::Pair, rules::Sharing> shared;
  for (const audit::Pair& pair : audit::OverlappingLocations(locations))
    shared[pair].locations_overlap = !is_one_table(pair);

  std::map<audit::Pair, std::vector<uint64_t>> common = audit::CommonPaths(hashes);
  std::erase_if(common, [&](const auto& each) { return is_one_table(each.first); });
  std::map<size_t, Paths> paths;
  for (const auto& [pair, both] : common) {
    for (const size_t table : {pair.first, pair.second}) {
      for (const uint64_t hash : both) paths[table].try_emplace(hash);
    }
  }
  for (auto& [index, wanted] : paths) {
    const auto handle = catalog::OpenTarget(targets[index], catalog, options);
    const Status read = handle.ok() ? ReadPaths(**handle, options, wanted) : handle.status();
    if (handle.ok() && (*handle)->storage())
      audit::Add(tables[index].spent, (*handle)->storage()->traffic());
    if (read.ok()) continue;
    tables[index].is_whole = false;
    tables[index].failures.push_back(
        Fail(ErrorKind::kUnavailable, "{} seems to share files, but could not be read again: {}",
             targets[index].name, read.error().message));
  }
  for (const auto& [pair, both] : common) {
    for (const uint64_t hash : both) {
      const std::string& path = paths[pair.first][hash];
      if (path.empty() || path != paths[pair.second][hash]) continue;
      rules::Sharing& sharing = shared[pair];
      if (sharing.files++ == 0 || path < sharing.first_file) sharing.first_file = path;
    }
  }

  for (auto& [pair, sharing] : shared) {
    for (const auto& [own, other] : {pair, audit::Pair(pair.second, pair.first)}) {
      sharing.other = targets[other].name;
      sharing.location = locations[own];
      sharing.other_location = locations[other];
      findings::TableFaults faults;
      rules::JudgeSharing(sharing, faults);
      for (const findings::TableFault& fault : faults)
        tables[own].findings.Add(
            {.key = audit::Keys().Next(fault.finding), .finding = fault.finding});
    }
  }
}

}  // namespace caulk::commands
