// Backfill. Adding a statistic can do harm, since for a metadata-only delete Java reads a null map
// that lacks a column as "no nulls", and a missing NaN count as "no NaNs". So bounds are added only
// beside those counts, and a null map is begun only if it will cover every column with bounds.

#include <fmt/format.h>

#include "rules/entry/entry.h"
#include "rules/entry/statistic_edits.h"

namespace caulk::rules {

const FindingInfo kStatisticAbsent = {
    .kind = FindingKind::kStatisticAbsent,
    .code = "STA011",
    .name = "statistic-absent",
    .severity = Severity::kNote,
    .summary = "the file proves statistics that its entry lacks",
    .impact = "No read is harmed. Engines cannot skip the file on those columns.",
    .cause =
        "The writer recorded none, or the metrics mode was narrower then. Reported only with "
        "--backfill.",
    .remedy = "With --backfill, add them, within the table's metrics modes."};

namespace {

using Level = iceberg::MetricsMode::Level;

bool CanCount(const iceberg::Column& column, const ColumnFacts& facts) {
  return facts.proven != nullptr && !column.repeated && column.mode.level != Level::kNone;
}

bool MayAddNullCounts(const EntrySubject& subject, std::span<const ColumnFacts> columns) {
  if (subject.file.null_counts.present) return true;
  for (size_t i = 0; i < columns.size(); ++i) {
    const ColumnFacts& facts = columns[i];
    const bool has_bounds = facts.lower != nullptr || facts.upper != nullptr;
    if (has_bounds && !(CanCount(subject.table.columns()[i], facts) && facts.proven->null_count))
      return false;
  }
  return true;
}

void JudgeColumn(const EntrySubject& subject, const iceberg::Column& column,
                 const ColumnFacts& facts, bool may_add_nulls, Faults& faults) {
  if (facts.proven == nullptr || column.mode.level == Level::kNone) return;
  findings::Edits edits;
  std::vector<std::string_view> names;
  const auto add = [&](std::string_view name, EntryField field, const int64_t* recorded,
                       std::optional<int64_t> actual) {
    if (recorded != nullptr || !actual) return recorded != nullptr;
    edits.push_back(ChangeStatistic(subject, field, column.id, *actual));
    names.push_back(name);
    return true;
  };
  add("size", EntryField::kColumnSize, facts.size_bytes, facts.proven->size_bytes);
  if (CanCount(column, facts)) {
    add("value count", EntryField::kValueCount, facts.values, subject.seen.contents->row_count);
    const bool has_nulls = add("null count", EntryField::kNullCount, facts.nulls,
                               may_add_nulls ? facts.proven->null_count : std::nullopt);
    const bool has_nans = !column.type.is_floating() || add("NaN count", EntryField::kNanCount,
                                                            facts.nans, facts.proven->nan_count);
    for (const Side side : {Side::kLower, Side::kUpper}) {
      const bool is_lower = side == Side::kLower;
      if ((is_lower ? facts.lower : facts.upper) != nullptr || !has_nulls || !has_nans) continue;
      std::optional<std::string> bound = NewBound(column, facts.proven, side);
      if (!bound) continue;
      edits.push_back(ChangeStatistic(subject,
                                      is_lower ? EntryField::kLowerBound : EntryField::kUpperBound,
                                      column.id, std::move(bound)));
      names.emplace_back(is_lower ? "lower bound" : "upper bound");
    }
  }
  if (edits.empty()) return;
  faults.Add({.kind = kStatisticAbsent,
              .message = fmt::format("not recorded: {}", fmt::join(names, ", ")),
              .column = column},
             CorrectColumn(subject, column, std::move(edits), /*were_wrong=*/false));
}

}  // namespace

void JudgeAbsentStatistics(const EntrySubject& subject, Faults& faults) {
  if (!subject.backfill) return;
  const std::span<const ColumnFacts> columns = subject.columns;
  // Java strips a position delete's statistics on purpose.
  if (subject.file.content == iceberg::Content::kPositionDeletes) return;
  const bool may_add_nulls = MayAddNullCounts(subject, columns);
  for (size_t i = 0; i < columns.size(); ++i) {
    JudgeColumn(subject, subject.table.columns()[i], columns[i], may_add_nulls, faults);
  }
}

}  // namespace caulk::rules
