#include "recovery/settle.h"

#include "base/error.h"
#include "base/text.h"
#include "formats/json.h"
#include "recovery/replay.h"

namespace caulk::recovery {
namespace {

using evidence::MetadataFile;
using formats::Json;
using formats::Member;
using iceberg::Snapshot;
using iceberg::TableMetadata;

/// What another line has handed out may be in files that are still there, or in a consumer's copy.
void RaiseCounters(const TableMetadata& other, Json& document) {
  for (const char* key :
       {"last-sequence-number", "next-row-id", "last-column-id", "last-partition-id"}) {
    const std::optional<int64_t> ours = formats::IntegerOf(Member(document, key));
    const std::optional<int64_t> theirs = formats::IntegerOf(Member(*other.document, key));
    if (ours && theirs > ours) document[key] = *theirs;
  }
}

/// Removes the snapshots that another line has expired, and whose lists it has deleted.
Result<int64_t> DropExpired(Storage& storage, const TableMetadata& base,
                            const std::vector<const TableMetadata*>& others, Json& document) {
  std::map<int64_t, size_t> listed;
  for (const TableMetadata* other : others) {
    for (const Snapshot& snapshot : other->snapshots) ++listed[snapshot.id];
  }
  for (const auto& [name, ref] : base.refs) listed[ref.snapshot_id] = others.size();
  std::vector<int64_t> ids;
  std::vector<FileRequest> requests;
  for (const Snapshot& snapshot : base.snapshots) {
    if (listed[snapshot.id] >= others.size() || snapshot.manifest_list.empty()) continue;
    ids.push_back(snapshot.id);
    requests.push_back({snapshot.manifest_list});
  }
  std::set<int64_t> gone;
  storage.ReadTails(requests, [&](size_t i, const Result<FileTail>& tail) {
    if (tail.Is(ErrorKind::kNotFound)) gone.insert(ids[i]);
  });
  if (gone.empty()) return 0;
  for (const std::string_view key :
       {"snapshots", "snapshot-log", "statistics", "partition-statistics"}) {
    if (!Member(document, key).is_array()) continue;
    Json kept = Json::array();
    for (Json& item : document[key]) {
      if (!gone.contains(formats::IntegerOf(Member(item, "snapshot-id")).value_or(0))) {
        kept.push_back(std::move(item));
      } else if (key == "snapshot-log") {
        kept.clear();  // A gap would send travel to that time to the wrong snapshot.
      }
    }
    document[key] = std::move(kept);
  }
  return std::ssize(gone);
}

void NameLostSettings(const MetadataFile& line, const TableMetadata& base, Recovery& recovery) {
  const auto settings = [](const TableMetadata& table) {
    Properties own = table.properties;
    std::erase_if(own, [](const auto& item) { return item.first.starts_with("caulk."); });
    return own;
  };
  const TableMetadata& other = *line.metadata;
  std::string changes;
  const auto add = [&](bool differs, std::string_view what) {
    if (differs) changes.append(changes.empty() ? "" : ", ").append(what);
  };
  for (const auto& [key, what] :
       {std::pair("schemas", "schema"), std::pair("partition-specs", "partitioning"),
        std::pair("sort-orders", "sort order")}) {
    add(Member(*other.document, key) != Member(*base.document, key), what);
  }
  add(settings(other) != settings(base), "properties");
  add(std::ranges::any_of(other.refs,
                          [&](const auto& ref) { return !base.refs.contains(ref.first); }),
      "tags or branches");
  if (!changes.empty())
    recovery.details.push_back(fmt::format("Lost: the changes of {} in {}.", changes, line.name()));
}

void GiveUp(const MetadataFile& line, const TableMetadata& base, Recovery& recovery) {
  std::set<int64_t> kept;
  for (const Snapshot& snapshot : base.snapshots) kept.insert(snapshot.id);
  const Snapshot* newest = evidence::NewestSnapshot(base);
  int64_t snapshots = 0;
  int64_t rows = 0;
  for (const Snapshot& snapshot : line.metadata->snapshots) {
    if (kept.contains(snapshot.id) || (newest != nullptr && evidence::Remembers(base, snapshot.id)))
      continue;
    ++snapshots;
    rows = WrappingAdd(rows, RowsTouched(snapshot));
  }
  recovery.rows_at_stake = WrappingAdd(recovery.rows_at_stake, rows);
  if (snapshots > 0) {
    recovery.details.push_back(fmt::format("Lost: {} of {}, which added or removed {}.",
                                           Plural(snapshots, "snapshot"), line.name(),
                                           Plural(rows, "row")));
  }
  NameLostSettings(line, base, recovery);
}

}  // namespace

Status Settle(const Site& site, std::span<const MetadataFile> given_up,
              std::span<const evidence::Neighbour> replayed, Recovery& recovery) {
  const evidence::Metadata base = recovery.source.metadata;
  std::vector<const TableMetadata*> others;
  for (const MetadataFile& line : given_up) others.push_back(line.metadata.get());
  for (const evidence::Neighbour& line : replayed) others.push_back(line.file.metadata.get());

  Json document = *base->document;
  // A server that commits this by itself counts on from its own numbers.
  if (!recovery.keeps_current()) {
    for (const TableMetadata* other : others) RaiseCounters(*other, document);
  }
  CAULK_ASSIGN(const int64_t expired, DropExpired(*site.handle.storage(), *base, others, document));
  if (!Member(document, "properties").is_object()) document["properties"] = Json::object();
  if (!Member(document, "metadata-log").is_array()) document["metadata-log"] = Json::array();
  document["properties"][evidence::kSettledKey] = std::to_string(recovery.version);
  document["properties"][evidence::kRecoveredFromKey] = recovery.source.name();
  CAULK_ASSIGN(recovery.source.metadata, iceberg::ParseTableMetadata(std::move(document)));

  if (!replayed.empty()) {
    CAULK_ASSIGN(Replay replay, PlanReplay(site, recovery.source.metadata, replayed));
    recovery.details.push_back(
        replay.files == 0
            ? "The other side has no append to replay."
            : fmt::format("Replay {} of the other side, with {} in {}, as one snapshot. Rows that "
                          "were written again on this side will be there twice.",
                          Plural(replay.commits, "append"), Plural(replay.rows, "row"),
                          Plural(replay.files, "file")));
    recovery.details.insert(recovery.details.end(), replay.lost.begin(), replay.lost.end());
    recovery.rows_at_stake = WrappingAdd(replay.rows, replay.lost_rows);
    recovery.replay = std::make_shared<const Replay>(std::move(replay));
  }
  for (const evidence::Neighbour& line : replayed)
    NameLostSettings(line.file, line.fork_point ? *line.fork_point : *base, recovery);
  for (const MetadataFile& line : given_up) GiveUp(line, *base, recovery);
  if (expired > 0) {
    recovery.details.push_back(fmt::format("Left out: {} that expiry has deleted since.",
                                           Plural(expired, "older snapshot")));
  }
  return {};
}

}  // namespace caulk::recovery
