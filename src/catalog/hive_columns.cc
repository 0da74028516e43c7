#include "catalog/hive_columns.h"

#include "catalog/json_access.h"

namespace caulk::catalog {
namespace {

using nlohmann::json;

std::string HiveType(const json& type) {
  const std::string kind = TextMember(type, "type");
  if (kind == "list") return fmt::format("array<{}>", HiveType(Member(type, "element")));
  if (kind == "map") {
    return fmt::format("map<{},{}>", HiveType(Member(type, "key")),
                       HiveType(Member(type, "value")));
  }
  if (kind == "struct") {
    std::string fields;
    for (const json& field : Member(type, "fields")) {
      fields += fmt::format("{}{}:{}", fields.empty() ? "" : ",", TextMember(field, "name"),
                            HiveType(Member(field, "type")));
    }
    return fmt::format("struct<{}>", fields);
  }
  const std::string name(formats::TextOf(type));
  if (name == "long") return "bigint";
  if (name == "time" || name == "uuid") return "string";
  if (name.starts_with("timestamp")) return "timestamp";
  return name.starts_with("fixed") ? "binary" : ReplaceAll(name, " ", "");
}

}  // namespace

std::vector<std::pair<std::string, std::string>> HiveColumns(const iceberg::TableMetadata& table) {
  const json* current = &Member(*table.document, "schema");
  for (const json& schema : Member(*table.document, "schemas")) {
    if (Member(schema, "schema-id") == table.current_schema_id) current = &schema;
  }
  std::vector<std::pair<std::string, std::string>> columns;
  for (const json& field : Member(*current, "fields"))
    columns.emplace_back(TextMember(field, "name"), HiveType(Member(field, "type")));
  return columns;
}

}  // namespace caulk::catalog
