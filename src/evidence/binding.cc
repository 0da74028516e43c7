#include "evidence/binding.h"

#include <algorithm>

#include "iceberg/value.h"

namespace caulk::evidence {
namespace {

using formats::FileColumn;
using formats::StoredKind;
using iceberg::NameMapping;
using iceberg::TypeId;

constexpr size_t kRecentBindings = 16;

Source Match(int index, const FileColumn& stored, const iceberg::Type& type) {
  const auto fits_if = [&](bool fits) { return Source{index, fits, fits ? 1 : 0}; };
  const auto time_of = [&](TypeId id) {
    const bool scalable = type.id == id && stored.scale <= type.scale;
    return Source{index, type.id == id,
                  scalable ? iceberg::PowerOfTen(type.scale - stored.scale) : 0};
  };
  switch (stored.kind) {
    case StoredKind::kBoolean:
      return fits_if(type.id == TypeId::kBoolean);
    case StoredKind::kInteger:
      return fits_if(type.id == TypeId::kInt || type.id == TypeId::kLong);
    case StoredKind::kFloat:
      return fits_if(type.is_floating());
    case StoredKind::kDouble:
      return fits_if(type.id == TypeId::kDouble);
    case StoredKind::kDecimal:
      return fits_if(type.id == TypeId::kDecimal && type.scale == stored.scale);
    case StoredKind::kDate:
      if (type.id == TypeId::kTimestamp) return {index, true, iceberg::TicksPerDay(type)};
      return fits_if(type.id == TypeId::kDate);
    case StoredKind::kTime:
      return time_of(TypeId::kTime);
    case StoredKind::kTimestamp:
      return time_of(TypeId::kTimestamp);
    case StoredKind::kString:
      return fits_if(type.id == TypeId::kString || type.id == TypeId::kBinary);
    case StoredKind::kBinary:
    case StoredKind::kUuid:
      return fits_if(type.id == TypeId::kString || type.id == TypeId::kBinary ||
                     type.id == TypeId::kFixed || type.id == TypeId::kUuid);
    default:
      return fits_if(false);
  }
}

bool IsMistyped(const FileColumn& stored, const iceberg::Field& wanted, bool fits,
                int format_version) {
  const iceberg::Type& type = wanted.type;
  if (stored.kind == StoredKind::kOther || type.id == TypeId::kOpaque) return false;
  if (stored.repeated != wanted.repeated) return true;
  switch (type.id) {
    case TypeId::kStruct:
      return stored.kind != StoredKind::kStruct;
    case TypeId::kList:
      return stored.kind != StoredKind::kList;
    case TypeId::kMap:  // Old writers leave a map's list of pairs unmarked.
      return stored.kind != StoredKind::kMap && stored.kind != StoredKind::kList;
    case TypeId::kInt:
      return !fits || stored.width > 4;
    case TypeId::kDecimal:
      return !fits || stored.width > type.width;
    case TypeId::kFixed:
      return !fits || (stored.width != 0 && stored.width != type.width);
    case TypeId::kUuid:
      return !fits || (stored.width != 0 && stored.width != 16);
    default:
      return !fits ||
             (stored.kind == StoredKind::kDate && type.id != TypeId::kDate && format_version < 3);
  }
}

/// The file's own ids if it has any, else those of the mapping.
std::vector<std::optional<int32_t>> FieldIds(const std::vector<FileColumn>& columns,
                                             const NameMapping* mapping) {
  const bool has_ids =
      std::ranges::any_of(columns, [](const FileColumn& c) { return c.field_id.has_value(); });
  std::vector<std::optional<int32_t>> ids;
  std::vector<const NameMapping*> mapped;
  for (const FileColumn& column : columns) {
    const NameMapping* parent = column.parent < 0 ? mapping : mapped[column.parent];
    mapped.push_back(parent == nullptr || has_ids ? nullptr : parent->Child(column.name));
    ids.push_back(mapped.back() != nullptr ? mapped.back()->field_id : column.field_id);
  }
  return ids;
}

/// As in a file that was imported with the field ids of another table.
bool IsMisnamed(const iceberg::TableModel& table, const iceberg::Column& column,
                const FileColumn& stored) {
  if (stored.parent >= 0 || stored.name == column.name) return false;
  bool names_another = false;
  for (const iceberg::Schema& schema : table.metadata().schemas) {
    const auto named = std::ranges::find(schema.fields, stored.name, &iceberg::Field::name);
    if (named == schema.fields.end()) continue;
    if (named->id == column.id) return false;
    names_another = true;
  }
  return names_another;
}

Binding MakeBinding(const iceberg::TableModel& table,
                    const std::shared_ptr<const formats::FileSchema>& schema,
                    bool position_deletes) {
  static const NameMapping kDeleteNames{
      .children = {{iceberg::kDeletePathId, {"file_path"}}, {iceberg::kDeletePositionId, {"pos"}}}};
  Binding binding{schema, position_deletes, false, std::vector<Source>(table.columns().size())};
  const auto ids =
      FieldIds(schema->columns, position_deletes ? &kDeleteNames : table.name_mapping());
  for (int i = 0; i < std::ssize(ids); ++i) {
    binding.identified |= ids[i].has_value();
    const int column = ids[i] ? table.ColumnIndex(*ids[i]) : -1;
    const FileColumn& stored = schema->columns[i];
    binding.has_own_ids |= stored.field_id.has_value();
    const bool parent_is_bound =
        stored.parent < 0 || (ids[stored.parent] && table.ColumnIndex(*ids[stored.parent]) >= 0);
    if (column < 0 && parent_is_bound) binding.unbound.push_back(i);
    if (column < 0) continue;
    const iceberg::Column& wanted = table.columns()[column];
    const bool clear =
        binding.sources[column].index < 0 && wanted.repeated == schema->columns[i].repeated;
    const Source matched = Match(i, stored, wanted.type);
    Source& source = binding.sources[column] = clear ? matched : Source{i};
    source.is_misnamed = !position_deletes && IsMisnamed(table, wanted, stored);
    source.is_mistyped = IsMistyped(stored, wanted, matched.fits, table.metadata().format_version);
  }
  binding.is_plain =
      binding.unbound.empty() &&
      std::ranges::all_of(std::span(binding.sources).first(table.current_columns().size()),
                          [](const Source& source) {
                            return source.index >= 0 && !source.is_misnamed && !source.is_mistyped;
                          });
  return binding;
}

}  // namespace

std::shared_ptr<const Binding> Binder::Bind(
    const std::shared_ptr<const formats::FileSchema>& schema, bool position_deletes) {
  for (const auto& binding : recent_) {
    if (binding->schema == schema && binding->for_position_deletes == position_deletes)
      return binding;
  }
  if (recent_.size() == kRecentBindings) recent_.pop_back();
  return *recent_.insert(recent_.begin(), std::make_shared<const Binding>(
                                              MakeBinding(table_, schema, position_deletes)));
}

}  // namespace caulk::evidence
