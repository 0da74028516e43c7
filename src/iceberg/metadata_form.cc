// The tables below follow what Iceberg Java's parsers accept, and the spec where another engine is
// stricter.

#include "iceberg/metadata_form.h"

#include <cmath>

#include "base/text.h"
#include "formats/json.h"
#include "iceberg/default_value.h"
#include "iceberg/schema.h"

namespace caulk::iceberg {
namespace {

using formats::Json;
using formats::Member;
using formats::TextOf;

enum Kind { kInt, kLong, kText, kBoolean, kType, kObject, kList, kMap };

enum Need {
  kRequired,
  kRequiredFromV2,
  kOptional,     ///< It may be absent, but not null.
  kNullable,     ///< It may be either.
  kDispensable,  ///< As kOptional, and no row depends on it: one that makes no sense is removed.
  kDispensableOrNull,
};

struct Slot {
  const char* key = nullptr;  ///< Null for an item of a list or map.
  Kind kind{};
  Need need = kRequired;
  std::span<const Slot> inner;     ///< An object's members, or the one item of a list or map.
  const char* fallback = nullptr;  ///< JSON that loses nothing in place of no value.
  std::string_view choices;        ///< The texts that it may be, each between spaces.
  int64_t least = INT64_MIN;       ///< Of a number, or of a text's length.
};

constexpr Slot NotEmpty(const char* key, Need need = kRequired) {
  return {.key = key, .kind = kText, .need = need, .least = 1};
}

constexpr Slot kInts[] = {{nullptr, kInt}};
constexpr Slot kTexts[] = {{nullptr, kText}};
constexpr Slot kProperties[] = {{nullptr, kText, kDispensable}};

constexpr Slot kField[] = {{"id", kInt},
                           {"name", kText},
                           {"type", kType},
                           {"required", kBoolean, kRequired, {}, "false"},
                           {"doc", kText, kDispensableOrNull}};
constexpr Slot kFields[] = {{nullptr, kObject, kRequired, kField}};
constexpr Slot kStructType[] = {{"fields", kList, kRequired, kFields}};
constexpr Slot kListType[] = {{"element-id", kInt},
                              {"element", kType},
                              {"element-required", kBoolean, kRequired, {}, "false"}};
constexpr Slot kMapType[] = {{"key-id", kInt},
                             {"key", kType},
                             {"value-id", kInt},
                             {"value", kType},
                             {"value-required", kBoolean, kRequired, {}, "false"}};
constexpr Slot kSchema[] = {{"type", kText, kRequired, {}, R"("struct")", " struct "},
                            {"schema-id", kInt, kOptional},
                            {"identifier-field-ids", kList, kOptional, kInts},
                            kStructType[0]};
constexpr Slot kSchemas[] = {{nullptr, kObject, kRequired, kSchema}};

constexpr Slot kSpecField[] = {
    {"name", kText}, NotEmpty("transform"), {"source-id", kInt}, {"field-id", kInt, kOptional}};
constexpr Slot kSpecFields[] = {{nullptr, kObject, kRequired, kSpecField}};
constexpr Slot kSpec[] = {{"spec-id", kInt}, {"fields", kList, kRequired, kSpecFields}};
constexpr Slot kSpecs[] = {{nullptr, kObject, kRequired, kSpec}};

constexpr Slot kSortField[] = {
    NotEmpty("transform"),
    {"source-id", kInt},
    {.key = "direction", .kind = kText, .choices = " asc desc "},
    {.key = "null-order", .kind = kText, .choices = " nulls-first nulls-last "}};
constexpr Slot kSortFields[] = {{nullptr, kObject, kRequired, kSortField}};
constexpr Slot kOrder[] = {{"order-id", kInt}, {"fields", kList, kRequired, kSortFields}};
constexpr Slot kOrders[] = {{nullptr, kObject, kRequired, kOrder}};

constexpr Slot kSnapshot[] = {
    {"snapshot-id", kLong},
    {"parent-snapshot-id", kLong, kOptional},
    {"sequence-number", kLong, kOptional},
    {"timestamp-ms", kLong},
    NotEmpty("manifest-list", kOptional),
    {"summary", kMap, kRequiredFromV2, kProperties, R"({"operation":"overwrite"})"},
    {"schema-id", kInt, kDispensableOrNull},
    {.key = "first-row-id", .kind = kLong, .need = kNullable, .least = 0},
    {.key = "added-rows", .kind = kLong, .need = kNullable, .least = 0},
    {"key-id", kText, kNullable}};
constexpr Slot kSnapshots[] = {{nullptr, kObject, kRequired, kSnapshot}};

constexpr Slot kRef[] = {{"snapshot-id", kLong},
                         {.key = "type", .kind = kText, .choices = " branch tag "},
                         {.key = "min-snapshots-to-keep", .kind = kInt, .need = kNullable},
                         {.key = "max-snapshot-age-ms", .kind = kLong, .need = kNullable},
                         {.key = "max-ref-age-ms", .kind = kLong, .need = kNullable}};
constexpr Slot kRefs[] = {{nullptr, kObject, kRequired, kRef}};

constexpr Slot kLogged[] = {{"snapshot-id", kLong}, {"timestamp-ms", kLong}};
constexpr Slot kSnapshotLog[] = {{nullptr, kObject, kDispensable, kLogged}};
constexpr Slot kEarlier[] = {{"metadata-file", kText}, {"timestamp-ms", kLong}};
constexpr Slot kMetadataLog[] = {{nullptr, kObject, kDispensable, kEarlier}};

constexpr Slot kBlob[] = {{"type", kText},
                          {"snapshot-id", kLong},
                          {"sequence-number", kLong},
                          {"fields", kList, kRequired, kInts},
                          {"properties", kMap, kOptional, kProperties}};
constexpr Slot kBlobs[] = {{nullptr, kObject, kRequired, kBlob}};
constexpr Slot kStatisticsFile[] = {{"snapshot-id", kLong},
                                    {"statistics-path", kText},
                                    {"file-size-in-bytes", kLong},
                                    {"file-footer-size-in-bytes", kLong},
                                    {"blob-metadata", kList, kRequired, kBlobs}};
constexpr Slot kStatistics[] = {{nullptr, kObject, kDispensable, kStatisticsFile}};
constexpr Slot kPartitionStatistics[] = {
    {nullptr, kObject, kDispensable, std::span(kStatisticsFile).first(3)}};

constexpr Slot kKey[] = {{"key-id", kText},
                         {"encrypted-key-metadata", kText},
                         {"encrypted-by-id", kText, kNullable},
                         {"properties", kMap, kOptional, kTexts}};
constexpr Slot kKeys[] = {{nullptr, kObject, kRequired, kKey}};

constexpr Slot kTable[] = {
    {.key = "format-version", .kind = kInt, .least = 1},
    NotEmpty("table-uuid", kRequiredFromV2),
    NotEmpty("location"),
    {"last-sequence-number", kLong, kDispensableOrNull},
    {"last-updated-ms", kLong, kDispensableOrNull},
    {"last-column-id", kInt, kDispensableOrNull},
    {"last-partition-id", kInt, kDispensableOrNull},
    {"next-row-id", kLong, kDispensableOrNull},
    {"schemas", kList, kRequiredFromV2, kSchemas},
    {"current-schema-id", kInt, kNullable},
    {"partition-specs", kList, kRequiredFromV2, kSpecs},
    {"default-spec-id", kInt, kNullable},
    {"sort-orders", kList, kRequiredFromV2, kOrders, R"([{"order-id":0,"fields":[]}])"},
    {"default-sort-order-id", kInt, kDispensableOrNull},
    {"properties", kMap, kOptional, kProperties},
    {"current-snapshot-id", kLong, kNullable},
    {"refs", kMap, kOptional, kRefs},
    {"snapshots", kList, kOptional, kSnapshots},
    {"snapshot-log", kList, kDispensable, kSnapshotLog},
    {"metadata-log", kList, kDispensable, kMetadataLog},
    {"statistics", kList, kDispensable, kStatistics},
    {"partition-statistics", kList, kDispensable, kPartitionStatistics},
    {"encryption-keys", kList, kOptional, kKeys}};

/// Where a value is. Its pointer is spelled only for a blemish.
struct Place {
  const Place* parent = nullptr;
  std::string_view key;
  std::optional<size_t> index;

  std::string Pointer() const {
    if (parent == nullptr) return {};
    return parent->Pointer() + (index ? fmt::format("/{}", *index) : PointerStep(key));
  }
};

bool HasKind(const Json& value, Kind kind) {
  switch (kind) {
    case kInt:
    case kLong:
      if (!value.is_number_integer() || (value.is_number_unsigned() && value > uint64_t{INT64_MAX}))
        return false;
      return kind == kLong || std::in_range<int32_t>(value.get<int64_t>());
    case kText:
      return value.is_string();
    case kBoolean:
      return value.is_boolean();
    case kType:
      return value.is_string() || value.is_object();
    case kList:
      return value.is_array();
    default:
      return value.is_object();
  }
}

/// The same value as that kind, if there is no doubt of it; else null.
Json Coerce(const Json& value, Kind kind) {
  constexpr double kExactBelow = 0x1p53;  // A tool that wrote a larger id so has rounded it.
  Json meant;
  if (kind == kText && (value.is_boolean() || value.is_number())) meant = value.dump();
  if (kind == kBoolean && (value == "true" || value == "false")) meant = value == "true";
  if (kind == kInt || kind == kLong) {
    if (const std::optional<int64_t> number = ParseInt(TextOf(value))) meant = *number;
    const double real = value.is_number_float() ? value.get<double>() : NAN;
    if (std::abs(real) < kExactBelow && real == std::trunc(real))
      meant = static_cast<int64_t>(real);
  }
  return HasKind(meant, kind) ? meant : Json();
}

/// Texts are not shown where they are not wanted, since a property can hold a secret.
std::string Mismatch(const Json& value, Kind kind) {
  constexpr const char* kNames[] = {"a 32-bit integer", "a 64-bit integer", "a string",
                                    "a boolean",        "a type",           "an object",
                                    "a list",           "an object"};
  const bool is_plain = value.is_null() || (value.is_number() && kind != kText);
  return fmt::format("is {}, not {}",
                     is_plain ? value.dump() : fmt::format("a JSON {}", value.type_name()),
                     kNames[kind]);
}

/// The item of a list that the table names as its current one; else its last, or null.
const Json& InForce(const Json& document, const char* list, const char* id, const char* current) {
  const Json& items = Member(document, list);
  if (!items.is_array() || items.empty()) return Member(Json(), list);
  const auto found = std::find_if(items.begin(), items.end(), [&](const Json& item) {
    return Member(item, id) == Member(document, current);
  });
  return found == items.end() ? items.back() : *found;
}

class Walker {
 public:
  explicit Walker(int format_version) : format_version_(format_version) {}

  void VisitMember(const Json& object, const Slot& slot, const Place& parent) {
    const Place place{&parent, slot.key};
    if (const auto found = object.find(slot.key); found != object.end())
      return Visit(*found, slot, place);
    if (IsRequired(slot)) Add(place, "is absent", slot.fallback);
  }

  void Visit(const Json& value, const Slot& slot, const Place& place) {
    if (value.is_null() && (slot.need == kNullable || slot.need == kDispensableOrNull)) return;
    const size_t first = blemishes.size();
    if (!HasKind(value, slot.kind)) {
      VisitMismatch(value, slot, place);
    } else if (slot.kind == kObject) {
      VisitObject(value, slot.inner, place);
    } else if (slot.kind == kList) {
      // From the end, so that removing an item leaves the later edits their places.
      for (size_t i = value.size(); i-- > 0;) Visit(value[i], slot.inner[0], {&place, {}, i});
    } else if (slot.kind == kMap) {
      for (const auto& [key, item] : value.get_ref<const Json::object_t&>())
        Visit(item, slot.inner[0], {&place, key});
    } else if (slot.kind == kType) {
      VisitType(value, place);
    } else if (!IsAllowed(value, slot)) {
      Add(place, fmt::format("cannot be {:.60}", value.dump()), slot.fallback);
    } else if (!slot.choices.empty() ||
               (slot.key != nullptr && slot.key == std::string_view("transform"))) {
      VisitCase(TextOf(value), place);
    }
    if (slot.need >= kDispensable) Dispense(first, place);
  }

  void VisitObject(const Json& object, std::span<const Slot> slots, const Place& place) {
    const bool has_several_sources =
        format_version_ >= 3 && Member(object, "source-ids").is_array();
    for (const Slot& slot : slots) {
      if (!has_several_sources || slot.key != std::string_view("source-id"))
        VisitMember(object, slot, place);
    }
    if (slots.data() == kField) VisitDefaults(object, place);
    if (slots.data() == kSnapshot) VisitSnapshot(object, place);
  }

  /// Format 1 has its schema and its spec twice. Java reads the lists if they are there, and
  /// PyIceberg both. `listed` is the same in the list, or null.
  void VisitOldForm(const Json& document, const Slot& slot, const Json& listed) {
    const size_t first = blemishes.size();
    if (listed.is_null() || document.contains(slot.key)) VisitMember(document, slot, {});
    const Place root;
    if (!listed.is_null()) Dispense(first, {&root, slot.key}, listed.dump());
  }

  /// Without `meant`, it cannot be mended, and is read as absent.
  void Add(const Place& place, std::string problem, const char* meant = nullptr) {
    const std::string pointer = place.Pointer();
    blemishes.push_back({pointer, std::move(problem), MetadataEdit{pointer}, meant != nullptr});
    if (meant != nullptr) blemishes.back().edit.value = meant;
  }

  std::vector<Blemish> blemishes;

 private:
  bool IsRequired(const Slot& slot) const {
    return slot.need == kRequired || (slot.need == kRequiredFromV2 && format_version_ >= 2);
  }

  static bool IsAllowed(const Json& value, const Slot& slot) {
    if (value.is_number()) return value.get<int64_t>() >= slot.least;
    if (value.is_string() && std::ssize(TextOf(value)) < slot.least) return false;
    if (slot.choices.empty()) return true;
    const std::string text = ToLower(TextOf(value));
    return text.find(' ') == std::string::npos &&
           slot.choices.find(' ' + text + ' ') != std::string_view::npos;
  }

  void VisitMismatch(const Json& value, const Slot& slot, const Place& place) {
    const Json meant = Coerce(value, slot.kind);
    const bool is_coerced = !meant.is_null() && IsAllowed(meant, slot);
    const bool says_nothing =
        value.is_null() || (slot.kind >= kList && value.is_structured() && value.empty());
    const char* fallback =
        IsRequired(slot) && (says_nothing || slot.kind < kList) ? slot.fallback : nullptr;
    Add(place, Mismatch(value, slot.kind), is_coerced ? meant.dump().c_str() : fallback);
    blemishes.back().is_mendable |= says_nothing && !IsRequired(slot);
    // An id past 63 bits is read with its sign, as it is in the manifests.
    if (slot.kind == kLong && value.is_number_unsigned())
      blemishes.back().edit.value = std::to_string(value.get<int64_t>());
    // Java takes a null for the absent UUID of a v1 table.
    if (value.is_null() && slot.kind == kText && slot.need == kRequiredFromV2 && !IsRequired(slot))
      blemishes.pop_back();
  }

  /// Replaces the blemishes from `first` on by another value in `place`, or none, if one cannot be
  /// mended.
  void Dispense(size_t first, const Place& place, std::optional<std::string> value = {}) {
    const auto own = std::span(blemishes).subspan(first);
    const auto worst = std::ranges::find(own, false, &Blemish::is_mendable);
    if (worst == own.end()) return;
    Blemish blemish{worst->pointer, worst->problem, MetadataEdit{place.Pointer(), std::move(value)},
                    true};
    blemishes.resize(first);
    blemishes.push_back(std::move(blemish));
  }

  /// Java takes a keyword in any case, and other engines do not. Its parameters keep theirs.
  void VisitCase(std::string_view keyword, const Place& place) {
    const size_t end = std::min(keyword.find('('), keyword.size());
    const std::string lower = ToLower(keyword.substr(0, end)).append(keyword.substr(end));
    if (lower != keyword) Add(place, "is not in lower case", JsonString(lower).c_str());
  }

  void VisitType(const Json& type, const Place& place) {
    const std::string_view name = TextOf(type.is_object() ? Member(type, "type") : type);
    if (type.is_string() && IsPrimitiveTypeName(name)) return VisitCase(name, place);
    if (type.is_object() && name == "struct") return VisitObject(type, kStructType, place);
    if (type.is_object() && name == "list") return VisitObject(type, kListType, place);
    if (type.is_object() && name == "map") return VisitObject(type, kMapType, place);
    Add(place, fmt::format("is no type of Iceberg's: {:.60}", type.dump()));
  }

  void VisitDefaults(const Json& field, const Place& place) {
    const Json& type = Member(field, "type");
    if (Member(field, "required") == true && EqualsIgnoreCase(TextOf(type), "unknown"))
      Add({&place, "required"}, "is true for the type unknown", "false");
    for (const char* key : {"initial-default", "write-default"}) {
      const auto value = field.find(key);
      if (value == field.end() || (type.is_string() && IsValueOf(*value, TextOf(type)))) continue;
      if (!type.is_string() && !value->is_null() && value->is_structured()) continue;
      Add({&place, key}, "is no value of its column's type");
      blemishes.back().is_mendable = value->is_null();
    }
  }

  void VisitSnapshot(const Json& snapshot, const Place& place) {
    if (Member(snapshot, "manifest-list").is_null()) {
      if (!snapshot.contains("manifests")) Add({&place, "manifest-list"}, "is absent");
      VisitMember(snapshot, {"manifests", kList, kOptional, kTexts}, place);
    }
    if (!Member(snapshot, "first-row-id").is_null() && Member(snapshot, "added-rows").is_null())
      Add({&place, "added-rows"}, "is absent, though first-row-id is set");
    const Json& summary = Member(snapshot, "summary");
    if (!summary.is_object()) return;
    const std::string_view operation = TextOf(Member(summary, "operation"));
    const Slot slot{.choices = " append replace overwrite delete "};
    if (operation == ToLower(operation) && IsAllowed(operation, slot)) return;
    // Java too takes an operation that it is not told for the one that promises least.
    const Place in_summary{&place, "summary"};
    const std::string meant = IsAllowed(operation, slot) ? ToLower(operation) : "overwrite";
    Add({&in_summary, "operation"},
        operation.empty() ? "is absent" : fmt::format("cannot be {:.60}", JsonString(operation)),
        JsonString(meant).c_str());
  }

  int format_version_;
};

}  // namespace

std::vector<Blemish> FindBlemishes(const Json& document, int format_version) {
  Walker walker(format_version);
  const Place root;
  walker.VisitObject(document, kTable, root);
  for (const char* list : {"schemas", "partition-specs"}) {
    if (Member(document, list) == Json::array()) walker.Add({&root, list}, "is empty");
  }
  if (format_version == 1) {
    walker.VisitOldForm(document, {"schema", kObject, kRequired, kSchema},
                        InForce(document, "schemas", "schema-id", "current-schema-id"));
    walker.VisitOldForm(
        document, {"partition-spec", kList, kRequired, kSpecFields},
        Member(InForce(document, "partition-specs", "spec-id", "default-spec-id"), "fields"));
  }
  return std::move(walker.blemishes);
}

bool IsWellFormedSchema(const Json& schema) {
  Walker walker(3);
  walker.Visit(schema, kSchemas[0], {});
  return walker.blemishes.empty();
}

bool IsWellFormedSpec(const Json& fields) {
  Walker walker(3);
  walker.Visit(fields, kSpec[1], {});
  return walker.blemishes.empty();
}

}  // namespace caulk::iceberg
