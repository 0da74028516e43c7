#include "formats/avro/schema.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "formats/json.h"
#include "formats/limits.h"

namespace caulk::formats {
namespace {

constexpr std::pair<std::string_view, AvroType> kTypeNames[] = {
    {"null", AvroType::kNull},   {"boolean", AvroType::kBoolean}, {"int", AvroType::kInt},
    {"long", AvroType::kLong},   {"float", AvroType::kFloat},     {"double", AvroType::kDouble},
    {"bytes", AvroType::kBytes}, {"string", AvroType::kString},   {"fixed", AvroType::kFixed},
    {"enum", AvroType::kEnum},   {"record", AvroType::kRecord},   {"error", AvroType::kRecord},
    {"array", AvroType::kArray}, {"map", AvroType::kMap},
};

std::optional<int32_t> IdOf(const Json& object, const char* key) {
  const auto id = IntegerOf(Member(object, key));
  if (!id || !std::in_range<int32_t>(*id)) return std::nullopt;
  return static_cast<int32_t>(*id);
}

class SchemaParser {
 public:
  explicit SchemaParser(std::deque<AvroNode>& nodes) : nodes_(nodes) {}

  /// `space` is the enclosing namespace.
  Result<const AvroNode*> Parse(const Json& json, std::string_view space, int depth) {
    CAULK_TRY(Count(1, depth));
    if (json.is_array()) return ParseUnion(json, space, depth);
    const Json& type = json.is_object() ? Member(json, "type") : json;
    if (type.is_structured()) return Parse(type, space, depth + 1);
    const std::string_view name = TextOf(type);
    const auto* known = std::ranges::find(kTypeNames, name, [](auto& pair) { return pair.first; });
    if (known == std::end(kTypeNames) || (json.is_string() && known->second > AvroType::kString)) {
      return Resolve(name, space, depth);
    }
    AvroNode& node = nodes_.emplace_back();
    node.type = known->second;
    node.logical_type = TextOf(Member(json, "logicalType"));
    node.scale = IdOf(json, "scale").value_or(0);
    const Json& utc = Member(json, "adjust-to-utc");
    node.adjust_to_utc = utc.is_boolean() ? utc.get<bool>() : TextOf(utc) == "true";
    node.zero_width = node.type == AvroType::kNull;
    if (node.type == AvroType::kArray) {
      CAULK_TRY(AddChild(node, {"element", IdOf(json, "element-id")}, Member(json, "items"), space,
                         depth));
    } else if (node.type == AvroType::kMap) {
      CAULK_TRY(AddChild(node, {"key", IdOf(json, "key-id")}, Json("string"), space, depth));
      CAULK_TRY(
          AddChild(node, {"value", IdOf(json, "value-id")}, Member(json, "values"), space, depth));
    } else if (node.type > AvroType::kString) {
      CAULK_TRY(Define(node, json, space, depth));
    }
    return &node;
  }

 private:
  /// A named type, with the size that each reference to it adds.
  struct Named {
    const AvroNode* node = nullptr;  ///< Null while it is being defined.
    int64_t types = 0;
    int levels = 0;
  };

  Status Count(int64_t types, int depth) {
    types_ += types;
    deepest_ = std::max(deepest_, depth);
    if (depth > kMaxNesting) {
      return Fail(ErrorKind::kLimit, "the Avro schema is nested more than {} deep", kMaxNesting);
    }
    if (types_ > kMaxColumns) {
      return Fail(ErrorKind::kLimit, "the Avro schema has more than {} types", kMaxColumns);
    }
    return Status::Ok();
  }

  Status AddChild(AvroNode& node, AvroField field, const Json& type, std::string_view space,
                  int depth) {
    CAULK_ASSIGN(field.type, Parse(type, space, depth + 1));
    node.children.push_back(std::move(field));
    return Status::Ok();
  }

  Result<const AvroNode*> ParseUnion(const Json& branches, std::string_view space, int depth) {
    AvroNode& node = nodes_.emplace_back();
    node.type = AvroType::kUnion;
    for (const Json& branch : branches) CAULK_TRY(AddChild(node, {}, branch, space, depth));
    return &node;
  }

  Result<const AvroNode*> Resolve(std::string_view name, std::string_view space, int depth) {
    auto found = named_.find(fmt::format("{}.{}", space, name));
    if (found == named_.end()) found = named_.find(name);
    if (found == named_.end()) found = named_.find(fmt::format(".{}", name));
    if (found == named_.end()) return Corrupt("the Avro schema has an unknown type '{:.80}'", name);
    const Named& named = found->second;
    if (named.node == nullptr) {
      return Fail(ErrorKind::kUnsupported, "the Avro type '{:.80}' is recursive", name);
    }
    CAULK_TRY(Count(named.types, depth + named.levels));
    return named.node;
  }

  Status Define(AvroNode& node, const Json& json, std::string_view space, int depth) {
    std::string_view name = TextOf(Member(json, "name"));
    if (const size_t dot = name.rfind('.'); dot != std::string_view::npos) {
      space = name.substr(0, dot);
      name.remove_prefix(dot + 1);
    } else if (const Json& own = Member(json, "namespace"); own.is_string()) {
      space = TextOf(own);
    }
    // Each name within it repeats the namespace.
    if (space.size() > 1024) return Fail(ErrorKind::kLimit, "an Avro namespace is too long");
    Named& named = named_[fmt::format("{}.{}", space, name)] = {};
    const int64_t types_before = types_;
    const int deepest_before = std::exchange(deepest_, depth);
    if (node.type == AvroType::kRecord) {
      CAULK_TRY(AddFields(node, Member(json, "fields"), space, depth));
    } else if (node.type == AvroType::kEnum) {
      node.size = std::ssize(Member(json, "symbols"));
    } else {
      node.size = IntegerOf(Member(json, "size")).value_or(-1);
      if (node.size < 0) return Corrupt("the Avro type '{:.80}' has no valid size", name);
      node.zero_width = node.size == 0;
    }
    named = {&node, types_ - types_before, deepest_ - depth};
    deepest_ = std::max(deepest_, deepest_before);
    return Status::Ok();
  }

  Status AddFields(AvroNode& node, const Json& fields, std::string_view space, int depth) {
    if (!fields.is_array()) return Corrupt("a record of the Avro schema has no fields");
    for (const Json& field : fields) {
      const std::string name(TextOf(Member(field, "name")));
      // Each reference to a record repeats its names, so long ones count towards the limit.
      CAULK_TRY(Count(std::ssize(name) / 256, depth));
      CAULK_TRY(
          AddChild(node, {name, IdOf(field, "field-id")}, Member(field, "type"), space, depth));
      const AvroNode* type = node.children.back().type;
      if (!type->zero_width) node.stored.push_back(type);
    }
    node.zero_width = node.stored.empty();
    return Status::Ok();
  }

  std::deque<AvroNode>& nodes_;
  std::map<std::string, Named, std::less<>> named_;
  int64_t types_ = 0;
  int deepest_ = 0;
};

void SkipItems(const AvroNode& node, ByteReader& reader) {
  const AvroNode& item = *node.children.back().type;
  const bool keyed = node.type == AvroType::kMap;
  while (int64_t count = ReadAvroItemCount(reader)) {
    if (item.zero_width && !keyed) continue;
    for (; count > 0 && reader.ok(); --count) {
      if (keyed) ReadAvroBytes(reader);
      SkipValue(item, reader);
    }
  }
}

}  // namespace

Result<std::shared_ptr<const AvroSchema>> AvroSchema::Parse(std::string_view json) {
  Json parsed;
  CAULK_TRY(ParseJson(json, "the Avro schema", parsed));
  auto schema = std::make_shared<AvroSchema>();
  CAULK_ASSIGN(schema->root_, SchemaParser(schema->nodes_).Parse(parsed, "", 0));
  return schema;
}

void SkipValue(const AvroNode& node, ByteReader& reader) {
  switch (node.type) {
    case AvroType::kNull:
      break;
    case AvroType::kBoolean:
      reader.Byte();
      break;
    case AvroType::kInt:
    case AvroType::kLong:
    case AvroType::kEnum:
      reader.Varint();
      break;
    case AvroType::kFloat:
      reader.Bytes(sizeof(float));
      break;
    case AvroType::kDouble:
      reader.Bytes(sizeof(double));
      break;
    case AvroType::kBytes:
    case AvroType::kString:
      ReadAvroBytes(reader);
      break;
    case AvroType::kFixed:
      reader.Bytes(node.size);
      break;
    case AvroType::kRecord:
      for (const AvroNode* field : node.stored) SkipValue(*field, reader);
      break;
    case AvroType::kArray:
    case AvroType::kMap:
      SkipItems(node, reader);
      break;
    case AvroType::kUnion: {
      const auto branch = static_cast<uint64_t>(reader.ZigZag());
      if (branch >= node.children.size()) return reader.Fail();
      SkipValue(*node.children[branch].type, reader);
    }
  }
}

}  // namespace caulk::formats
