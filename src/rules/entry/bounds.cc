// Lower and upper bounds. Each side gets a standing from its place against the file's Extreme; the
// graver of the two standings names the finding, and one fix mends every side that is at fault.

#include <fmt/core.h>

#include "base/bytes.h"
#include "base/text.h"
#include "iceberg/value.h"
#include "rules/entry/entry.h"
#include "rules/entry/statistic_edits.h"

namespace caulk::rules {

const FindingInfo kBoundExcludesData = {
    .kind = FindingKind::kBoundExcludesData,
    .code = "STA006",
    .name = "bound-excludes-data",
    .severity = Severity::kError,
    .summary = "a bound leaves out values that the file holds",
    .impact =
        "Filters miss rows, MIN and MAX are wrong, a DELETE can drop rows that do not match, and "
        "deletes can stop applying.",
    .cause =
        "An import copied milliseconds as microseconds or skipped row groups with NaN or without "
        "statistics, or a writer cut a bound without rounding it up.",
    .remedy = "Record the true bound, or remove it where the evidence gives none."};

const FindingInfo kBoundMalformed = {
    .kind = FindingKind::kBoundMalformed,
    .code = "STA007",
    .name = "bound-malformed",
    .severity = Severity::kError,
    .summary = "a bound cannot be decoded, has the wrong width, or the lower is above the upper",
    .impact = "Planning throws, or filters miss rows.",
    .cause =
        "A string was cut within a character, decimals were merged in the wrong byte order, or "
        "statistics were stored under the wrong field ids.",
    .remedy = "Record the true bound, or remove it where the evidence gives none."};

const FindingInfo kBoundLoose = {
    .kind = FindingKind::kBoundLoose,
    .code = "STA009",
    .name = "bound-loose",
    .severity = Severity::kWarning,
    .summary = "a bound is wider than the file's values",
    .impact = "Filters stay right, but Spark answers MIN and MAX with the bound itself.",
    .cause = "A writer rounded the bound, recorded NaN, or copied it from a larger file.",
    .remedy = "With --fix-warnings, record the exact bound."};

namespace {

using formats::ColumnEvidence;
using iceberg::Column;
using iceberg::TypeId;

/// The mildest first.
enum class Standing { kSound, kUndecided, kLoose, kExcludes, kMalformed };

bool IsBytes(const iceberg::Type& type) {
  return type.id == TypeId::kString || type.id == TypeId::kBinary || type.id == TypeId::kFixed ||
         type.id == TypeId::kUuid;
}

const formats::Extreme& ExtremeOf(const ColumnEvidence& proven, Side side) {
  return side == Side::kLower ? proven.min : proven.max;
}

/// Whether `a` lies further out than `b` on that side.
bool Beyond(Side side, const Scalar& a, const Scalar& b) {
  return side == Side::kLower ? Less(a, b) : Less(b, a);
}

struct Bound {
  Side side;
  const std::string_view* bytes;
  Scalar value;
  Standing standing = Standing::kSound;

  EntryField field() const {
    return side == Side::kLower ? EntryField::kLowerBound : EntryField::kUpperBound;
  }
  const char* name() const { return side == Side::kLower ? "lower" : "upper"; }
};

Fix RemoveBounds(const EntrySubject& subject, const Column& column) {
  return CorrectColumn(subject, column,
                       {ChangeStatistic(subject, EntryField::kLowerBound, column.id, std::nullopt),
                        ChangeStatistic(subject, EntryField::kUpperBound, column.id, std::nullopt)},
                       /*were_wrong=*/true);
}

struct BoundJudge {
  const EntrySubject& subject;
  const Column& column;
  const ColumnEvidence* proven;

  bool HoldsNoValue() const {
    return proven != nullptr && proven->null_count && subject.seen.contents->row_count &&
           Int128{*proven->null_count} + proven->nan_count.value_or(0) ==
               *subject.seen.contents->row_count;
  }

  /// Only a data file's bounds answer MIN and MAX, and never those of strings or binaries.
  Standing Wide() const {
    const bool matters = !IsBytes(column.type) && subject.file.content == iceberg::Content::kData &&
                         column.mode.level == iceberg::MetricsMode::Level::kBounds;
    return matters ? Standing::kLoose : Standing::kSound;
  }

  bool IsOrcPadding(const Bound& bound, const Scalar& outer) const {
    if (subject.seen.format != formats::FileFormat::kOrc || column.type.id != TypeId::kTimestamp)
      return false;
    const Int128 gap = std::get<Int128>(bound.value) - std::get<Int128>(outer);
    return std::max(gap, -gap) <= iceberg::PowerOfTen(column.type.scale - 3);
  }

  /// No filter reaches a column that was dropped.
  bool IsTooWide(const Bound& bound) const {
    return iceberg::IsTooWide(column.type, *bound.bytes) && subject.table.IsCurrent(column.id);
  }

  Standing StandingOf(const Bound& bound) const {
    if (bound.bytes == nullptr) return Standing::kSound;
    if (!IsPresent(bound.value) || IsTooWide(bound)) return Standing::kMalformed;
    if (IsNan(bound.value)) return Wide();
    if (proven == nullptr || column.type.id == TypeId::kUuid) return Standing::kSound;
    const formats::Extreme& extreme = ExtremeOf(*proven, bound.side);
    if (bound.value == extreme.outer) return Standing::kSound;
    if (Beyond(bound.side, extreme.inner, bound.value)) {
      // Readers decode bytes that are not UTF-8 in ways of their own, so those prove nothing.
      const bool garbled =
          column.type.id == TypeId::kString && !IsUtf8(std::get<std::string_view>(extreme.inner));
      return garbled ? Standing::kUndecided : Standing::kExcludes;
    }
    if (Beyond(bound.side, bound.value, extreme.outer))
      return IsOrcPadding(bound, extreme.outer) ? Standing::kSound : Wide();
    // Between the two, a time is simply more precise than ORC's milliseconds.
    if (Beyond(bound.side, extreme.outer, bound.value) && IsBytes(column.type) &&
        !IsRefinement(bound, extreme.outer)) {
      return Standing::kUndecided;
    }
    return HoldsNoValue() ? Wide() : Standing::kSound;
  }

  /// Whether the footer's value could be this bound, shortened.
  static bool IsRefinement(const Bound& bound, const Scalar& outer) {
    constexpr size_t kShortestCut = 16;
    const auto shortened = std::get<std::string_view>(outer);
    if (shortened.size() < kShortestCut) return false;
    return bound.bytes->starts_with(
        shortened.substr(0, shortened.size() - (bound.side == Side::kUpper ? 4 : 0)));
  }

  std::string Show(const Bound& bound) const {
    return IsPresent(bound.value) ? iceberg::FormatValue(column.type, bound.value)
                                  : "0x" + ToHex(*bound.bytes);
  }

  std::optional<std::string> Actual(Side side) const {
    if (proven == nullptr) return std::nullopt;
    const formats::Extreme& extreme = ExtremeOf(*proven, side);
    const Scalar& value = IsPresent(extreme.outer) ? extreme.outer : extreme.inner;
    return IsPresent(value) ? std::optional(iceberg::FormatValue(column.type, value))
                            : std::nullopt;
  }

  std::string Explain(const Bound& bound, const std::optional<std::string>& actual) const {
    const std::string start = fmt::format("the {} bound {}", bound.name(), Show(bound));
    if (!IsPresent(bound.value)) return start + " does not decode as the column's type";
    if (IsTooWide(bound))
      return fmt::format("{} has {} bytes, too many for {}", start, bound.bytes->size(),
                         ToString(column.type));
    if (bound.standing == Standing::kMalformed)
      return start + (bound.side == Side::kLower ? " is the larger" : " is the smaller");
    if (IsNan(bound.value)) return start + " is not allowed";
    if (!actual) return start + " is on a column that holds no value";
    if (bound.standing == Standing::kExcludes)
      return fmt::format("{} leaves out values: the file reaches {}", start, *actual);
    if (bound.standing == Standing::kLoose)
      return fmt::format("{} lies beyond the file's {}", start, *actual);
    return fmt::format("{} lies inside the footer's {}, which may be a shortened stand-in", start,
                       *actual);
  }

  void Report(std::span<const Bound, 2> bounds, Standing worst, Faults& faults) const {
    const FindingInfo* const kinds[] = {nullptr, &kStatisticUndecided, &kBoundLoose,
                                        &kBoundExcludesData, &kBoundMalformed};
    findings::Claim claim{.kind = *kinds[static_cast<int>(worst)], .column = column};
    findings::Edits edits;
    const auto join = [](std::optional<std::string>& text, std::string_view glue,
                         const std::string& part) {
      text = text ? fmt::format("{}{}{}", *text, glue, part) : part;
    };
    std::optional<std::string> message;
    for (const Bound& bound : bounds) {
      if (bound.standing == Standing::kSound) {
        // Equal path bounds confine a delete to its one file, so both move together.
        if (column.id == iceberg::kDeletePathId && bound.bytes != nullptr) {
          if (auto exact = NewBound(column, proven, bound.side); exact && exact != *bound.bytes)
            edits.push_back(ChangeStatistic(subject, bound.field(), column.id, std::move(exact)));
        }
        continue;
      }
      const std::optional<std::string> actual = Actual(bound.side);
      join(message, "; ", Explain(bound, actual));
      join(claim.recorded, " to ", Show(bound));
      if (actual) join(claim.actual, " to ", *actual);
      std::optional<std::string> replacement = NewBound(column, proven, bound.side);
      // A bound that cuts off nothing is worth more than none.
      const bool harmless =
          bound.standing <= Standing::kLoose && !IsNan(bound.value) && !HoldsNoValue();
      if (replacement || !harmless)
        edits.push_back(ChangeStatistic(subject, bound.field(), column.id, std::move(replacement)));
      const double* real = std::get_if<double>(&bound.value);
      if (worst == Standing::kLoose && subject.seen.format == formats::FileFormat::kOrc &&
          real != nullptr && std::isinf(*real)) {
        claim.severity = Severity::kNote;  // How stock Java imports a NaN.
      }
    }
    claim.message = message.value_or("");
    Fix fix = edits.empty()
                  ? Fix::Manual("--depth data finds the exact value, and can then repair it")
                  : CorrectColumn(subject, column, std::move(edits), worst >= Standing::kExcludes);
    faults.Add(std::move(claim), std::move(fix));
  }

  /// Java orders UUIDs as two signed halves and footers order them unsigned, so stock bounds can
  /// look wrong in either order. Only a value left out under both is reported.
  void JudgeUuids(const Bound& lower, const Bound& upper, Faults& faults) const {
    if (proven == nullptr || !IsPresent(lower.value) || !IsPresent(upper.value)) return;
    for (const formats::Extreme* extreme : {&proven->min, &proven->max}) {
      if (!extreme->exact() || std::get<std::string_view>(extreme->outer).size() != 16) continue;
      const auto outside = [&](char flip) {
        const auto key = [flip](const Scalar& uuid) {
          std::string bytes(std::get<std::string_view>(uuid));
          for (const size_t half : {0, 8}) bytes[half] = static_cast<char>(bytes[half] ^ flip);
          return bytes;
        };
        return key(extreme->outer) < key(lower.value) || key(upper.value) < key(extreme->outer);
      };
      if (!outside(0) || !outside('\x80')) continue;
      const std::string recorded = fmt::format("{} to {}", Show(lower), Show(upper));
      const std::string actual = iceberg::FormatValue(column.type, extreme->outer);
      faults.Add({kBoundExcludesData, fmt::format("the bounds {} leave out {}", recorded, actual),
                  recorded, actual, column, Severity::kWarning},
                 RemoveBounds(subject, column));
      return;
    }
  }
};

/// The usual case, quickly. False only means that the bound needs judging.
[[gnu::always_inline]] inline bool IsPlainlyExact(TypeId type, const std::string_view* bytes,
                                                  const Scalar& outer) {
  if (bytes == nullptr) return false;
  const char* data = bytes->data();
  const size_t size = bytes->size();
  if (const auto* integer = std::get_if<Int128>(&outer)) {
    if (type == TypeId::kInt || type == TypeId::kDate)
      return size == 4 && LoadLittleEndian<int32_t>(data) == *integer;
    if (type == TypeId::kLong || type == TypeId::kTimestamp)
      return size == 8 && LoadLittleEndian<int64_t>(data) == *integer;
    if (type == TypeId::kBoolean) return size == 1 && *data == *integer;
    return type == TypeId::kDecimal && DecodeBigEndian(*bytes) == *integer;
  }
  if (const auto* real = std::get_if<double>(&outer)) {
    if (type == TypeId::kFloat) return size == 4 && LoadLittleEndian<float>(data) == *real;
    return size == 8 && LoadLittleEndian<double>(data) == *real;
  }
  const auto* text = std::get_if<std::string_view>(&outer);
  return text != nullptr && *bytes == *text &&
         (type == TypeId::kBinary || (type == TypeId::kString && IsUtf8(*bytes)));
}

[[gnu::noinline]] void JudgeColumn(const EntrySubject& subject, const Column& column,
                                   const ColumnFacts& facts, Faults& faults, Remarks& remarks) {
  const BoundJudge judge{subject, column, facts.proven};
  const auto decode = [&](const std::string_view* bytes) {
    return bytes ? iceberg::DecodeValue(column.type, *bytes) : Scalar();
  };
  Bound bounds[] = {{Side::kLower, facts.lower, decode(facts.lower)},
                    {Side::kUpper, facts.upper, decode(facts.upper)}};
  auto& [lower, upper] = bounds;
  for (Bound& bound : bounds) bound.standing = judge.StandingOf(bound);
  if (column.type.id == TypeId::kUuid) {
    judge.JudgeUuids(lower, upper, faults);
  } else if (Less(upper.value, lower.value)) {
    // Where the file clears one side and convicts the other, the crossing is only a symptom.
    const auto cleared = [&](const Bound& bound) {
      return bound.standing < Standing::kExcludes && bound.standing != Standing::kUndecided &&
             facts.proven != nullptr && IsPresent(ExtremeOf(*facts.proven, bound.side).outer);
    };
    const bool explained = (cleared(lower) && upper.standing == Standing::kExcludes) ||
                           (cleared(upper) && lower.standing == Standing::kExcludes);
    if (!explained) lower.standing = upper.standing = Standing::kMalformed;
  }
  const Standing worst = std::max(lower.standing, upper.standing);
  if (worst != Standing::kSound) return judge.Report(bounds, worst, faults);
  if (subject.seen.layout == nullptr || subject.seen.from_rows || column.type.id == TypeId::kUuid)
    return;
  // An Avro file has no footer at all.
  const auto is_unvouched = [&](const Bound& bound) {
    return bound.bytes != nullptr &&
           (facts.proven
                ? !IsPresent(ExtremeOf(*facts.proven, bound.side).outer) && !judge.HoldsNoValue()
                : subject.seen.binding == nullptr);
  };
  remarks.has_unvouched_bound |= is_unvouched(lower) || is_unvouched(upper);
}

}  // namespace

std::optional<std::string> NewBound(const Column& column, const ColumnEvidence* proven, Side side) {
  const iceberg::Type& type = column.type;
  if (proven == nullptr || type.id == TypeId::kUuid ||
      column.mode.level != iceberg::MetricsMode::Level::kBounds) {
    return std::nullopt;
  }
  const formats::Extreme& extreme = ExtremeOf(*proven, side);
  const bool may_be_cut = (type.id == TypeId::kString || type.id == TypeId::kBinary) &&
                          column.id != iceberg::kDeletePathId;
  if (!may_be_cut) {
    if (!extreme.exact()) return std::nullopt;
    const bool is_zero = extreme.outer == Scalar(0.0);
    return iceberg::EncodeValue(
        type, is_zero ? Scalar(side == Side::kLower ? -0.0 : 0.0) : extreme.outer);
  }
  const std::optional<std::string> whole = iceberg::EncodeValue(type, extreme.outer);
  if (!whole) return std::nullopt;
  if (side == Side::kUpper)
    return iceberg::TruncateUpper(type, *whole, column.mode.truncate_length);
  return std::string(iceberg::TruncateLower(type, *whole, column.mode.truncate_length));
}

void JudgeBounds(const EntrySubject& subject, Faults& faults, Remarks& remarks) {
  const evidence::Binding* binding = subject.seen.binding;
  const std::span<const Column> columns = subject.table.columns();
  const std::span<const ColumnFacts> all_facts = subject.columns;
  for (size_t i = 0; i < all_facts.size(); ++i) {
    const Column& column = columns[i];
    const ColumnFacts& facts = all_facts[i];
    if (facts.lower == nullptr && facts.upper == nullptr) continue;
    if (column.type.is_nested()) {
      faults.Add(
          {.kind = kBoundMalformed,
           .message = "a struct, list or map has a bound, so statistics are stored under the "
                      "wrong field ids",
           .column = column},
          RemoveBounds(subject, column));
      continue;
    }
    if (column.repeated || column.type.id == TypeId::kOpaque) continue;
    if (binding != nullptr && binding->sources[i].index >= 0 && binding->sources[i].factor == 0) {
      faults.Add({.kind = kStatisticUndecided,
                  .message = "the file stores it as another type than the table's, so its bounds "
                             "were not compared",
                  .column = column},
                 Fix::None());
    }
    if (facts.proven != nullptr &&
        IsPlainlyExact(column.type.id, facts.lower, facts.proven->min.outer) &&
        IsPlainlyExact(column.type.id, facts.upper, facts.proven->max.outer)) {
      continue;
    }
    JudgeColumn(subject, column, facts, faults, remarks);
  }
}

}  // namespace caulk::rules
