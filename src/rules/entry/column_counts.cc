// Column counts and sizes.

#include <fmt/core.h>

#include "base/text.h"
#include "rules/entry/entry.h"
#include "rules/entry/statistic_edits.h"

namespace caulk::rules {

const FindingInfo kValueCountWrong = {
    .kind = FindingKind::kValueCountWrong,
    .code = "STA003",
    .name = "value-count-wrong",
    .severity = Severity::kError,
    .summary = "a column's value count is not the file's row count",
    .impact = "COUNT(column) is wrong, and filters can skip the file.",
    .cause =
        "A writer's bug, or statistics stored under the wrong field ids. Stock Java miscounts "
        "columns below an optional struct: that is a warning in ORC, and a note in Parquet.",
    .remedy = "Record the true count."};

const FindingInfo kNullCountWrong = {
    .kind = FindingKind::kNullCountWrong,
    .code = "STA004",
    .name = "null-count-wrong",
    .severity = Severity::kError,
    .summary = "a column's null count is wrong",
    .impact = "IS NULL and IS NOT NULL miss rows, and equality deletes can pass the file by.",
    .cause =
        "An import skipped row groups that have no null count, or Java left out rows whose "
        "enclosing struct is null. For ORC the latter is a warning: correct counts mend planning, "
        "but Spark's ORC reader may still miss those rows.",
    .remedy = "Record the true count."};

const FindingInfo kNanCountWrong = {
    .kind = FindingKind::kNanCountWrong,
    .code = "STA005",
    .name = "nan-count-wrong",
    .severity = Severity::kError,
    .summary = "a column's NaN count is wrong",
    .impact =
        "Filters miss rows, MIN and MAX are wrong, and a DELETE can drop rows that do not match.",
    .cause = "A writer's bug, or statistics stored under the wrong field ids.",
    .remedy = "Record the true count. Most footers lack it, so this may need --depth data."};

const FindingInfo kColumnSizeStale = {
    .kind = FindingKind::kColumnSizeStale,
    .code = "STA010",
    .name = "column-size-stale",
    .severity = Severity::kNote,
    .summary = "a column's recorded size differs from the file's",
    .impact = "No read is harmed. Size estimates are off.",
    .cause = "The file was rewritten, or its writer measures columns in another way.",
    .remedy = "With --backfill, record the true size."};

const FindingInfo kStatisticUndecided = {
    .kind = FindingKind::kStatisticUndecided,
    .code = "STA012",
    .name = "statistic-undecided",
    .severity = Severity::kNote,
    .summary = "the evidence can neither confirm nor refute a statistic",
    .impact = "None is known.",
    .cause =
        "The footer's minimum or maximum may be shortened, the file's columns cannot be matched to "
        "the table's, or the file contradicts itself.",
    .remedy = "--depth data settles bounds and counts."};

namespace {

using iceberg::Column;

/// The judge of one column's counts.
struct Counts {
  const EntrySubject& subject;
  const Column& column;
  const ColumnFacts& facts;
  Faults& faults;
  std::optional<int64_t> rows = facts.proven ? subject.seen.contents->row_count : std::nullopt;
  std::optional<int64_t> true_nulls = facts.proven ? facts.proven->null_count : std::nullopt;

  findings::Claim Claim(const FindingInfo& kind, std::string_view noun, int64_t recorded,
                        int64_t actual) const {
    return {kind,
            fmt::format("recorded with {}, but the file has {}", Plural(recorded, noun),
                        WithCommas(actual)),
            std::to_string(recorded), std::to_string(actual), column};
  }

  void Mismatch(const FindingInfo& kind, EntryField field, std::string_view noun, int64_t recorded,
                int64_t actual) const {
    faults.Add(Claim(kind, noun, recorded, actual),
               CorrectColumn(subject, column, {ChangeStatistic(subject, field, column.id, actual)},
                             /*were_wrong=*/true));
  }

  void Impossible(const FindingInfo& kind, std::string_view noun, int64_t recorded) const {
    faults.Add({kind,
                fmt::format("recorded with {}, which the column's other counts and values rule out",
                            Plural(recorded, noun)),
                std::to_string(recorded), std::nullopt, column},
               Fix::Manual("--depth data finds the true count, and can then repair it"));
  }

  bool HoldsRealValues() const {
    return facts.proven != nullptr &&
           (IsPresent(facts.proven->min.inner) || IsPresent(facts.proven->max.inner));
  }

  /// The most rows that can be null or NaN.
  std::optional<Int128> Capacity() const {
    if (rows) return Int128{*rows} - (HoldsRealValues() ? 1 : 0);
    return facts.values != nullptr && *facts.values >= 0 ? std::optional<Int128>(*facts.values)
                                                         : std::nullopt;
  }

  /// Stock Java leaves the rows of a null struct out of both counts, in ORC and for floats.
  bool JudgeNullParents() const {
    const bool is_orc = subject.seen.format == formats::FileFormat::kOrc;
    if (column.depth == 0 || !(is_orc || column.type.is_floating()) || !rows || !true_nulls ||
        facts.values == nullptr || facts.nulls == nullptr || *facts.values >= *rows ||
        Int128{*facts.values} - *facts.nulls != Int128{*rows} - *true_nulls) {
      return false;
    }
    findings::Claim claim = Claim(kNullCountWrong, "null", *facts.nulls, *true_nulls);
    claim.message += ": Iceberg Java leaves out rows whose enclosing struct is null";
    claim.severity = is_orc              ? Severity::kWarning
                     : *facts.nulls == 0 ? Severity::kError
                                         : Severity::kNote;
    faults.Add(
        std::move(claim),
        CorrectColumn(subject, column,
                      {ChangeStatistic(subject, EntryField::kNullCount, column.id, *true_nulls),
                       ChangeStatistic(subject, EntryField::kValueCount, column.id, *rows)},
                      /*were_wrong=*/*facts.nulls == 0));
    return true;
  }

  void JudgeValuesAndNulls() const {
    if (JudgeNullParents()) return;
    if (facts.values != nullptr && rows && *facts.values != *rows) {
      Mismatch(kValueCountWrong, EntryField::kValueCount, "value", *facts.values, *rows);
    }
    if (facts.nulls == nullptr || true_nulls == *facts.nulls) return;
    if (true_nulls) {
      Mismatch(kNullCountWrong, EntryField::kNullCount, "null", *facts.nulls, *true_nulls);
    } else if (*facts.nulls < 0 || *facts.nulls > Capacity().value_or(INT64_MAX)) {
      Impossible(kNullCountWrong, "null", *facts.nulls);
    }
  }

  void JudgeNans() const {
    if (facts.nans == nullptr) return;
    std::optional<int64_t> actual = facts.proven ? facts.proven->nan_count : std::nullopt;
    if (!column.type.is_floating() || (rows && rows == true_nulls)) actual = 0;
    if (actual == *facts.nans) return;
    const int64_t nulls = true_nulls.value_or(facts.nulls != nullptr && !rows ? *facts.nulls : 0);
    if (actual) {
      Mismatch(kNanCountWrong, EntryField::kNanCount, "NaN", *facts.nans, *actual);
    } else if (*facts.nans < 0 ||
               (*facts.nans > 0 && Int128{*facts.nans} + nulls > Capacity().value_or(INT64_MAX))) {
      Impossible(kNanCountWrong, "NaN", *facts.nans);
    }
  }
};

/// The usual case, quickly. False only means that the counts need judging.
bool ArePlainlyRight(const ColumnFacts& facts, std::optional<int64_t> rows) {
  return facts.proven != nullptr && facts.values != nullptr && facts.nulls != nullptr &&
         facts.nans == nullptr && rows == *facts.values && facts.proven->null_count == *facts.nulls;
}

void JudgeSize(const EntrySubject& subject, const Column& column, int64_t recorded, int64_t actual,
               Faults& faults) {
  faults.Add(
      {kColumnSizeStale,
       fmt::format("recorded as {}, stored as {}", Plural(recorded, "byte"), WithCommas(actual)),
       std::to_string(recorded), std::to_string(actual), column},
      CorrectColumn(subject, column,
                    {ChangeStatistic(subject, EntryField::kColumnSize, column.id, actual)},
                    /*were_wrong=*/false));
}

}  // namespace

void JudgeColumnCounts(const EntrySubject& subject, Faults& faults) {
  const formats::FileEvidence* read = subject.seen.contents;
  const std::optional<int64_t> rows = read != nullptr ? read->row_count : std::nullopt;
  const Column* next_column = subject.table.columns().data();
  for (const ColumnFacts& facts : subject.columns) {
    const Column& column = *next_column++;
    if (facts.size_bytes != nullptr && facts.proven != nullptr &&
        facts.proven->size_bytes.value_or(*facts.size_bytes) != *facts.size_bytes) {
      JudgeSize(subject, column, *facts.size_bytes, *facts.proven->size_bytes, faults);
    }
    if (ArePlainlyRight(facts, rows)) continue;
    if (column.repeated || column.type.is_nested() || column.type.id == iceberg::TypeId::kOpaque)
      continue;
    const Counts counts{subject, column, facts, faults};
    counts.JudgeValuesAndNulls();
    counts.JudgeNans();
  }
}

}  // namespace caulk::rules
