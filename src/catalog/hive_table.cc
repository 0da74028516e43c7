#include "catalog/hive_table.h"

#include "base/text.h"
#include "catalog/hive_columns.h"
#include "catalog/json_access.h"

namespace caulk::catalog {
namespace {

constexpr int16_t kParameters = 9;

void DescribeSnapshot(const iceberg::TableMetadata& metadata, size_t longest_text,
                      Properties& parameters) {
  for (const char* key : {"current-snapshot-id", "current-snapshot-timestamp-ms",
                          "current-snapshot-summary", "COLUMN_STATS_ACCURATE"}) {
    parameters.erase(key);
  }
  parameters["snapshot-count"] = std::to_string(metadata.snapshots.size());
  const iceberg::Snapshot* head = metadata.Head("main");
  if (head == nullptr) return;
  for (const auto& [key, total] : {std::pair{"numFiles", "total-data-files"},
                                   {"numRows", "total-records"},
                                   {"totalSize", "total-files-size"}}) {
    if (!head->Summary(total).empty()) parameters[key] = head->Summary(total);
  }
  if (longest_text == 0) return;
  parameters["current-snapshot-id"] = std::to_string(head->id);
  parameters["current-snapshot-timestamp-ms"] = std::to_string(head->timestamp_ms);
  nlohmann::json summary = nlohmann::json::object();
  for (const auto& [key, value] : head->summary) {
    if (key != "operation") summary[key] = value;
  }
  std::string text = DumpJson(summary);
  if (text.size() <= longest_text) parameters["current-snapshot-summary"] = std::move(text);
}

}  // namespace

ThriftValue ToThrift(const Properties& properties) {
  using enum ThriftValue::Type;
  ThriftValue map{.type = kMap, .key_type = kString, .item_type = kString};
  for (const auto& [key, value] : properties) {
    map.items.push_back(thrift::Text(key));
    map.items.push_back(thrift::Text(value));
  }
  return map;
}

Properties HiveParameters(const ThriftValue& table) {
  const std::vector<ThriftValue>& items = table[kParameters].items;
  Properties parameters;
  for (size_t i = 0; i + 1 < items.size(); i += 2) parameters[items[i].text] = items[i + 1].text;
  return parameters;
}

bool IsIcebergTable(const ThriftValue& table) {
  Properties parameters = HiveParameters(table);
  return EqualsIgnoreCase(parameters["table_type"], "iceberg") &&
         !parameters["metadata_location"].empty();
}

ThriftValue Repointed(ThriftValue table, std::string_view location,
                      const iceberg::TableMetadata& metadata, size_t longest_text) {
  Properties parameters = HiveParameters(table);
  if (const auto old = parameters.find("metadata_location"); old != parameters.end()) {
    parameters["previous_metadata_location"] = old->second;
  }
  parameters["metadata_location"] = location;
  DescribeSnapshot(metadata, longest_text, parameters);
  for (ThriftValue& field : table.items) {
    if (field.id != kParameters) continue;
    field = ToThrift(parameters);
    field.id = kParameters;
  }
  return table;
}

ThriftValue NewHiveTable(std::string_view database, std::string_view name, std::string_view owner,
                         const LoadedTable& file, size_t longest_text) {
  using thrift::Struct;
  using thrift::Text;
  const iceberg::TableMetadata& metadata = *file.metadata;
  Properties parameters;
  for (const auto& [key, value] : metadata.properties) {
    parameters[key == "gc.enabled" ? "external.table.purge" : key] = value;
  }
  parameters.erase("metadata_location");
  parameters["EXTERNAL"] = "TRUE";  // Or dropping the table would delete its folder.
  parameters["table_type"] = "ICEBERG";
  parameters["DO_NOT_UPDATE_STATS"] = "true";
  if (!metadata.uuid.empty()) parameters["uuid"] = metadata.uuid;

  std::string input = "org.apache.hadoop.mapred.FileInputFormat";
  std::string output = "org.apache.hadoop.mapred.FileOutputFormat";
  std::string serde = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
  if (EqualsIgnoreCase(metadata.Property("engine.hive.enabled"), "true")) {
    const std::string start = "org.apache.iceberg.mr.hive.HiveIceberg";
    parameters["storage_handler"] = start + "StorageHandler";
    input = start + "InputFormat";
    output = start + "OutputFormat";
    serde = start + "SerDe";
  }
  ThriftValue columns = thrift::List(ThriftValue::Type::kStruct, {});
  for (const auto& [column, type] : HiveColumns(metadata)) {
    columns.items.push_back(Struct({{1, Text(column)}, {2, Text(type)}}));
  }
  const ThriftValue storage = Struct({{1, columns},
                                      {2, Text(metadata.location)},
                                      {3, Text(input)},
                                      {4, Text(output)},
                                      {7, Struct({{2, Text(serde)}, {3, ToThrift({})}})}});
  return Repointed(Struct({{1, Text(name)},
                           {2, Text(database)},
                           {3, Text(owner)},
                           {6, thrift::I32(INT32_MAX)},
                           {7, storage},
                           {8, thrift::List(ThriftValue::Type::kStruct, {})},
                           {kParameters, ToThrift(parameters)},
                           {12, Text("EXTERNAL_TABLE")}}),
                   file.metadata_location, metadata, longest_text);
}

}  // namespace caulk::catalog
