// Reads a metadata file. Its form has been put right first, so any value here has its type.

#include <nlohmann/json.hpp>

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "formats/codec.h"
#include "formats/json.h"
#include "iceberg/table_metadata.h"

namespace caulk::iceberg {
namespace {

using formats::IntegerOf;
using formats::Member;
using nlohmann::json;

constexpr int64_t kMaxMetadataBytes = 512 << 20;

std::optional<int64_t> Long(const json& object, const char* key) {
  return IntegerOf(Member(object, key));
}

int32_t Int(const json& object, const char* key, int32_t fallback = 0) {
  return static_cast<int32_t>(Long(object, key).value_or(fallback));
}

std::string Text(const json& object, const char* key) {
  return std::string(formats::TextOf(Member(object, key)));
}

Properties ParseProperties(const json& object) {
  Properties properties;
  for (const auto& [key, value] : object.items()) properties[key] = formats::TextOf(value);
  return properties;
}

Snapshot ParseSnapshot(const json& snapshot) {
  Snapshot parsed{
      .id = Long(snapshot, "snapshot-id").value_or(0),
      .parent_id = Long(snapshot, "parent-snapshot-id"),
      .sequence_number = Long(snapshot, "sequence-number").value_or(0),
      .timestamp_ms = Long(snapshot, "timestamp-ms").value_or(0),
      .manifest_list = Text(snapshot, "manifest-list"),
      .summary = ParseProperties(Member(snapshot, "summary")),
      .schema_id = Long(snapshot, "schema-id"),
      .first_row_id = Long(snapshot, "first-row-id"),
      .added_rows = Long(snapshot, "added-rows"),
  };
  if (!parsed.manifest_list.empty()) return parsed;
  for (const json& path : Member(snapshot, "manifests"))
    parsed.manifests.emplace_back(formats::TextOf(path));
  return parsed;
}

PartitionSpec ParseSpec(int32_t id, const json& fields) {
  PartitionSpec spec{.id = id};
  size_t numbered = 0;
  for (const json& field : fields) {
    const auto by_position = static_cast<int32_t>(kFirstPartitionFieldId + spec.fields.size());
    numbered += field.contains("field-id") ? 1 : 0;
    spec.fields.push_back({
        // A transform of several columns has no one source; 0 matches no column.
        .source_id = Int(field, "source-id"),
        .field_id = Int(field, "field-id", by_position),
        .name = Text(field, "name"),
        .transform = Text(field, "transform"),
    });
  }
  spec.lacks_some_ids = numbered > 0 && numbered < spec.fields.size();
  return spec;
}

Stated ParseStated(const json& document) {
  Stated stated{.last_sequence_number = Long(document, "last-sequence-number"),
                .last_updated_ms = Long(document, "last-updated-ms"),
                .last_column_id = Long(document, "last-column-id"),
                .last_partition_id = Long(document, "last-partition-id"),
                .current_schema_id = Long(document, "current-schema-id"),
                .default_spec_id = Long(document, "default-spec-id"),
                .default_sort_order_id = Long(document, "default-sort-order-id"),
                .current_snapshot_id = Long(document, "current-snapshot-id"),
                .has_refs = document.contains("refs"),
                .has_schema_list = document.contains("schemas"),
                .has_spec_list = document.contains("partition-specs"),
                .has_order_list = document.contains("sort-orders")};
  if (stated.current_snapshot_id == -1) stated.current_snapshot_id.reset();
  for (const auto& [name, ref] : Member(document, "refs").items()) {
    stated.refs[name] = {.snapshot_id = Long(ref, "snapshot-id").value_or(-1),
                         .is_branch = !EqualsIgnoreCase(Text(ref, "type"), "tag"),
                         .min_snapshots_to_keep = Long(ref, "min-snapshots-to-keep"),
                         .max_snapshot_age_ms = Long(ref, "max-snapshot-age-ms"),
                         .max_ref_age_ms = Long(ref, "max-ref-age-ms")};
  }
  return stated;
}

Status ParseSchemas(const json& document, TableMetadata& table) {
  for (const json& schema : Member(document, "schemas")) {
    CAULK_ASSIGN(table.schemas.emplace_back(), ParseSchema(schema));
  }
  if (table.schemas.empty()) {
    CAULK_ASSIGN(table.schemas.emplace_back(), ParseSchema(Member(document, "schema")));
  }
  const auto current = std::ranges::find_if(table.schemas, [&](const Schema& schema) {
    return schema.id == table.stated.current_schema_id;
  });
  table.current_schema_id = current == table.schemas.end() ? table.schemas.back().id : current->id;
  return {};
}

void ParseLayout(const json& document, TableMetadata& table) {
  for (const json& spec : Member(document, "partition-specs"))
    table.specs.push_back(ParseSpec(Int(spec, "spec-id"), Member(spec, "fields")));
  if (!table.stated.has_spec_list)
    table.specs.push_back(ParseSpec(0, Member(document, "partition-spec")));
  for (const json& order : Member(document, "sort-orders")) {
    SortOrder& parsed = table.sort_orders.emplace_back(SortOrder{Int(order, "order-id")});
    for (const json& field : Member(order, "fields"))
      parsed.fields.push_back({Int(field, "source-id"), Text(field, "transform")});
  }
}

void ParseHistory(const json& document, TableMetadata& table) {
  for (const json& snapshot : Member(document, "snapshots")) {
    table.snapshots.push_back(ParseSnapshot(snapshot));
    table.has_encryption |= !Member(snapshot, "key-id").is_null();
  }
  for (const json& logged : Member(document, "snapshot-log"))
    table.snapshot_log.push_back({*Long(logged, "timestamp-ms"), *Long(logged, "snapshot-id")});
  for (const json& earlier : Member(document, "metadata-log")) {
    table.metadata_log.push_back(Text(earlier, "metadata-file"));
    table.metadata_log_ms.push_back(*Long(earlier, "timestamp-ms"));
  }
}

std::vector<StatisticsFile> ParseStatistics(const json& files) {
  std::vector<StatisticsFile> parsed;
  for (const json& file : files) {
    parsed.push_back({*Long(file, "snapshot-id"), Text(file, "statistics-path"),
                      *Long(file, "file-size-in-bytes"),
                      Long(file, "file-footer-size-in-bytes").value_or(0)});
  }
  return parsed;
}

/// Where current-snapshot-id and the branch main disagree, main is the one that is listed; of two,
/// the one that was logged last; failing that, the later one.
void ResolveRefs(TableMetadata& table) {
  std::unordered_set<int64_t> listed;
  for (const Snapshot& snapshot : table.snapshots) listed.insert(snapshot.id);
  for (const auto& [name, ref] : table.stated.refs) {
    if (listed.contains(ref.snapshot_id)) table.refs[name] = ref;
  }
  const Snapshot* current = table.FindSnapshot(table.stated.current_snapshot_id.value_or(-1));
  const Snapshot* main = table.Head("main");
  const auto rank = [&](const Snapshot& s) {
    return std::tuple(!table.snapshot_log.empty() && table.snapshot_log.back().snapshot_id == s.id,
                      s.sequence_number, s.timestamp_ms);
  };
  if (current != nullptr && (main == nullptr || rank(*current) > rank(*main)))
    table.refs["main"].snapshot_id = current->id;
  if (table.refs.contains("main")) table.refs["main"].is_branch = true;
}

bool DescribesATable(const json& document) {
  const auto has = [&](const char* key) { return document.contains(key); };
  return !has("view-uuid") &&
         std::ranges::count_if(
             std::array{"format-version", "table-uuid", "location", "last-column-id", "schema",
                        "schemas", "partition-spec", "partition-specs", "snapshots"},
             has) >= 3;
}

int64_t FormatVersion(const json& document) {
  const int64_t implied = document.contains("next-row-id")            ? 3
                          : document.contains("last-sequence-number") ? 2
                                                                      : 1;
  const int64_t stated = Long(document, "format-version").value_or(0);
  return stated >= 1 ? stated : implied;
}

Status ParseInto(const json& document, TableMetadata& table) {
  table.stated = ParseStated(document);
  table.uuid = Text(document, "table-uuid");
  table.location = Text(document, "location");
  table.last_sequence_number = table.stated.last_sequence_number.value_or(0);
  table.last_updated_ms = table.stated.last_updated_ms.value_or(0);
  table.next_row_id = Long(document, "next-row-id");
  table.properties = ParseProperties(Member(document, "properties"));
  table.has_encryption = table.properties.contains("encryption.key-id") ||
                         !Member(document, "encryption-keys").empty();
  CAULK_TRY(ParseSchemas(document, table));
  ParseLayout(document, table);
  ParseHistory(document, table);
  table.statistics = ParseStatistics(Member(document, "statistics"));
  table.partition_statistics = ParseStatistics(Member(document, "partition-statistics"));
  ResolveRefs(table);
  return {};
}

Result<std::shared_ptr<const TableMetadata>> ParseFile(std::string bytes) {
  const bool is_gzip = bytes.starts_with("\x1f\x8b");
  if (is_gzip) {
    CAULK_ASSIGN(bytes, formats::Gunzip(bytes, kMaxMetadataBytes));
  }
  json document;
  CAULK_TRY(formats::ParseJson(bytes, "the metadata", document, kMaxMetadataBytes));
  return ParseTableMetadata(std::move(document), is_gzip);
}

}  // namespace

Result<std::shared_ptr<const TableMetadata>> ParseTableMetadata(json document,
                                                                std::optional<bool> is_gzip) {
  if (!DescribesATable(document)) return Corrupt("not Iceberg table metadata");
  const int64_t version = FormatVersion(document);
  if (version > 3) {
    return Fail(ErrorKind::kUnsupported, "format version {} is not supported; caulk knows 1 to 3",
                version);
  }
  auto table = std::make_shared<TableMetadata>();
  table->format_version = static_cast<int>(version);
  table->blemishes = FindBlemishes(document, table->format_version);
  table->reading = table->document = std::make_shared<const json>(std::move(document));
  if (!table->blemishes.empty()) {
    auto reading = std::make_shared<json>(*table->document);
    for (const Blemish& blemish : table->blemishes)
      CAULK_TRY(ApplyEdits({&blemish.edit, 1}, *reading));
    table->reading = std::move(reading);
  }
  CAULK_TRY(ParseInto(*table->reading, *table));
  table->stated.is_gzip = is_gzip;
  return table;
}

Result<std::shared_ptr<const TableMetadata>> Edited(const TableMetadata& table,
                                                    std::span<const MetadataEdit> edits) {
  json document = *table.document;
  CAULK_TRY(ApplyEdits(edits, document));
  return ParseTableMetadata(std::move(document));
}

Result<std::shared_ptr<const TableMetadata>> ReadTableMetadata(Storage& storage,
                                                               std::string_view path) {
  CAULK_ASSIGN(std::string bytes, storage.ReadAll(path, kMaxMetadataBytes));
  auto table = ParseFile(std::move(bytes));
  if (!table.ok()) return table.error().While("reading", path);
  return table;
}

}  // namespace caulk::iceberg
