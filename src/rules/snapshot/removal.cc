// An engine removes a file unread where its statistics say that every row matches. No commit
// records its filter, so a loss is never proven. What can be shown is that the file was read:
// then the added files hold values that the entry denied, or some of its rows.

#include "rules/snapshot/removal.h"

#include <fmt/core.h>

#include "base/text.h"
#include "findings/summary_keys.h"
#include "iceberg/value.h"
#include "rules/kinds.h"

namespace caulk::rules {

const FindingInfo kRemovedOnWrongStatistic = {
    .kind = FindingKind::kRemovedOnWrongStatistic,
    .code = "SNP009",
    .name = "removed-on-wrong-statistic",
    .severity = Severity::kWarning,
    .summary = "a delete or overwrite removed a whole file while its statistics were wrong",
    .impact =
        "Rows that did not match the statement may have gone with the file. Only an older snapshot "
        "still has them.",
    .cause =
        "An engine drops a file unread if its statistics say that every row matches. No commit "
        "records its filter, so caulk cannot tell which rows were meant.",
    .remedy =
        "Tag the older snapshot to keep it, read the file's rows there, and insert again those "
        "that were not meant to go."};

namespace {

using findings::Edit;
using findings::EntryField;
using findings::Fault;

/// What the added files' statistics say of the rows that an entry denied. The strongest last.
enum class Sign {
  kNone,
  kStopsAtBound,  ///< They reach the wrong bound and end there, as a filter on it would.
  kCarried,
};

Sign SignOf(const iceberg::Type& type, const Edit& edit, const evidence::AddedFile::Column& added) {
  if (edit.field == EntryField::kNullCount || edit.field == EntryField::kNanCount) {
    const bool was_denied = ParseInt(edit.before.value_or("")) < ParseInt(edit.after.value_or(""));
    const int64_t count = edit.field == EntryField::kNullCount ? added.nulls : added.nans;
    return was_denied && count > 0 ? Sign::kCarried : Sign::kNone;
  }
  const bool is_upper = edit.field == EntryField::kUpperBound;
  if (!is_upper && edit.field != EntryField::kLowerBound) return Sign::kNone;
  const auto decode = [&](const std::optional<std::string>& bytes) {
    return bytes ? iceberg::DecodeValue(type, *bytes) : Scalar();
  };
  const auto beyond = [&](const Scalar& a, const Scalar& b) {
    return is_upper ? Less(b, a) : Less(a, b);
  };
  const Scalar recorded = decode(edit.before);
  const Scalar actual = decode(edit.after);
  const Scalar outer = decode(is_upper ? added.upper : added.lower);
  const Scalar inner = decode(is_upper ? added.lower : added.upper);
  if (!IsPresent(outer) || beyond(recorded, actual) || beyond(inner, actual)) return Sign::kNone;
  if (beyond(outer, recorded)) return Sign::kCarried;
  return outer == recorded ? Sign::kStopsAtBound : Sign::kNone;
}

Sign SignOf(const Removal& removal, const Fault& fault) {
  if (fault.finding.kind == FindingKind::kRecordCountWrong) {
    // A filter takes only a file without rows for a match. This is an update of every row.
    int64_t rows = 0;
    for (const evidence::AddedFile& file : removal.added) rows = WrappingAdd(rows, file.rows);
    const bool is_carried = removal.entry.recorded_rows > 0 && rows >= removal.entry.true_rows;
    return is_carried ? Sign::kCarried : Sign::kNone;
  }
  Sign sign = Sign::kNone;
  for (const Edit& edit : fault.edits) {
    const int index = removal.table.ColumnIndex(edit.field_id);
    for (const evidence::AddedFile& file : removal.added) {
      for (const evidence::AddedFile::Column& column : file.columns) {
        if (index < 0 || column.id != edit.field_id) continue;
        sign = std::max(sign, SignOf(removal.table.columns()[index].type, edit, column));
      }
    }
  }
  return sign;
}

/// The first misleading fault whose denied rows show no sign of having been carried over.
std::pair<const Fault*, Sign> Suspect(const Removal& removal) {
  if (!MayRemoveByStatistics(removal.commit)) return {};
  for (const Fault& fault : removal.entry.faults) {
    if (!CanMislead(fault)) continue;
    if (const Sign sign = SignOf(removal, fault); sign != Sign::kCarried) return {&fault, sign};
  }
  return {};
}

std::string SparkLiteral(std::string_view text) {
  return "'" + ReplaceAll(ReplaceAll(std::string(text), "\\", "\\\\"), "'", "\\'") + "'";
}

}  // namespace

bool MayRemoveByStatistics(const iceberg::Snapshot& commit) {
  const std::string_view operation = commit.Summary("operation");
  return (operation == "delete" || operation == "overwrite") && commit.parent_id &&
         commit.Summary("replace-partitions") != "true" && !findings::IsCaulks(commit);
}

bool CanMislead(const Fault& fault) {
  using enum FindingKind;
  const FindingKind kind = fault.finding.kind;
  return fault.finding.severity == Severity::kError &&
         (kind == kBoundExcludesData || kind == kBoundMalformed || kind == kNullCountWrong ||
          kind == kNanCountWrong || kind == kValueCountWrong || kind == kRecordCountWrong);
}

bool NeedsRows(const Removal& removal) {
  const auto [fault, sign] = Suspect(removal);
  return fault != nullptr && sign == Sign::kNone && !removal.added.empty();
}

void JudgeRemoval(const Removal& removal, findings::TableFaults& faults) {
  const Fault* suspect = Suspect(removal).first;
  const bool needs_rows = NeedsRows(removal);
  if (suspect == nullptr || (needs_rows && removal.shares_rows == true)) return;
  const bool is_unknown = needs_rows && !removal.shares_rows;
  const Finding& wrong = suspect->finding;
  const findings::EntryRecord& entry = removal.entry;
  const int64_t parent = *removal.commit.parent_id;
  findings::TableFault fault = findings::TableFault::Make(
      {.file = entry.key.path, .snapshot_id = parent},
      {kRemovedOnWrongStatistic,
       fmt::format(
           "the {} {} removed this file of {} while its entry was wrong ({}){}",
           removal.commit.Summary("operation"), removal.commit.id, Plural(entry.true_rows, "row"),
           wrong.message,
           is_unknown ? "; its rows were not compared with those that the commit added" : ""),
       wrong.recorded,
       wrong.actual,
       {wrong.field_id, wrong.column},
       is_unknown ? Severity::kNote : Severity::kWarning},
      findings::TableFix::Manual(fmt::format(
          "its rows are still in snapshot {0}. In Spark, keep that with: ALTER TABLE <table> "
          "CREATE "
          "TAG before_{1} AS OF VERSION {0}; and read them with: SELECT * FROM <table> VERSION AS "
          "OF {0} WHERE _file = {2}",
          parent, removal.commit.id, SparkLiteral(entry.key.path))));
  fault.finding.partition = entry.partition;
  fault.finding.origin = {.snapshot_id = entry.key.snapshot_id, .writer = wrong.origin.writer};
  fault.finding.rows_at_stake = std::max<int64_t>(entry.true_rows, 0);
  faults.push_back(std::move(fault));
}

}  // namespace caulk::rules
