#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/system.h"
#include "catalog/json_access.h"
#include "commit/rewrite.h"
#include "formats/codec.h"
#include "recovery/recovery.h"
#include "recovery/replay.h"
#include "storage/path.h"

namespace caulk::recovery {
namespace {

using storage::JoinPath;

/// The file that follows the source, with the replayed snapshot if there is one.
Result<std::string> NewMetadata(const Site& site, const Recovery& recovery,
                                const std::optional<iceberg::Snapshot>& snapshot) {
  const iceberg::TableMetadata& base = *recovery.source.metadata;
  const std::string logged = site.is_folder()
                                 ? JoinPath(base.MetadataFolder(), recovery.source.name())
                                 : recovery.source.path;
  if (snapshot)
    return catalog::NextMetadata(base, logged,
                                 {.snapshot = snapshot,
                                  .branch = site.options.branch,
                                  .timestamp_ms = snapshot->timestamp_ms});
  nlohmann::json document = *base.document;
  if (recovery.step != Step::kRebuild) {
    document["metadata-log"].push_back(
        {{"metadata-file", logged}, {"timestamp-ms", base.last_updated_ms}});
    document["last-updated-ms"] = std::max(NowMs(), catalog::LatestTimeMs(base) + 1);
  }
  std::string text = catalog::DumpJson(document);
  return catalog::MetadataSuffix(base).starts_with(".gz") ? formats::Gzip(text) : std::move(text);
}

Result<catalog::LoadedTable> Stage(const Site& site, const Recovery& recovery,
                                   std::vector<std::string>& written,
                                   std::optional<int64_t>& snapshot_id) {
  std::optional<iceberg::Snapshot> snapshot;
  if (recovery.replay != nullptr && recovery.replay->files > 0) {
    CAULK_ASSIGN(snapshot, WriteReplay(site, *recovery.replay, written));
    snapshot_id = snapshot->id;
  }
  CAULK_ASSIGN(const std::string bytes, NewMetadata(site, recovery, snapshot));
  // A folder takes a copy under its next name, and must not see another until then.
  const std::string& path = written.emplace_back(JoinPath(
      recovery.folder, site.is_folder()
                           ? fmt::format("caulk-{}.staged", RandomUuid())
                           : fmt::format("{:05}-{}{}", recovery.version, RandomUuid(),
                                         catalog::MetadataSuffix(*recovery.source.metadata))));
  Storage& storage = *site.handle.storage();
  CAULK_TRY(storage.Write(path, bytes, WriteMode::kCreate));
  CAULK_ASSIGN(auto stored, iceberg::ReadTableMetadata(storage, path));
  CAULK_TRY(site.progress->Advance(0));
  return catalog::LoadedTable{std::move(stored), path};
}

Result<std::string> MovePointer(const Site& site, const Recovery& recovery,
                                const catalog::LoadedTable& file) {
  if (recovery.expected.empty()) return site.handle.Register(file);
  if (recovery.keeps_current())
    return site.handle.Advance(recovery.expected, file, site.options.branch);
  return site.handle.Repoint(recovery.expected, file.metadata_location);
}

bool HasLanded(const catalog::LoadedTable& now, const catalog::LoadedTable& file,
               std::optional<int64_t> snapshot_id) {
  return now.metadata_location == file.metadata_location ||
         std::ranges::count(now.metadata->metadata_log, file.metadata_location) > 0 ||
         (snapshot_id && evidence::Remembers(*now.metadata, *snapshot_id));
}

}  // namespace

std::string_view ToString(Step step) {
  constexpr std::string_view kNames[] = {"",        "forward",   "register",
                                         "go-back", "pick-side", "rebuild"};
  return kNames[static_cast<size_t>(step)];
}

Status FinishEarlierRun(const Site& site, const Recovery& recovery) {
  if (recovery.stale_hint.empty()) return {};
  const Status written = site.handle.storage()->Write(
      recovery.stale_hint, std::to_string(recovery.version), WriteMode::kReplace);
  return written.ok() ? written : commit::WithoutDoubt(written.error());
}

Recovered CarryOut(const Site& site, const Recovery& recovery) {
  if (!recovery.is_unsafe())
    return {MovePointer(site, recovery, {recovery.source.metadata, recovery.source.path})};
  std::vector<std::string> written;
  std::optional<int64_t> snapshot_id;
  const auto remove = [&](const std::string& path) {
    std::ignore = site.handle.storage()->Delete(path);
  };
  const Result<catalog::LoadedTable> file = Stage(site, recovery, written, snapshot_id);
  if (!file.ok()) {
    std::ranges::for_each(written.rbegin(), written.rend(), remove);
    return {commit::WithoutDoubt(file.error())};
  }
  Result<std::string> location = MovePointer(site, recovery, *file);
  bool is_litter = !location.ok() && !location.Is(ErrorKind::kCommitUnknown) &&
                   !location.Is(ErrorKind::kUnsupported);
  if (!location.ok()) {
    // Something on the way may have sent the request twice, or lost the answer.
    const Result<catalog::LoadedTable> now = site.handle.Load();
    if (now.ok() && HasLanded(*now, *file, snapshot_id)) location = now->metadata_location;
    is_litter &= !location.ok() && (now.ok() || now.Is(ErrorKind::kUsage) || IsLoss(now.status()));
  } else if (recovery.keeps_current() && *location != file->metadata_location) {
    remove(file->metadata_location);  // The catalog has written its own.
  }
  if (is_litter) std::ranges::for_each(written.rbegin(), written.rend(), remove);
  if (site.is_folder()) remove(file->metadata_location);
  return {std::move(location), snapshot_id};
}

}  // namespace caulk::recovery
