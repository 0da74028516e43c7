#include "formats/orc/schema.h"

#include "base/text.h"
#include "formats/footer_parts.h"
#include "formats/orc/protobuf.h"

namespace caulk::formats {
namespace {

using protobuf::Bytes;
using protobuf::Message;
using protobuf::Varint;

// The kinds that need more than the table in KindOf.
enum OrcKind { kLong = 4, kLocalTimestamp = 9, kUnion = 13, kAnyDecimal = 14, kChar = 17 };

struct OrcType {
  uint64_t kind = 0;
  std::vector<uint64_t> children;
  std::vector<std::string_view> names;
  uint64_t precision = 0;
  uint64_t scale = 0;
  std::optional<int32_t> field_id;
  std::string_view refinement;  ///< Iceberg's long-type, binary-type, struct-type or unit.
};

void ReadAttribute(std::string_view bytes, OrcType& type) {
  std::string_view key;
  std::string_view value;
  for (Message in(bytes); in.next();) {
    if (in.field() == Bytes(1)) {
      key = in.GetBytes();
    } else if (in.field() == Bytes(2)) {
      value = in.GetBytes();
    } else {
      in.skip();
    }
  }
  if (key == "iceberg.id") {
    if (const auto id = ParseInt(value); id && std::in_range<int32_t>(*id)) type.field_id = *id;
  } else if (key == "iceberg.long-type" || key == "iceberg.binary-type" ||
             key == "iceberg.struct-type" || key == "iceberg.timestamp-unit") {
    type.refinement = value;
  }
}

Result<OrcType> ReadType(std::string_view bytes) {
  OrcType type;
  for (Message in(bytes); in.next();) {
    switch (in.field()) {
      case Varint(1):
        type.kind = in.get_uint64();
        break;
      case Varint(2):
      case Bytes(2):
        in.ForEachNumber([&](uint64_t id) {
          if (type.children.size() <= kMaxColumns) type.children.push_back(id);
        });
        break;
      case Bytes(3):
        type.names.push_back(in.GetBytes());
        break;
      case Varint(5):
        type.precision = in.get_uint64();
        break;
      case Varint(6):
        type.scale = in.get_uint64();
        break;
      case Bytes(7):
        ReadAttribute(in.GetBytes(), type);
        break;
      default:
        in.skip();
    }
    CAULK_TRY(CheckSchemaSize(std::max(type.children.size(), type.names.size()), 0));
  }
  return type;
}

StoredKind KindOf(const OrcType& type) {
  using enum StoredKind;
  static constexpr StoredKind kByNumber[] = {kBoolean, kInteger, kInteger, kInteger,  kInteger,
                                             kFloat,   kDouble,  kString,  kBinary,   kTimestamp,
                                             kList,    kMap,     kStruct,  kOther,    kDecimal,
                                             kDate,    kString,  kString,  kTimestamp};
  const StoredKind kind = type.kind < std::size(kByNumber) ? kByNumber[type.kind] : kOther;
  const std::string_view refinement = type.refinement;
  if (type.kind == kLong && refinement == "TIME") return kTime;
  if (kind == kBinary && refinement == "UUID") return kUuid;
  if (kind == kBinary && refinement.starts_with("GEO")) return kOther;
  if (kind == kStruct && refinement == "VARIANT") return kOther;
  // Hive 0.11 wrote decimals with no precision, and a scale for each value.
  if (kind == kDecimal && (type.precision == 0 || type.precision > 38 || type.scale > 38)) {
    return kOther;
  }
  return kind;
}

class TreeBuilder {
 public:
  TreeBuilder(std::span<const std::string_view> types, bool written_in_utc)
      : types_(types), written_in_utc_(written_in_utc) {}

  Result<OrcSchema> Build() {
    if (types_.empty()) return Malformed();
    CAULK_ASSIGN(const OrcType root, ReadType(types_[0]));
    if (KindOf(root) != StoredKind::kStruct) {
      return Fail(ErrorKind::kUnsupported, "the rows of this ORC file are not structs");
    }
    CAULK_TRY(AddChildren(root, {}, 0));
    for (uint32_t id = 0; id < types_.size(); ++id) {
      CAULK_ASSIGN(const OrcType type, ReadType(types_[id]));
      const auto kind = static_cast<uint32_t>(type.kind);  // Protobuf's enums have 32 bits.
      // The ORC library trusts a union's tags, and Arrow a decimal's digits. Iceberg has neither.
      if (kind == kUnion) out_.unscannable = "unions";
      if (kind != kAnyDecimal) continue;
      out_.decimal_types.insert(id);
      if (std::max(type.precision, type.scale) > 38)
        out_.unscannable = "decimals of over 38 digits";
    }
    out_.schema = std::make_shared<FileSchema>(std::move(schema_));
    return std::move(out_);
  }

 private:
  static Error Malformed() { return Corrupt("the ORC schema is malformed"); }

  /// `child` holds what the children of `type` have in common.
  Status AddChildren(const OrcType& type, FileColumn child, int depth) {
    static const std::vector<std::string_view> kListNames = {"element"};
    static const std::vector<std::string_view> kMapNames = {"key", "value"};
    const StoredKind kind = KindOf(type);
    const auto& names = kind == StoredKind::kList  ? kListNames
                        : kind == StoredKind::kMap ? kMapNames
                                                   : type.names;
    if (names.size() != type.children.size()) return Malformed();
    child.repeated |= kind != StoredKind::kStruct;
    for (size_t i = 0; i < names.size(); ++i) {
      child.name = names[i];
      CAULK_TRY(Add(type.children[i], child, depth + 1));
    }
    return Status::Ok();
  }

  Status Add(uint64_t id, FileColumn column, int depth) {
    CAULK_TRY(CheckSchemaSize(schema_.columns.size(), depth));
    // Types are numbered depth first, which rules out cycles and sharing.
    if (id <= last_id_ || id >= types_.size()) return Malformed();
    last_id_ = id;
    CAULK_ASSIGN(const OrcType type, ReadType(types_[id]));
    column.field_id = type.field_id;
    column.kind = KindOf(type);
    if (column.kind == StoredKind::kDecimal) column.scale = static_cast<int>(type.scale);
    if (column.kind == StoredKind::kDecimal) column.width = static_cast<int>(type.precision);
    if (column.kind == StoredKind::kInteger) column.width = type.kind == kLong ? 8 : 4;
    if (column.kind == StoredKind::kTime) column.scale = 6;
    if (column.kind == StoredKind::kTimestamp) column.scale = type.refinement == "NANOS" ? 9 : 6;
    const bool local = type.kind == kLocalTimestamp;
    out_.has_local_timestamps |= local && !column.repeated;
    // Some readers strip the padding of a CHAR.
    column.ambiguous = type.kind == kChar || (local && !written_in_utc_);
    const FileColumn child{.parent = static_cast<int>(schema_.columns.size()),
                           .repeated = column.repeated};
    const bool nested = column.kind <= StoredKind::kMap;
    schema_.columns.push_back(std::move(column));
    out_.columns.push_back({static_cast<uint32_t>(id), static_cast<int>(type.precision)});
    return nested ? AddChildren(type, child, depth) : Status::Ok();
  }

  std::span<const std::string_view> types_;
  bool written_in_utc_;
  uint64_t last_id_ = 0;
  FileSchema schema_;
  OrcSchema out_;
};

}  // namespace

Result<OrcSchema> ReadOrcSchema(std::span<const std::string_view> types, bool written_in_utc) {
  return TreeBuilder(types, written_in_utc).Build();
}

}  // namespace caulk::formats
