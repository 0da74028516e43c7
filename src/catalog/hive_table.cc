#include "catalog/hive_table.h"

#include "base/text.h"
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

}  // namespace caulk::catalog
