#include "iceberg/schema.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "formats/json.h"

namespace caulk::iceberg {
namespace {

using formats::Member;
using formats::TextOf;
using nlohmann::json;

constexpr int kMaxTypeDepth = 100;

constexpr std::pair<std::string_view, Type> kPlainTypes[] = {
    {"boolean", {TypeId::kBoolean}},
    {"int", {TypeId::kInt}},
    {"long", {TypeId::kLong}},
    {"float", {TypeId::kFloat}},
    {"double", {TypeId::kDouble}},
    {"date", {TypeId::kDate}},
    {"time", {TypeId::kTime, 6}},
    {"timestamp", {TypeId::kTimestamp, 6}},
    {"timestamptz", {.id = TypeId::kTimestamp, .scale = 6, .with_zone = true}},
    {"timestamp_ns", {TypeId::kTimestamp, 9}},
    {"timestamptz_ns", {.id = TypeId::kTimestamp, .scale = 9, .with_zone = true}},
    {"string", {TypeId::kString}},
    {"uuid", {TypeId::kUuid}},
    {"binary", {TypeId::kBinary}},
};

Type TypeOf(const json& type) {
  if (type.is_string()) return ParsePrimitiveType(TextOf(type));
  const std::string_view name = TextOf(Member(type, "type"));
  if (name == "struct") return {TypeId::kStruct};
  if (name == "list") return {TypeId::kList};
  return {name == "map" ? TypeId::kMap : TypeId::kOpaque};
}

Status AddChildren(const json& type, const Field& parent, std::vector<Field>& fields) {
  if (parent.depth >= kMaxTypeDepth) {
    return Fail(ErrorKind::kLimit, "a schema nests deeper than {} levels", kMaxTypeDepth);
  }
  std::vector<std::pair<Field, const json*>> children;
  const auto add = [&](const json& id, std::string_view name, const json& child_type, bool required,
                       bool has_default = false) {
    if (!id.is_number_integer()) return;
    const bool is_top = parent.depth < 0;
    children.emplace_back(Field{.id = id.get<int32_t>(),
                                .name = (is_top ? "" : parent.name + '.').append(name),
                                .type = TypeOf(child_type),
                                .depth = parent.depth + 1,
                                .repeated = parent.repeated || parent.type.id != TypeId::kStruct,
                                .required = required,
                                .has_default = has_default,
                                .parent_id = is_top ? std::nullopt : std::optional(parent.id)},
                          &child_type);
    fields.push_back(children.back().first);
  };
  if (parent.type.id == TypeId::kList) {
    add(Member(type, "element-id"), "element", Member(type, "element"),
        Member(type, "element-required") == true);
  } else if (parent.type.id == TypeId::kMap) {
    add(Member(type, "key-id"), "key", Member(type, "key"), true);
    add(Member(type, "value-id"), "value", Member(type, "value"),
        Member(type, "value-required") == true);
  } else {
    for (const json& field : Member(type, "fields")) {
      add(Member(field, "id"), TextOf(Member(field, "name")), Member(field, "type"),
          Member(field, "required") == true, !Member(field, "initial-default").is_null());
    }
  }
  for (const auto& [child, child_type] : children) {
    if (child.type.is_nested()) CAULK_TRY(AddChildren(*child_type, child, fields));
  }
  return {};
}

}  // namespace

Type ParsePrimitiveType(std::string_view name) {
  const std::string lower = ToLower(name);
  for (const auto& [plain_name, type] : kPlainTypes) {
    if (lower == plain_name) return type;
  }
  const std::string_view text = lower;
  if (text.starts_with("fixed[") && text.ends_with(']')) {
    const auto length = ParseInt(Trim(text.substr(6, text.size() - 7)));
    if (length > 0 && length <= INT32_MAX) {
      return {.id = TypeId::kFixed, .width = static_cast<int>(*length)};
    }
  }
  const size_t comma = text.find(',');
  if (text.starts_with("decimal(") && text.ends_with(')') && comma != std::string_view::npos) {
    const auto precision = ParseInt(Trim(text.substr(8, comma - 8)));
    const auto scale = ParseInt(Trim(text.substr(comma + 1, text.size() - comma - 2)));
    if (precision > 0 && precision <= 38 && scale >= 0 && scale <= 38) {
      return {TypeId::kDecimal, static_cast<int>(*scale), static_cast<int>(*precision)};
    }
  }
  return {TypeId::kOpaque};
}

bool IsPrimitiveTypeName(std::string_view name) {
  const std::string lower = ToLower(name);
  const std::string_view family = Trim(std::string_view(lower).substr(0, lower.find('(')));
  return ParsePrimitiveType(name).id != TypeId::kOpaque || lower == "variant" ||
         lower == "unknown" || family == "geometry" || family == "geography";
}

std::string ToString(const Type& type) {
  for (const auto& [name, plain] : kPlainTypes) {
    if (type == plain) return std::string(name);
  }
  if (type.id == TypeId::kDecimal) return fmt::format("decimal({}, {})", type.width, type.scale);
  if (type.id == TypeId::kFixed) return fmt::format("fixed[{}]", type.width);
  if (!type.is_nested()) return "variant or the like";
  return type.id == TypeId::kStruct ? "struct" : type.id == TypeId::kList ? "list" : "map";
}

const Field* Schema::Find(int32_t field_id) const {
  const auto found = std::ranges::find(fields, field_id, &Field::id);
  return found == fields.end() ? nullptr : &*found;
}

Result<Schema> ParseSchema(const json& schema) {
  Schema parsed{
      .id = static_cast<int32_t>(formats::IntegerOf(Member(schema, "schema-id")).value_or(0))};
  for (const json& id : Member(schema, "identifier-field-ids"))
    parsed.identifier_ids.push_back(static_cast<int32_t>(formats::IntegerOf(id).value_or(0)));
  CAULK_TRY(AddChildren(schema, {.type = {TypeId::kStruct}, .depth = -1}, parsed.fields));
  return parsed;
}

}  // namespace caulk::iceberg
