#include "formats/avro/columns.h"

#include "base/error.h"

namespace caulk::formats {
namespace {

/// The one type of a union besides null; any other type itself.
const AvroNode& WithoutNull(const AvroNode& node) {
  if (node.type != AvroType::kUnion) return node;
  const AvroNode* found = nullptr;
  for (const AvroField& branch : node.children) {
    if (branch.type->type == AvroType::kNull) continue;
    if (found != nullptr) return node;
    found = branch.type;
  }
  return found == nullptr ? node : *found;
}

/// Iceberg writes a map whose keys are not strings as an array of pairs.
bool IsArrayOfPairs(const AvroNode& node) {
  if (node.type != AvroType::kArray || node.logical_type != "map") return false;
  const AvroNode& item = *node.children[0].type;
  return item.type == AvroType::kRecord && item.children.size() == 2;
}

std::pair<StoredKind, int> IntegerKind(std::string_view logical) {
  if (logical == "date") return {StoredKind::kDate, 0};
  if (logical.starts_with("local-")) logical.remove_prefix(6);
  const int scale = logical.ends_with("-millis")   ? 3
                    : logical.ends_with("-micros") ? 6
                    : logical.ends_with("-nanos")  ? 9
                                                   : 0;
  if (scale > 0 && logical.starts_with("time-")) return {StoredKind::kTime, scale};
  if (scale > 0 && logical.starts_with("timestamp-")) return {StoredKind::kTimestamp, scale};
  return {StoredKind::kInteger, 0};
}

/// A type's kind and scale.
std::pair<StoredKind, int> KindOf(const AvroNode& node) {
  using enum StoredKind;
  const std::string& logical = node.logical_type;
  switch (node.type) {
    case AvroType::kBoolean:
      return {kBoolean, 0};
    case AvroType::kInt:
    case AvroType::kLong:
      return IntegerKind(logical);
    case AvroType::kFloat:
      return {kFloat, 0};
    case AvroType::kDouble:
      return {kDouble, 0};
    case AvroType::kString:
      return {logical == "uuid" ? kOther : kString, 0};
    case AvroType::kBytes:
    case AvroType::kFixed:
      if (logical == "uuid" && node.size == 16) return {kUuid, 0};
      if (logical != "decimal") return {kBinary, 0};
      if (node.size > 16 || node.scale < 0 || node.scale > 38) return {kOther, 0};
      return {kDecimal, node.scale};
    case AvroType::kRecord:
      return {logical == "variant" ? kOther : kStruct, 0};
    case AvroType::kArray:
      return {IsArrayOfPairs(node) ? kMap : kList, 0};
    case AvroType::kMap:
      return {kMap, 0};
    default:
      return {kOther, 0};
  }
}

void AddChildren(const AvroNode& node, int parent, bool repeated, FileSchema& schema,
                 std::vector<const AvroNode*>& types) {
  const bool pairs = IsArrayOfPairs(node);
  const auto& fields = pairs ? node.children[0].type->children : node.children;
  repeated |= node.type != AvroType::kRecord;
  for (const AvroField& field : fields) {
    const AvroNode& type = WithoutNull(*field.type);
    const auto [kind, scale] = KindOf(type);
    const char* role = &field == fields.data() ? "key" : "value";
    const int index = static_cast<int>(types.size());
    schema.columns.push_back({pairs ? role : field.name, parent, field.id, kind, scale, repeated});
    if (kind == StoredKind::kInteger)
      schema.columns.back().width = type.type == AvroType::kLong ? 8 : 4;
    if (kind == StoredKind::kBinary) schema.columns.back().width = static_cast<int>(type.size);
    types.push_back(field.type);
    if (kind <= StoredKind::kMap) AddChildren(type, index, repeated, schema, types);
  }
}

}  // namespace

Result<std::unique_ptr<AvroColumns>> AvroColumns::Parse(std::string_view json) {
  auto out = std::make_unique<AvroColumns>();
  out->key = json;
  CAULK_ASSIGN(out->avro, AvroSchema::Parse(json));
  if (out->avro->root().type != AvroType::kRecord) {
    return Fail(ErrorKind::kUnsupported, "the rows of this Avro file are not records");
  }
  auto schema = std::make_shared<FileSchema>();
  AddChildren(out->avro->root(), -1, false, *schema, out->types);
  out->schema = std::move(schema);
  return out;
}

Status CountAvroBlock(const AvroBlock& block, FileEvidence& evidence) {
  if (block.row_count > 0 && evidence.row_groups.empty()) {
    // A block belongs to the split in which the marker before it starts.
    const int64_t marker_offset = block.offset - 16;
    evidence.row_groups.push_back({marker_offset, marker_offset});
  }
  if (__builtin_add_overflow(*evidence.row_count, block.row_count, &*evidence.row_count)) {
    return Corrupt("the Avro block at byte {} claims too many rows", block.offset);
  }
  return Status::Ok();
}

}  // namespace caulk::formats
