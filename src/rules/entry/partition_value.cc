// Partition values. Where a transform keeps order, a column's extremes bracket the partitions of
// its rows; where it does not, exact extremes are still two real rows. Without the file, the
// entry's own bounds stand in, which shows a fault but not which of the two is at fault.

#include <fmt/format.h>

#include "iceberg/value.h"
#include "rules/entry/entry.h"

namespace caulk::rules {

const FindingInfo kPartitionValueWrong = {
    .kind = FindingKind::kPartitionValueWrong,
    .code = "DAT005",
    .name = "partition-value-wrong",
    .severity = Severity::kError,
    .summary = "a file holds rows of another partition than its entry's",
    .impact = "Filters on the partition's source column miss rows.",
    .cause =
        "A writer computed a transform wrongly, such as month as the month of the year or null as "
        "zero, or an "
        "import took the value from a folder's name.",
    .remedy =
        "If the whole file belongs to one partition, move it there with its deletes. Otherwise "
        "rewrite the file with an engine."};

const FindingInfo kPartitionRounded = {
    .kind = FindingKind::kPartitionRounded,
    .code = "DAT008",
    .name = "partition-rounded",
    .severity = Severity::kWarning,
    .summary = "rows from before 1970 are filed under the next year, month, day or hour",
    .impact = "Java allows for it. Other engines can miss those rows under a filter.",
    .cause = "The writer rounded towards zero, as Iceberg Java did before 0.11.",
    .remedy = "Rewrite the file with an engine."};

namespace {

using evidence::RowPartitions;
using formats::ColumnEvidence;
using iceberg::SameValue;
using iceberg::Transform;

struct Rows {
  const ColumnEvidence& column;
  std::optional<int64_t> count;
};

ColumnEvidence FromEntry(const iceberg::Type& type, const ColumnFacts& facts) {
  ColumnEvidence claimed;
  if (facts.nulls != nullptr) claimed.null_count = *facts.nulls;
  if (facts.lower == nullptr || facts.upper == nullptr) return claimed;
  const Scalar lower = iceberg::DecodeValue(type, *facts.lower);
  const Scalar upper = iceberg::DecodeValue(type, *facts.upper);
  if (Less(lower, upper) || lower == upper) {
    claimed.min = {lower, upper};
    claimed.max = {upper, lower};
  }
  return claimed;
}

/// The partition of some row that is not in the recorded one.
std::optional<Scalar> FindStray(const Transform& transform, const Rows& rows,
                                const Scalar& recorded) {
  if (IsPresent(recorded) && rows.column.null_count > 0) return Scalar();
  for (const formats::Extreme* extreme : {&rows.column.min, &rows.column.max}) {
    const std::optional<Scalar> result =
        IsPresent(extreme->inner) ? transform.Apply(extreme->inner) : std::nullopt;
    if (!result || IsOldRounding(transform, *result, recorded)) continue;
    if (!IsPresent(recorded)) return result;
    const bool stray = !transform.PreservesOrder()
                           ? extreme->exact() && !SameValue(*result, recorded)
                       : extreme == &rows.column.min ? Less(*result, recorded)
                                                     : Less(recorded, *result);
    if (stray) return result;
  }
  return std::nullopt;
}

/// What writers that have no null for a partition put in its place.
bool MayStandForNull(const Scalar& value) {
  const auto* text = std::get_if<std::string_view>(&value);
  if (text == nullptr) return value == Scalar(Int128{0}) || value == Scalar(0.0);
  return text->empty() || *text == "null" || *text == "NULL" ||
         *text == "__HIVE_DEFAULT_PARTITION__";
}

/// The partition that every row is in, if that is proven.
std::optional<Scalar> FindCommon(const Transform& transform, const Rows& rows,
                                 const Scalar& recorded) {
  const ColumnEvidence& column = rows.column;
  if (column.null_count && column.null_count == rows.count) {
    // Some writers leave an identity column null, since readers take it from the partition.
    const bool may_be_blank =
        transform.kind() == Transform::Kind::kIdentity && !MayStandForNull(recorded);
    return may_be_blank ? std::nullopt : std::optional(Scalar());
  }
  if (column.null_count != 0 || (transform.source_type().is_floating() && column.nan_count != 0))
    return std::nullopt;
  if (!IsPresent(column.min.outer) ||
      (!transform.PreservesOrder() && column.min.outer != column.max.outer))
    return std::nullopt;
  const std::optional<Scalar> lowest = transform.Apply(column.min.outer);
  if (lowest != transform.Apply(column.max.outer)) return std::nullopt;
  return lowest && iceberg::EncodeValue(transform.ResultType(), *lowest) ? lowest : std::nullopt;
}

struct FieldVerdict {
  std::optional<Scalar> stray;
  std::optional<Scalar> common;
  bool from_entry = false;
};

FieldVerdict JudgeField(const EntrySubject& subject, const iceberg::BoundPartitionField& field,
                        const ColumnFacts& facts, const RowPartitions* scanned,
                        const Scalar& recorded) {
  const Transform& transform = field.bound;
  if (scanned != nullptr && scanned->first) {
    const bool first_strays = !SameValue(*scanned->first, recorded);
    return {first_strays ? scanned->first : scanned->other,
            scanned->other ? std::nullopt : scanned->first};
  }
  const ColumnEvidence* proven = facts.proven;
  if (proven != nullptr &&
      (IsPresent(proven->min.inner) || IsPresent(proven->max.inner) || proven->null_count > 0)) {
    const Rows rows{*proven, subject.seen.contents->row_count};
    const std::optional<Scalar> stray = FindStray(transform, rows, recorded);
    return {stray, stray ? FindCommon(transform, rows, recorded) : std::nullopt};
  }
  // Readers take a column that the file lacks from the partition, so the two cannot disagree.
  if (subject.seen.binding != nullptr && subject.seen.binding->identified &&
      subject.seen.binding->sources[field.column].index < 0)
    return {};
  return {FindStray(transform, {FromEntry(transform.source_type(), facts)}, recorded), std::nullopt,
          true};
}

Fix Move(const EntrySubject& subject, const iceberg::BoundPartitionField& culprit,
         std::string destination) {
  if (subject.seen.binding->sources[culprit.column].is_misnamed)
    return Fix::Manual("the file has another column's name under this field id: rewrite it");
  return Fix::Safe({Change(subject.file, EntryField::kPartition, 0, std::move(destination))},
                   Effect::kMove | Effect::kAttach);
}

void JudgeRounding(const EntrySubject& subject, size_t index, Faults& faults) {
  const iceberg::BoundPartitionField& field = subject.spec->fields[index];
  const Scalar& recorded = subject.file.partition[index];
  const ColumnEvidence* proven = subject.columns[field.column].proven;
  if (proven == nullptr || !Less(recorded, Int128{1}) || !IsPresent(proven->min.inner)) return;
  const std::optional<Scalar> result = field.bound.Apply(proven->min.inner);
  if (!result || !IsOldRounding(field.bound, *result, recorded)) return;
  const std::string filed = field.bound.Format(recorded);
  const std::string actual = field.bound.Format(*result);
  faults.Add({kPartitionRounded,
              fmt::format("filed under {}={}, but it holds rows of {}", field.name, filed, actual),
              filed, actual, subject.table.columns()[field.column]},
             Fix::Manual(""));
}

const char* Advice(const evidence::EntryEvidence& seen) {
  if (seen.from_rows)
    return "its rows have no one partition to move to: rewrite the file with an engine";
  return seen.contents ? "--depth data can move the file, if all its rows belong to one partition"
                       : "--depth footers tells whether the partition or the statistics are wrong";
}

}  // namespace

bool IsOldRounding(const Transform& transform, const Scalar& result, const Scalar& recorded) {
  const auto* count = std::get_if<Int128>(&result);
  return transform.IsTemporal() && count != nullptr && *count < 0 && recorded == Scalar(*count + 1);
}

std::optional<std::string> ProvenPartition(const EntrySubject& subject) {
  const std::span<const RowPartitions> rows = subject.seen.row_partitions;
  std::vector<Scalar> tuple;
  for (size_t i = 0; i < subject.spec->fields.size(); ++i) {
    const iceberg::BoundPartitionField& field = subject.spec->fields[i];
    const ColumnEvidence* proven =
        field.column < 0 ? nullptr : subject.columns[field.column].proven;
    std::optional<Scalar> value;
    if (field.bound.kind() == Transform::Kind::kVoid) {
      value = Scalar();
    } else if (!rows.empty() && rows[i].first) {
      value = rows[i].other ? std::nullopt : rows[i].first;
    } else if (proven != nullptr &&
               (subject.seen.from_rows || !field.bound.source_type().is_floating())) {
      // Footers blur the sign of a zero, and do not count NaNs.
      const std::optional<int64_t> count = subject.seen.contents->row_count;
      value = proven->nan_count > 0 && proven->nan_count == count
                  ? Scalar(std::numeric_limits<double>::quiet_NaN())
                  : FindCommon(field.bound, {*proven, count}, Int128{0});
    }
    if (!value) return std::nullopt;
    tuple.push_back(*value);
  }
  return findings::EncodePartition(subject.spec->id, tuple);
}

void JudgePartitionValue(const EntrySubject& subject, Faults& faults, Remarks& remarks) {
  const iceberg::ContentFile& file = subject.file;
  if (file.content != iceberg::Content::kData || subject.spec == nullptr ||
      !subject.tuple_is_comparable || subject.columns.empty()) {
    return;
  }
  const iceberg::BoundSpec& spec = *subject.spec;
  const std::span<const RowPartitions> rows = subject.seen.row_partitions;
  std::vector<Scalar> corrected;
  const iceberg::BoundPartitionField* culprit = nullptr;
  FieldVerdict worst;
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    const iceberg::BoundPartitionField& field = spec.fields[i];
    if (field.column < 0 || field.bound.kind() == Transform::Kind::kVoid) continue;
    const FieldVerdict verdict = JudgeField(subject, field, subject.columns[field.column],
                                            rows.empty() ? nullptr : &rows[i], file.partition[i]);
    if (!verdict.stray) {
      if (field.bound.IsTemporal()) JudgeRounding(subject, i, faults);
      continue;
    }
    const ColumnEvidence* proven = subject.columns[field.column].proven;
    remarks.has_blank_identity |= !verdict.common && proven != nullptr &&
                                  proven->null_count == subject.seen.contents->row_count;
    if (culprit == nullptr) corrected = file.partition;
    corrected[i] = verdict.common.value_or(*verdict.stray);
    if (culprit == nullptr || (worst.common && !verdict.common)) {
      culprit = &field;
      worst = verdict;
    }
  }
  if (culprit == nullptr) return;

  const std::string recorded = spec.Format(file.partition);
  const std::string actual = spec.Format(corrected);
  const char* what = worst.common       ? "its rows belong to"
                     : worst.from_entry ? "its own statistics put rows in"
                                        : "it holds rows of";
  faults.Add(
      {kPartitionValueWrong, fmt::format("filed under {}, but {} {}", recorded, what, actual),
       recorded, actual, subject.table.columns()[culprit->column]},
      worst.common ? Move(subject, *culprit, findings::EncodePartition(spec.id, corrected))
                   : Fix::Manual(Advice(subject.seen)));
}

}  // namespace caulk::rules
