#include "formats/parquet/schema.h"

#include <utility>

#include "formats/footer_parts.h"
#include "formats/parquet/thrift.h"

namespace caulk::formats {
namespace {

using namespace thrift;

enum Repetition { kRequired, kOptional, kRepeated };

/// What a logical or converted type says.
struct Annotation {
  StoredKind kind = StoredKind::kOther;
  int64_t scale = 0;
  int64_t precision = 0;
  bool is_unsigned = false;
};

struct Element {
  std::string_view name;
  std::optional<int64_t> type;
  int64_t length = 0;
  int64_t repetition = kRequired;
  int64_t child_count = 0;
  std::optional<int32_t> field_id;
  std::optional<Annotation> annotation;

  bool is_leaf() const { return type && child_count == 0; }
};

Annotation FromConvertedType(int64_t converted, int64_t scale, int64_t precision) {
  using enum StoredKind;
  static constexpr Annotation kByNumber[] = {
      {kString},  {kMap},     {kMap},          {kList},         {kString},  {kDecimal}, {kDate},
      {kTime, 3}, {kTime, 6}, {kTimestamp, 3}, {kTimestamp, 6}, {kInteger}, {kInteger}, {kInteger},
      {kInteger}, {kInteger}, {kInteger},      {kInteger},      {kInteger}, {kString},  {kBinary},
  };
  if (converted < 0 || converted >= std::ssize(kByNumber)) return {};
  Annotation annotation = kByNumber[converted];
  if (annotation.kind == kDecimal) return {kDecimal, scale, precision};
  annotation.is_unsigned = converted >= 11 && converted <= 14;  // UINT_8 to UINT_64
  return annotation;
}

/// Reads a union, and gives the id of its member.
uint32_t ReadUnionTag(ByteReader& in) {
  uint32_t field = 0;
  while (NextField(in, field)) Skip(in, TypeOf(field));
  return IdOf(field);
}

Annotation ReadLogicalType(ByteReader& in) {
  using enum StoredKind;
  static constexpr StoredKind kById[] = {kOther,   kString, kMap,    kList,      kString,
                                         kDecimal, kDate,   kTime,   kTimestamp, kOther,
                                         kInteger, kOther,  kString, kBinary,    kUuid};
  Annotation out;
  for (uint32_t member = 0; NextField(in, member);) {
    if (TypeOf(member) != thrift::kStruct || IdOf(member) >= std::size(kById)) {
      Skip(in, TypeOf(member));
      continue;
    }
    out.kind = kById[IdOf(member)];
    const bool temporal = out.kind == kTime || out.kind == kTimestamp;
    for (uint32_t field = 0; NextField(in, field);) {
      if (out.kind == kDecimal && field == Field(1, kI32)) {
        out.scale = in.ZigZag();
      } else if (out.kind == kDecimal && field == Field(2, kI32)) {
        out.precision = in.ZigZag();
      } else if (out.kind == kInteger && field == Field(2, kFalse)) {
        out.is_unsigned = true;
      } else if (temporal && field == Field(2, thrift::kStruct)) {
        out.scale = int64_t{3} * ReadUnionTag(in);  // MILLIS, MICROS, NANOS
      } else {
        Skip(in, TypeOf(field));
      }
    }
  }
  return out;
}

Element ReadElement(ByteReader& in) {
  Element element;
  std::optional<int64_t> converted;
  int64_t scale = 0;
  int64_t precision = 0;
  for (uint32_t field = 0; NextField(in, field);) {
    switch (field) {
      case Field(1, kI32):
        element.type = in.ZigZag();
        break;
      case Field(2, kI32):
        element.length = in.ZigZag();
        break;
      case Field(3, kI32):
        element.repetition = in.ZigZag();
        break;
      case Field(4, kBinary):
        element.name = Binary(in);
        break;
      case Field(5, kI32):
        element.child_count = in.ZigZag();
        break;
      case Field(6, kI32):
        converted = in.ZigZag();
        break;
      case Field(7, kI32):
        scale = in.ZigZag();
        break;
      case Field(8, kI32):
        precision = in.ZigZag();
        break;
      case Field(9, kI32):
        if (const auto id = static_cast<int32_t>(in.ZigZag()); id >= 0) element.field_id = id;
        break;
      case Field(10, kStruct):
        element.annotation = ReadLogicalType(in);
        break;
      default:
        Skip(in, TypeOf(field));
    }
  }
  if (!element.annotation && converted) {
    element.annotation = FromConvertedType(*converted, scale, precision);
  }
  return element;
}

/// A leaf's annotation if that suits its physical type, else kOther.
Annotation Interpret(const Element& element, ParquetType type) {
  using enum StoredKind;
  using Physical = ParquetType;
  static constexpr Annotation kPlain[] = {{kBoolean}, {kInteger}, {kInteger}, {kTimestamp, 9},
                                          {kFloat},   {kDouble},  {kBinary},  {kBinary}};
  if (!element.annotation) return kPlain[static_cast<int>(type)];
  const Annotation& given = *element.annotation;
  const bool integer = type == Physical::kInt32 || type == Physical::kInt64;
  const bool bytes = type == Physical::kByteArray || type == Physical::kFixed;
  const bool has_unit = given.scale == 3 || given.scale == 6 || given.scale == 9;
  const bool small = given.precision <= 38 && given.scale >= 0 && given.scale <= 38;
  const bool suits = (given.kind == kInteger && integer) ||
                     (given.kind == kDate && type == Physical::kInt32) ||
                     (given.kind == kTime && integer && has_unit) ||
                     (given.kind == kTimestamp && type == Physical::kInt64 && has_unit) ||
                     (given.kind == kDecimal && (integer || bytes) && small) ||
                     ((given.kind == kString || given.kind == kBinary) && bytes) ||
                     (given.kind == kUuid && type == Physical::kFixed && element.length == 16);
  return suits ? given : Annotation();
}

/// Turns the depth-first list of elements into columns and leaves.
class TreeBuilder {
 public:
  explicit TreeBuilder(std::vector<Element> elements) : elements_(std::move(elements)) {}

  Result<ParquetSchema> Build() {
    if (elements_.empty()) return Malformed();
    CAULK_TRY(AddChildren(elements_[next_++], {}));
    if (next_ != elements_.size()) return Malformed();
    return ParquetSchema{std::make_shared<FileSchema>(std::move(schema_)), std::move(leaves_)};
  }

 private:
  struct Place {
    int parent = -1;
    int depth = 0;
    bool nullable = false;
    bool repeated = false;
    bool opaque = false;  ///< Within a kOther group, whose parts are not listed.
  };

  static Error Malformed() { return Corrupt("the Parquet schema is malformed"); }

  const Element* Peek(size_t ahead) const {
    return next_ + ahead < elements_.size() ? &elements_[next_ + ahead] : nullptr;
  }

  /// Lists a column, and gives the place of what lies within it.
  Place Enter(FileColumn column, Place place) {
    ++place.depth;
    if (place.opaque) return place;
    column.parent = std::exchange(place.parent, static_cast<int>(schema_.columns.size()));
    column.repeated = place.repeated;
    place.repeated |= column.kind == StoredKind::kList || column.kind == StoredKind::kMap;
    place.opaque = column.kind == StoredKind::kOther;
    schema_.columns.push_back(std::move(column));
    return place;
  }

  Status AddChildren(const Element& group, const Place& place) {
    for (int64_t i = 0; i < group.child_count; ++i) CAULK_TRY(AddNext({}, place));
    return Status::Ok();
  }

  /// Adds the next element. `role` replaces its name; `in_list` says that its list is listed.
  Status AddNext(std::string_view role, Place place, bool in_list = false) {
    CAULK_TRY(CheckSchemaSize(schema_.columns.size(), place.depth));
    if (Peek(0) == nullptr) return Malformed();
    const Element& element = elements_[next_++];
    FileColumn column{.name = std::string(role.empty() ? element.name : role),
                      .field_id = element.field_id};
    place.nullable |= element.repetition != kRequired;
    if (element.repetition == kRepeated && !in_list) {
      column.kind = StoredKind::kList;
      place = Enter(std::exchange(column, {.name = "element"}), place);
    }
    place.repeated |= element.repetition == kRepeated;
    return element.is_leaf() ? AddLeaf(element, std::move(column), place)
                             : AddGroup(element, std::move(column), place);
  }

  Status AddLeaf(const Element& element, FileColumn column, const Place& place) {
    if (*element.type < 0 || *element.type > static_cast<int>(ParquetType::kFixed)) {
      return Fail(ErrorKind::kUnsupported, "the Parquet type {} is unknown", *element.type);
    }
    const auto type = static_cast<ParquetType>(*element.type);
    static constexpr int kWidths[] = {1, 4, 8, 12, 4, 8, 0};
    const int64_t width = type == ParquetType::kFixed ? element.length : kWidths[*element.type];
    if (width < 0 || width > INT32_MAX) return Malformed();
    const Annotation meaning = place.opaque ? Annotation() : Interpret(element, type);
    column.kind = meaning.kind;
    column.scale = static_cast<int>(meaning.scale);
    column.width =
        static_cast<int>(meaning.kind == StoredKind::kDecimal ? meaning.precision : width);
    // Iceberg has no type for UINT_64, and readers that take it as a long see other values.
    column.ambiguous = meaning.is_unsigned && type == ParquetType::kInt64;
    const bool counted = !place.repeated && meaning.kind != StoredKind::kOther;
    const bool ranged = counted && !column.ambiguous;
    leaves_.push_back({Enter(std::move(column), place).parent, type, static_cast<int>(width),
                       meaning.kind, meaning.is_unsigned, place.nullable, place.repeated, counted,
                       ranged});
    return Status::Ok();
  }

  Status AddGroup(const Element& group, FileColumn column, Place place) {
    const StoredKind kind = group.annotation ? group.annotation->kind : StoredKind::kStruct;
    const Element* child = Peek(0);
    const bool wraps = group.child_count == 1 && child != nullptr && child->repetition == kRepeated;
    if (kind == StoredKind::kList && wraps) {
      column.kind = kind;
      place = Enter(std::move(column), place);
      if (IsElement(*child, group)) return AddNext("element", place, /*in_list=*/true);
      ++next_;
      place.repeated = true;
      return AddNext("element", place);
    }
    if (kind == StoredKind::kMap && wraps && (child->child_count == 1 || child->child_count == 2)) {
      column.kind = kind;
      place = Enter(std::move(column), place);
      ++next_;
      place.repeated = true;
      CAULK_TRY(AddNext("key", place));
      return child->child_count == 2 ? AddNext("value", place) : Status::Ok();
    }
    column.kind = kind == StoredKind::kStruct ? kind : StoredKind::kOther;
    return AddChildren(group, Enter(std::move(column), place));
  }

  /// The format's rules for old two-level lists, whose repeated field is itself the element.
  bool IsElement(const Element& repeated, const Element& list) const {
    return repeated.child_count != 1 || repeated.name == "array" ||
           repeated.name == std::string(list.name) + "_tuple" ||
           (Peek(1) != nullptr && Peek(1)->repetition == kRepeated);
  }

  std::vector<Element> elements_;
  size_t next_ = 0;
  FileSchema schema_;
  std::vector<ParquetLeaf> leaves_;
};

}  // namespace

Result<ParquetSchema> ReadParquetSchema(ByteReader& in) {
  std::vector<Element> elements;
  for (size_t count = StructListHead(in); count > 0 && in.ok(); --count) {
    elements.push_back(ReadElement(in));
    CAULK_TRY(CheckSchemaSize(elements.size(), 0));
  }
  if (!in.ok()) return Corrupt("the Parquet footer is damaged");
  return TreeBuilder(std::move(elements)).Build();
}

void RetypeUnknownGroups(std::string& footer) {
  constexpr char kUnknownType = static_cast<char>(Field(11, kStruct));
  ByteReader in(footer);
  for (uint32_t field = 0; NextField(in, field) && field != Field(2, kList);) {
    Skip(in, TypeOf(field));
  }
  for (size_t count = StructListHead(in); count > 0; --count) {
    bool is_group = false;
    for (uint32_t field = 0; NextField(in, field);) {
      is_group |= field == Field(5, kI32);
      char& next = footer[footer.size() - in.remaining()];
      if (is_group && field == Field(10, kStruct) && next == kUnknownType) next = Field(2, kStruct);
      Skip(in, TypeOf(field));
    }
  }
}

}  // namespace caulk::formats
