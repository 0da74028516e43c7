#include "iceberg/manifest_header.h"

#include <cctype>

#include "base/error.h"
#include "formats/json.h"
#include "iceberg/entry_fields.h"
#include "iceberg/value.h"

namespace caulk::iceberg {
namespace {

using formats::Json;
using formats::Member;

/// The type of a record's field, without its null.
const Json& FieldType(const Json& record, int32_t id, std::string_view name) {
  static const Json kNone;
  for (const Json& field : Member(record, "fields")) {
    const std::optional<int64_t> field_id = formats::IntegerOf(Member(field, "field-id"));
    if (field_id ? field_id != id : formats::TextOf(Member(field, "name")) != name) continue;
    const Json& type = Member(field, "type");
    if (!type.is_array()) return type;
    for (const Json& branch : type) {
      if (branch.is_object()) return branch;
    }
  }
  return kNone;
}

/// A name that Avro allows, escaped as Java escapes it.
std::string AvroName(std::string_view name) {
  std::string escaped = name.empty() || std::isdigit(static_cast<uint8_t>(name[0])) != 0 ? "_" : "";
  for (const char c : name) {
    const auto byte = static_cast<uint8_t>(c);
    escaped += c == '_' || (byte < 0x80 && std::isalnum(byte) != 0) ? std::string(1, c)
                                                                    : fmt::format("_x{:X}", byte);
  }
  return escaped;
}

/// Null for a type that no partition has.
Json AvroType(const Type& type, int32_t field_id) {
  Json fixed = {
      {"type", "fixed"}, {"name", fmt::format("fixed_{}", field_id)}, {"size", type.width}};
  switch (type.id) {
    case TypeId::kBoolean:
      return "boolean";
    case TypeId::kInt:
      return "int";
    case TypeId::kLong:
      return "long";
    case TypeId::kFloat:
      return "float";
    case TypeId::kDouble:
      return "double";
    case TypeId::kString:
      return "string";
    case TypeId::kBinary:
      return "bytes";
    case TypeId::kFixed:
      return fixed;
    case TypeId::kDate:
      return {{"type", "int"}, {"logicalType", "date"}};
    case TypeId::kTime:
      return {{"type", "long"}, {"logicalType", "time-micros"}};
    case TypeId::kTimestamp:
      return {{"type", "long"},
              {"logicalType", type.scale == 9 ? "timestamp-nanos" : "timestamp-micros"},
              {"adjust-to-utc", type.with_zone}};
    case TypeId::kUuid:
      fixed.update({{"size", 16}, {"logicalType", "uuid"}});
      return fixed;
    case TypeId::kDecimal:
      fixed.update({{"size", EncodeBigEndian(PowerOfTen(type.width) - 1).size()},
                    {"logicalType", "decimal"},
                    {"precision", type.width},
                    {"scale", type.scale}});
      return fixed;
    default:
      return nullptr;
  }
}

Result<Json> FieldsFromSpec(const BoundSpec& spec) {
  Json fields = Json::array();
  for (const BoundPartitionField& field : spec.fields) {
    Json type = AvroType(field.bound.ResultType(), field.field_id);
    if (type.is_null() && field.bound.kind() == Transform::Kind::kVoid) type = "int";
    if (type.is_null())
      return Fail(ErrorKind::kUnsupported, "partition field {} has no known type", field.name);
    fields.push_back({{"name", AvroName(field.name)},
                      {"type", Json::array({"null", type})},
                      {"default", nullptr},
                      {"field-id", field.field_id}});
  }
  return fields;
}

Result<Json> FieldsFromHeader(const BoundSpec& spec, const formats::AvroHeader& old) {
  Json schema;
  CAULK_TRY(formats::ParseJson(old.schema_json(), "a manifest's schema", schema));
  Json fields = Member(
      FieldType(FieldType(schema, kDataFileId, "data_file"), kPartitionId, "partition"), "fields");
  if (!fields.is_array()) return Json::array();
  for (size_t i = 0; i < std::min(fields.size(), spec.fields.size()); ++i) {
    fields[i]["field-id"] =
        formats::IntegerOf(Member(fields[i], "field-id")).value_or(spec.fields[i].field_id);
  }
  return fields;
}

/// Readers bind the spec to this schema, so it must have every source column if any schema does.
const Json& SchemaFor(const TableMetadata& table, const BoundSpec& spec) {
  const Json& schemas = Member(*table.reading, "schemas");
  if (!schemas.is_array() || schemas.empty()) return Member(*table.reading, "schema");
  for (size_t i = table.schemas.size(); i-- > 0;) {
    if (std::ranges::all_of(spec.fields, [&](const PartitionField& field) {
          return std::ranges::count(table.schemas[i].fields, field.source_id, &Field::id) > 0;
        })) {
      return schemas[i];
    }
  }
  return schemas.back();
}

std::string SpecJson(const BoundSpec& spec) {
  Json fields = Json::array();
  for (const PartitionField& field : spec.fields) {
    fields.push_back({{"name", field.name},
                      {"transform", field.transform},
                      {"source-id", field.source_id},
                      {"field-id", field.field_id}});
  }
  return fields.dump();
}

}  // namespace

Result<std::string> PartitionRecordJson(const BoundSpec& spec, const formats::AvroHeader* old) {
  CAULK_ASSIGN(const Json fields, old ? FieldsFromHeader(spec, *old) : FieldsFromSpec(spec));
  return Json{{"type", "record"}, {"name", "r102"}, {"fields", fields}}.dump();
}

std::string_view MalformedKey(const formats::AvroHeader& header) {
  const auto holds = [&](const char* key, bool (*is_well_formed)(const Json&)) {
    Json value;
    if (!header.metadata.contains(key)) return true;
    const Status parsed = formats::ParseJson(header.Get(key), key, value);
    return parsed.ok() ? is_well_formed(value) : parsed.Is(ErrorKind::kLimit);
  };
  if (!holds("schema", IsWellFormedSchema)) return "schema";
  if (!holds("partition-spec", IsWellFormedSpec)) return "partition-spec";
  for (const char* key : {"schema-id", "partition-spec-id", "format-version"}) {
    if (header.metadata.contains(key) && !ParseInt(header.Get(key))) return key;
  }
  const std::string_view content = header.Get("content");
  return !header.metadata.contains("content") || content == "data" || content == "deletes"
             ? ""
             : "content";
}

Properties ManifestMetadata(const TableMetadata& table, const BoundSpec& spec, bool holds_deletes,
                            const formats::AvroHeader* old) {
  Properties metadata = {{"partition-spec-id", std::to_string(spec.id)},
                         {"format-version", std::to_string(table.format_version)}};
  if (table.format_version >= 2) metadata["content"] = holds_deletes ? "deletes" : "data";
  Json schema;
  if (old != nullptr && old->Get("partition-spec-id") == metadata["partition-spec-id"] &&
      !old->Get("partition-spec").empty() && MalformedKey(*old).empty() &&
      formats::ParseJson(old->Get("schema"), "a schema", schema).ok()) {
    metadata["schema"] = old->Get("schema");
    metadata["partition-spec"] = old->Get("partition-spec");
  } else {
    schema = SchemaFor(table, spec);
    metadata["schema"] = schema.dump();
    metadata["partition-spec"] = SpecJson(spec);
  }
  metadata["schema-id"] =
      std::to_string(formats::IntegerOf(Member(schema, "schema-id")).value_or(0));
  return metadata;
}

}  // namespace caulk::iceberg
