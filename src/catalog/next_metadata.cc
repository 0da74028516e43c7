#include "catalog/next_metadata.h"

#include <libdeflate.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "catalog/json_access.h"
#include "formats/codec.h"
#include "storage/path.h"

namespace caulk::catalog {
namespace {

using nlohmann::json;

bool WantsGzip(const iceberg::TableMetadata& metadata) {
  return EqualsIgnoreCase(metadata.Property("write.metadata.compression-codec"), "gzip");
}

void LogBase(const iceberg::TableMetadata& base, std::string_view location, json& log) {
  const int64_t most = std::max<int64_t>(
      1, ParseInt(base.Property("write.metadata.previous-versions-max")).value_or(100));
  const int64_t logged_ms = base.metadata_log_ms.empty() ? INT64_MIN : base.metadata_log_ms.back();
  log.push_back(
      {{"metadata-file", location}, {"timestamp-ms", std::max(base.last_updated_ms, logged_ms)}});
  if (std::ssize(log) > most) log.erase(log.begin(), log.end() - most);
}

}  // namespace

void AddSnapshot(const iceberg::TableMetadata& base, const TableUpdate& update, json& document) {
  const iceberg::Snapshot& snapshot = *update.snapshot;
  document["snapshots"].push_back(iceberg::ToJson(snapshot, base.format_version));
  if (base.format_version >= 2) document["last-sequence-number"] = snapshot.sequence_number;
  if (snapshot.first_row_id) {
    document["next-row-id"] = *snapshot.first_row_id + snapshot.added_rows.value_or(0);
  }
  json& refs = document["refs"];
  // Old metadata has main only as current-snapshot-id.
  for (const auto& [name, ref] : base.refs) {
    if (!refs.contains(name)) refs[name] = iceberg::ToJson(ref);
  }
  refs[update.branch]["snapshot-id"] = snapshot.id;
  refs[update.branch]["type"] = "branch";
  if (update.tag) refs[update.tag->name] = iceberg::ToJson(update.tag->ref);
  if (update.branch != "main") return;
  document["current-snapshot-id"] = snapshot.id;
  document["snapshot-log"].push_back(
      {{"snapshot-id", snapshot.id}, {"timestamp-ms", snapshot.timestamp_ms}});
}

std::optional<MetadataName> ParseMetadataName(std::string_view name) {
  if (name.starts_with('.')) return std::nullopt;
  for (const std::string_view suffix :
       {".gz.metadata.json", ".metadata.json", ".metadata.json.gz"}) {
    if (!name.ends_with(suffix)) continue;
    name.remove_suffix(suffix.size());
    const bool has_v = name.starts_with('v');
    const std::string_view digits = has_v ? name.substr(1) : name.substr(0, name.find('-'));
    const int64_t version = ParseInt(digits).value_or(-1);
    // A bare UUID may begin with eight digits, and is 36 characters long.
    const bool is_uuid = name.size() == 36 && digits.size() == 8;
    if (version < 0 || version >= INT32_MAX || is_uuid) return MetadataName();
    return MetadataName{has_v ? MetadataName::Style::kFolder : MetadataName::Style::kCatalog,
                        version};
  }
  return std::nullopt;
}

std::string_view MetadataSuffix(const iceberg::TableMetadata& metadata) {
  return WantsGzip(metadata) ? ".gz.metadata.json" : ".metadata.json";
}

std::string NextCatalogName(const LoadedTable& base) {
  const auto name = ParseMetadataName(storage::BaseName(base.metadata_location));
  return fmt::format("{:05}-{}{}", name.value_or(MetadataName()).version + 1, RandomUuid(),
                     MetadataSuffix(*base.metadata));
}

int64_t LatestTimeMs(const iceberg::TableMetadata& metadata) {
  int64_t latest_ms = metadata.last_updated_ms;
  for (const char* name : {"snapshot-log", "metadata-log", "snapshots"}) {
    const auto log = metadata.document->find(name);
    if (log == metadata.document->end()) continue;
    for (const json& entry : *log) {
      const auto time = entry.find("timestamp-ms");
      if (time == entry.end() || !time->is_number_integer()) continue;
      latest_ms = std::max(latest_ms, time->get<int64_t>());
    }
  }
  return latest_ms;
}

Result<std::string> NextMetadata(const iceberg::TableMetadata& base, std::string_view base_location,
                                 const TableUpdate& update) try {
  const iceberg::TableMetadata& onto = update.Onto(base);
  json document = *onto.document;
  document["last-updated-ms"] = update.timestamp_ms;
  if (update.snapshot) AddSnapshot(onto, update, document);
  LogBase(onto, base_location, document["metadata-log"]);
  std::string text = DumpJson(document);
  CAULK_TRY(iceberg::ParseTableMetadata(std::move(document)));
  return WantsGzip(base) ? formats::Gzip(text) : std::move(text);
} catch (const json::exception& error) {
  return Corrupt("cannot commit on top of {}: {}", base_location, error.what());
}

}  // namespace caulk::catalog
