// Witnesses: filters that some row of the file is proven to match, and by which planning, going by
// the entry, leaves the file out. Deletes are not considered.

#include <fmt/core.h>

#include "iceberg/value.h"
#include "rules/entry/entry.h"
#include "rules/sql.h"

namespace caulk::rules {
namespace {

using Filter = std::optional<std::string>;

/// The filters on one column whose values the file proves.
struct Filters {
  const EntrySubject& subject;
  const iceberg::Column& column;
  const ColumnFacts& facts;
  std::string name;
  const formats::ColumnEvidence& proven = *facts.proven;

  Filter Compare(std::string_view relation, const Scalar& value) const {
    const std::optional<std::string> literal = SqlLiteral(column.type, value);
    return literal ? Filter(fmt::format("{} {} {}", name, relation, *literal)) : std::nullopt;
  }

  /// It matches the row with the smallest or the largest value.
  Filter Reaching(Side side) const {
    const formats::Extreme& extreme = side == Side::kLower ? proven.min : proven.max;
    return Compare(extreme.exact() ? "=" : side == Side::kLower ? "<=" : ">=", extreme.inner);
  }

  bool HasValues() const {
    return IsPresent(proven.min.inner) || IsPresent(proven.max.inner) ||
           (proven.null_count && proven.null_count < subject.seen.contents->row_count);
  }

  Filter Outside(Side side) const {
    const bool is_lower = side == Side::kLower;
    const std::string_view* bytes = is_lower ? facts.lower : facts.upper;
    const Scalar bound = bytes ? iceberg::DecodeValue(column.type, *bytes) : Scalar();
    if (!(is_lower ? Less(proven.min.inner, bound) : Less(bound, proven.max.inner))) return {};
    // NaN is above every number in SQL, and no bound covers it.
    if (column.type.id == iceberg::TypeId::kBoolean || (column.type.is_floating() && !is_lower))
      return Reaching(side);
    // All that the bound leaves out, of which deletes are the least likely to have taken all.
    const Filter beyond = Compare(is_lower ? "<" : ">", bound);
    return beyond ? beyond : Reaching(side);
  }

  Filter ForBounds() const {
    // Engines order UUIDs in different ways. Equal bounds leave out any other value in all of them.
    if (column.type.id == iceberg::TypeId::kUuid &&
        (facts.lower == nullptr || facts.upper == nullptr || *facts.lower != *facts.upper)) {
      return {};
    }
    for (const Side side : {Side::kLower, Side::kUpper}) {
      Filter filter = Outside(side);
      if (!filter) continue;
      if (column.type.id != iceberg::TypeId::kUuid) return filter;
      if ((side == Side::kLower ? proven.min : proven.max).exact()) return Reaching(side);
    }
    return {};
  }

  Filter ForCounts(FindingKind kind) const {
    const auto fills = [&](const int64_t* count) {
      return count != nullptr && facts.values != nullptr && *count == *facts.values;
    };
    if (kind == FindingKind::kNullCountWrong && facts.nulls != nullptr && *facts.nulls == 0 &&
        proven.null_count > 0) {
      // Java's ORC reader misses the rows of a null struct whatever the entry says.
      if (column.depth > 0 && subject.seen.format == formats::FileFormat::kOrc) return {};
      return name + " IS NULL";
    }
    if (kind == FindingKind::kNanCountWrong && facts.nans != nullptr && *facts.nans == 0 &&
        proven.nan_count > 0) {
      return Compare("=", std::numeric_limits<double>::quiet_NaN());
    }
    if (kind != FindingKind::kNanCountWrong && fills(facts.nulls) && HasValues())
      return name + " IS NOT NULL";
    if (kind != FindingKind::kNullCountWrong && fills(facts.nans)) return Reaching(Side::kLower);
    return {};
  }

  Filter ForPartitionField(const iceberg::Transform& transform, const Scalar& recorded) const {
    if (!IsPresent(recorded)) return HasValues() ? Filter(name + " IS NOT NULL") : std::nullopt;
    for (const Side side : {Side::kLower, Side::kUpper}) {
      const formats::Extreme& extreme = side == Side::kLower ? proven.min : proven.max;
      const std::optional<Scalar> result =
          IsPresent(extreme.inner) ? transform.Apply(extreme.inner) : std::nullopt;
      if (!result || IsOldRounding(transform, *result, recorded)) continue;
      const bool strays = !transform.PreservesOrder() ? extreme.exact() && *result != recorded
                          : side == Side::kLower      ? Less(*result, recorded)
                                                      : Less(recorded, *result);
      if (Filter filter = strays ? Reaching(side) : std::nullopt) return filter;
    }
    return proven.null_count > 0 ? Filter(name + " IS NULL") : std::nullopt;
  }

  Filter ForPartition(const Finding& finding) const {
    for (size_t i = 0; i < subject.spec->fields.size(); ++i) {
      const iceberg::BoundPartitionField& field = subject.spec->fields[i];
      if (field.source_id != column.id || field.bound.kind() >= iceberg::Transform::Kind::kVoid)
        continue;
      // Its writer may have left it null for the partition to fill.
      if (field.bound.kind() == iceberg::Transform::Kind::kIdentity && !HasValues() &&
          finding.fix != FixSafety::kSafe) {
        continue;
      }
      if (Filter filter = ForPartitionField(field.bound, subject.file.partition[i])) return filter;
    }
    return {};
  }
};

/// Nothing for a column that no filter can name, or of which the file proves nothing.
std::optional<Filters> FiltersOn(const EntrySubject& subject, int32_t field_id) {
  if (!subject.table.IsCurrent(field_id)) return std::nullopt;
  const int index = subject.table.ColumnIndex(field_id);
  const iceberg::Column& column = subject.table.columns()[index];
  const ColumnFacts& facts = subject.columns[index];
  if (facts.proven == nullptr || column.repeated || column.type.is_nested() ||
      column.type.id == iceberg::TypeId::kOpaque || subject.seen.binding == nullptr ||
      subject.seen.binding->sources[index].is_misnamed) {
    return std::nullopt;
  }
  std::optional<std::string> name = SqlName(subject.table, column);
  if (!name) return std::nullopt;
  return Filters{subject, column, facts, *std::move(name)};
}

/// Any filter passes over a file that is recorded with no rows.
Filter ForEmptyEntry(const EntrySubject& subject) {
  for (const iceberg::Column& column : subject.table.current_columns()) {
    const std::optional<Filters> filters = FiltersOn(subject, column.id);
    if (Filter filter = filters ? filters->Reaching(Side::kLower) : std::nullopt) return filter;
  }
  return {};
}

Filter Find(const EntrySubject& subject, const Finding& finding) {
  const auto on_column = [&](const auto& find) -> Filter {
    const std::optional<Filters> filters = FiltersOn(subject, finding.field_id.value_or(-1));
    return filters ? find(*filters) : std::nullopt;
  };
  switch (finding.kind) {
    case FindingKind::kRecordCountWrong:
      return subject.file.record_count == 0 ? ForEmptyEntry(subject) : std::nullopt;
    case FindingKind::kBoundExcludesData:
    case FindingKind::kBoundMalformed:
      return on_column([](const Filters& filters) { return filters.ForBounds(); });
    case FindingKind::kValueCountWrong:
    case FindingKind::kNullCountWrong:
    case FindingKind::kNanCountWrong:
      return on_column([&](const Filters& filters) { return filters.ForCounts(finding.kind); });
    case FindingKind::kPartitionValueWrong:
      return on_column([&](const Filters& filters) { return filters.ForPartition(finding); });
    default:
      return {};
  }
}

}  // namespace

std::string FindWitness(const EntrySubject& subject, const Finding& finding) {
  if (subject.file.content != iceberg::Content::kData || subject.columns.empty()) return {};
  return Find(subject, finding).value_or("");
}

}  // namespace caulk::rules
