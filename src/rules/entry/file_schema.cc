// A file's columns beside the table's current schema.

#include <fmt/core.h>

#include "base/text.h"
#include "rules/entry/entry.h"
#include "rules/entry/statistic_edits.h"

namespace caulk::rules {

const FindingInfo kColumnTypeWrong = {
    .kind = FindingKind::kColumnTypeWrong,
    .code = "COL001",
    .name = "column-type-wrong",
    .severity = Severity::kError,
    .summary = "a file stores a column as a type that cannot be promoted to the table's",
    .impact =
        "Queries of the column fail, or read other values than were written, as with a decimal of "
        "another scale.",
    .cause =
        "A file was imported or written without a cast, or a column's type was changed in a way "
        "that Iceberg forbids.",
    .remedy = "Read the file by itself, cast the column, and replace the file with an engine."};

const FindingInfo kRequiredColumnNull = {
    .kind = FindingKind::kRequiredColumnNull,
    .code = "COL002",
    .name = "required-column-null",
    .severity = Severity::kError,
    .summary = "a required column has nulls in a file, or is not in it",
    .impact = "Scans fail, or IS NULL finds nothing, since engines trust the schema.",
    .cause =
        "A column was added as required or made so over old rows, or a file was imported "
        "unchecked.",
    .remedy = "Make the column optional with an engine, or rewrite the file."};

const FindingInfo kFieldIdsMissing = {
    .kind = FindingKind::kFieldIdsMissing,
    .code = "COL003",
    .name = "field-ids-missing",
    .severity = Severity::kWarning,
    .summary = "a file's column has no field id, and the name mapping gives it none",
    .impact = "Engines differ: they read it by position or by name, show nulls, or fail.",
    .cause =
        "The file was imported without schema.name-mapping.default, or the mapping was not kept "
        "up.",
    .remedy =
        "Set schema.name-mapping.default so that it maps each of the file's names to its column's "
        "id."};

const FindingInfo kFieldIdsForeign = {
    .kind = FindingKind::kFieldIdsForeign,
    .code = "COL004",
    .name = "field-ids-foreign",
    .severity = Severity::kWarning,
    .summary = "a file's field ids look like those of another table",
    .impact = "Columns show each other's values, or nulls.",
    .cause = "A file of another Iceberg table was imported as it was.",
    .remedy = "Read the file by its names, and replace it with an engine."};

const FindingInfo kStatisticOfAbsentColumn = {
    .kind = FindingKind::kStatisticOfAbsentColumn,
    .code = "STA013",
    .name = "statistic-of-absent-column",
    .severity = Severity::kError,
    .summary = "an entry has statistics of values in a column that its file lacks",
    .impact = "Readers see nulls there, yet IS NULL skips the file and a DELETE can drop it whole.",
    .cause =
        "A column was renamed or added after an import, and the name mapping now gives the file's "
        "column to another.",
    .remedy =
        "Record that the column is null. Where the file may hold the values under another name, "
        "mend the name mapping instead."};

namespace {

using evidence::Binding;
using formats::FileColumn;
using formats::StoredKind;
using iceberg::Column;

std::string Show(const FileColumn& stored) {
  constexpr const char* kNames[] = {"a struct",  "a list", "a map",   "boolean", "an integer",
                                    "float",     "double", "decimal", "date",    "time",
                                    "timestamp", "string", "binary",  "uuid",    "another type"};
  if (stored.kind == StoredKind::kInteger) return stored.width > 4 ? "long" : "int";
  if (stored.kind == StoredKind::kBinary && stored.width > 0)
    return fmt::format("fixed[{}]", stored.width);
  if (stored.kind != StoredKind::kDecimal) return kNames[static_cast<int>(stored.kind)];
  return stored.width > 0 ? fmt::format("decimal({}, {})", stored.width, stored.scale)
                          : fmt::format("a decimal of scale {}", stored.scale);
}

bool ComesFromPartition(const EntrySubject& subject, const Column& column) {
  return subject.spec != nullptr &&
         std::ranges::any_of(subject.spec->fields, [&](const iceberg::BoundPartitionField& field) {
           return field.source_id == column.id &&
                  field.bound.kind() == iceberg::Transform::Kind::kIdentity;
         });
}

/// Its statistics may be right for what was meant, so they are no fault of their own.
void AddMistyped(const Column& column, const FileColumn& stored, Faults& faults) {
  const std::string wanted = ToString(column.type);
  faults.Add(
      {.kind = kColumnTypeWrong,
       .message = fmt::format("the table has it as {}, and the file as {}{}", wanted, Show(stored),
                              stored.repeated && !column.repeated ? " in a list or map" : ""),
       .recorded = wanted,
       .actual = Show(stored),
       .column = column,
       .supersedes = {FindingKind::kBoundMalformed, FindingKind::kBoundExcludesData,
                      FindingKind::kBoundLoose, FindingKind::kNanCountWrong,
                      FindingKind::kStatisticUndecided}},
      Fix::Manual(""));
}

/// The column that a file's column is by its name, if nothing in the file has that column's id.
const Column* UnservedNamesake(const EntrySubject& subject, const Binding& layout, int index) {
  std::string name = layout.schema->columns[index].name;
  while ((index = layout.schema->columns[index].parent) >= 0)
    name.insert(0, layout.schema->columns[index].name + '.');
  const std::span<const Column> columns = subject.table.current_columns();
  const auto found = std::ranges::find(columns, name, &Column::name);
  const bool is_unserved =
      found != columns.end() && layout.sources[found - columns.begin()].index < 0;
  return is_unserved && !ComesFromPartition(subject, *found) ? &*found : nullptr;
}

bool HasExpiredSchemas(const iceberg::TableMetadata& table) {
  return std::ranges::max_element(table.schemas, {}, &iceberg::Schema::id)->id >=
             std::ssize(table.schemas) ||
         !table.stated.has_schema_list;
}

void JudgeUnbound(const EntrySubject& subject, const Binding& layout, Faults& faults) {
  for (const int index : layout.unbound) {
    const FileColumn& stored = layout.schema->columns[index];
    const Column* column = UnservedNamesake(subject, layout, index);
    if (column == nullptr) continue;
    // The element of a list may be known by its place. A lower id that the table once gave out is
    // that of a dropped column, whose schema has expired.
    if (stored.field_id
            ? *stored.field_id < column->id && HasExpiredSchemas(subject.table.metadata())
            : stored.repeated)
      continue;
    const std::string message =
        stored.field_id
            ? fmt::format("the file gives it the id {}, not {}", *stored.field_id, column->id)
        : layout.has_own_ids ? "the file has ids for other columns, and none for it"
                             : "the file has no field ids, and the name mapping lacks it";
    faults.Add({.kind = stored.field_id ? kFieldIdsForeign : kFieldIdsMissing,
                .message = message,
                .column = *column},
               Fix::Manual(""));
  }
}

bool MayBeMisread(const EntrySubject& subject, const Binding& layout) {
  return !layout.has_own_ids || !layout.unbound.empty() ||
         subject.file.size_bytes != subject.seen.info.size_bytes ||
         std::ranges::any_of(layout.sources, &evidence::Source::is_misnamed);
}

void JudgeStatisticsOfAbsent(const EntrySubject& subject, size_t index, bool may_be_misread,
                             Faults& faults) {
  const Column& column = subject.table.columns()[index];
  const ColumnFacts& facts = subject.columns[index];
  const int64_t rows = subject.seen.TrueRows().value_or(subject.file.record_count);
  const bool claims_values =
      facts.lower != nullptr || facts.upper != nullptr ||
      (facts.nulls != nullptr && *facts.nulls < (facts.values != nullptr ? *facts.values : rows));
  if (!claims_values || column.type.is_nested()) return;
  const iceberg::ContentFile& file = subject.file;
  findings::Edits edits = {
      ChangeStatistic(subject, EntryField::kValueCount, column.id, rows),
      ChangeStatistic(subject, EntryField::kNullCount, column.id, rows),
      ChangeStatistic(subject, EntryField::kLowerBound, column.id, std::nullopt),
      ChangeStatistic(subject, EntryField::kUpperBound, column.id, std::nullopt)};
  if (facts.nans != nullptr)
    edits.push_back(ChangeStatistic(subject, EntryField::kNanCount, column.id, 0));
  // A null map that is begun for one column would say "no nulls" of the others.
  if (!file.null_counts.present) edits.erase(edits.begin(), edits.begin() + 2);
  faults.Add({.kind = kStatisticOfAbsentColumn,
              .message = "recorded with values, but readers find no such column in the file",
              .column = column,
              .supersedes = {FindingKind::kBoundMalformed, FindingKind::kNullCountWrong,
                             FindingKind::kNanCountWrong}},
             may_be_misread
                 ? Fix::Unsafe(std::move(edits), Effect::kPrune, rows,
                               "the entry may be right, and the file misread or replaced: "
                               "look at its columns and the name mapping first")
                 : Fix::Safe(std::move(edits), Effect::kPrune));
}

void JudgeAbsent(const EntrySubject& subject, const Binding& layout, size_t index,
                 bool may_be_misread, Faults& faults) {
  const iceberg::TableModel& table = subject.table;
  const Column& column = table.columns()[index];
  if (column.has_default || ComesFromPartition(subject, column)) return;
  const int parent = column.parent_id ? table.ColumnIndex(*column.parent_id) : -1;
  const bool has_parent = parent < 0 || layout.sources[parent].index >= 0;
  if (parent >= 0 && (layout.sources[parent].is_mistyped || table.columns()[parent].has_default))
    return;
  const bool is_in_struct =
      parent < 0 || table.columns()[parent].type.id == iceberg::TypeId::kStruct;
  if (column.required && has_parent && is_in_struct) {
    faults.Add({.kind = kRequiredColumnNull,
                .message = "it is required and has no default, and the file lacks it",
                .column = column},
               Fix::Manual(""));
  } else if (!subject.columns.empty() && !column.required && !column.repeated &&
             faults.Find(FindingKind::kFieldIdsMissing, column.id) == nullptr) {
    JudgeStatisticsOfAbsent(subject, index, may_be_misread, faults);
  }
}

void JudgeColumns(const EntrySubject& subject, const Binding& layout, Faults& faults) {
  const bool is_data = subject.file.content == iceberg::Content::kData;
  if (is_data) JudgeUnbound(subject, layout, faults);
  const bool may_be_misread = MayBeMisread(subject, layout);
  const std::span<const Column> columns = subject.table.current_columns();
  for (size_t i = 0; i < columns.size(); ++i) {
    const evidence::Source& source = layout.sources[i];
    if (!is_data && std::ranges::count(subject.file.equality_ids.items, columns[i].id) == 0)
      continue;
    if (source.index < 0) {
      if (is_data) JudgeAbsent(subject, layout, i, may_be_misread, faults);
      continue;
    }
    const FileColumn& stored = layout.schema->columns[source.index];
    if (source.is_mistyped) AddMistyped(columns[i], stored, faults);
    if (!source.is_misnamed || !layout.has_own_ids) continue;
    faults.Add({.kind = kFieldIdsForeign,
                .message = fmt::format("its id {} is that of the file's column {}", columns[i].id,
                                       stored.name),
                .column = columns[i]},
               Fix::Manual(""));
  }
}

void JudgeNulls(const EntrySubject& subject, Faults& faults) {
  for (const int index : subject.table.never_null()) {
    const int stored = subject.seen.binding->sources[index].index;
    const int64_t nulls =
        stored < 0 ? 0 : subject.seen.contents->columns[stored].null_count.value_or(0);
    const Column& column = subject.table.columns()[index];
    if (nulls <= 0 || ComesFromPartition(subject, column)) continue;
    faults.Add(
        {.kind = kRequiredColumnNull,
         .message = fmt::format("it is required, and the file has {}", Plural(nulls, "null")),
         .column = column},
        Fix::Manual(""));
  }
}

}  // namespace

void JudgeFileSchema(const EntrySubject& subject, Faults& faults) {
  const Binding* layout = subject.seen.layout;
  if (layout == nullptr || layout->for_position_deletes) return;
  if (!layout->identified) {
    return faults.Add({kFieldIdsMissing,
                       "it has no field ids and no name mapping gives it any, so its "
                       "columns were not compared"},
                      Fix::Manual(""));
  }
  if (!layout->is_plain) JudgeColumns(subject, *layout, faults);
  if (subject.seen.binding != nullptr && subject.file.content == iceberg::Content::kData)
    JudgeNulls(subject, faults);
}

}  // namespace caulk::rules
