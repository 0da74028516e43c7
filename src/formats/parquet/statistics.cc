#include "formats/parquet/statistics.h"

#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace caulk::formats {
namespace {

enum ColumnOrder { kTypeDefined = 1, kTotalOrder = 2, kInt96Order = 3 };

using Version = std::array<int, 3>;

std::optional<Version> ParseVersion(std::string_view text) {
  Version version{};
  const char* next = text.data();
  const char* const end = next + text.size();
  for (int& part : version) {
    if (&part != version.data()) {
      if (next == end || *next != '.') return std::nullopt;
      ++next;
    }
    const auto parsed = std::from_chars(next, end, part);
    if (parsed.ec != std::errc()) return std::nullopt;
    next = parsed.ptr;
  }
  return version;
}

bool IsBytes(const ParquetLeaf& leaf) { return leaf.type >= ParquetType::kByteArray; }
bool IsFloating(const ParquetLeaf& leaf) {
  return leaf.type == ParquetType::kFloat || leaf.type == ParquetType::kDouble;
}

/// False if the bytes are no value of this column. Absent bytes leave `out` absent.
[[gnu::always_inline]] inline bool Decode(const ParquetLeaf& leaf, std::string_view bytes,
                                          Scalar& out) {
  const char* data = bytes.data();
  if (data == nullptr) return true;
  if (leaf.type != ParquetType::kByteArray && std::ssize(bytes) != leaf.width_bytes) return false;
  switch (leaf.type) {
    case ParquetType::kBoolean:
      out = Int128{*data & 1};
      return (*data & ~1) == 0;
    case ParquetType::kInt32:
      out = leaf.is_unsigned ? Int128{LoadLittleEndian<uint32_t>(data)}
                             : Int128{LoadLittleEndian<int32_t>(data)};
      return true;
    case ParquetType::kInt64:
      out = Int128{LoadLittleEndian<int64_t>(data)};
      return true;
    case ParquetType::kInt96:
      out = Int96Nanos(data);
      return true;
    case ParquetType::kFloat:
      out = double{LoadLittleEndian<float>(data)};
      return true;
    case ParquetType::kDouble:
      out = LoadLittleEndian<double>(data);
      return true;
    default:
      break;
  }
  if (leaf.kind != StoredKind::kDecimal) {
    out = bytes;
    return true;
  }
  const auto unscaled = DecodeBigEndian(bytes);
  out = unscaled.value_or(0);
  return unscaled.has_value();
}

void AddCount(std::optional<int64_t>& total, int64_t count) {
  if (total && (count < 0 || __builtin_add_overflow(*total, count, &*total))) total.reset();
}

enum class Reading { kRange, kNoValues, kNonsense };

/// Where NaNs may have upset the comparisons, a stated value is still one of the chunk's.
Reading DiscountNan(bool may_hide, const ParquetTrust& trust, Extreme& min, Extreme& max) {
  const bool min_nan = IsNan(min.outer);
  const bool max_nan = IsNan(max.outer);
  if (min_nan && max_nan && trust.total_order) return Reading::kNoValues;
  if (min_nan) min.inner = max_nan ? Scalar() : max.inner;
  if (max_nan) max.inner = min.inner;
  if (min_nan || max_nan || may_hide) min.outer = max.outer = {};
  return Reading::kRange;
}

Reading ReadRange(const ParquetLeaf& leaf, const ParquetTrust& trust,
                  const ParquetStatistics& stored, Extreme& min, Extreme& max) {
  const bool current =
      trust.current && (stored.min.data() != nullptr || stored.max.data() != nullptr);
  if (!current && !trust.deprecated &&
      !(trust.deprecated_equal && stored.deprecated_min == stored.deprecated_max &&
        !stored.deprecated_min.empty())) {
    return Reading::kRange;
  }
  if (!Decode(leaf, current ? stored.min : stored.deprecated_min, min.outer) ||
      !Decode(leaf, current ? stored.max : stored.deprecated_max, max.outer) ||
      Less(max.outer, min.outer)) {
    return Reading::kNonsense;
  }
  const auto unstated = IsBytes(leaf) && leaf.kind != StoredKind::kDecimal
                            ? ParquetStatistics::kExact
                            : ParquetStatistics::kUnstated;
  if (stored.min_exactness == ParquetStatistics::kExact || stored.min_exactness == unstated) {
    min.inner = min.outer;
  }
  if (stored.max_exactness == ParquetStatistics::kExact || stored.max_exactness == unstated) {
    max.inner = max.outer;
  }
  if (IsSignAmbiguous(leaf, max.outer)) min = max = {};
  if (!IsFloating(leaf)) return Reading::kRange;
  return DiscountNan((trust.nan_may_hide || !current) && stored.nan_count < 0, trust, min, max);
}

/// Adds the counts to `total`, and fills the extremes, which start absent. False if the chunk holds
/// no value.
bool ReadChunk(const ParquetLeaf& leaf, const ParquetTrust& trust, int64_t value_count,
               const ParquetStatistics& statistics, Extreme& min, Extreme& max,
               ColumnEvidence& total) {
  int64_t nulls = leaf.nullable ? statistics.null_count : 0;
  int64_t nans = IsFloating(leaf) ? statistics.nan_count : -1;
  const int64_t not_null = value_count - std::max<int64_t>(nulls, 0);
  Reading reading = Reading::kNoValues;
  if (not_null < 0 || nans > not_null || (!leaf.nullable && statistics.null_count > 0)) {
    reading = Reading::kNonsense;
  } else if (not_null > std::max<int64_t>(nans, 0)) {
    reading = ReadRange(leaf, trust, statistics, min, max);
  }
  if (reading == Reading::kNonsense) nulls = nans = -1;
  if (reading != Reading::kRange) min = max = {};
  AddCount(total.null_count, nulls);
  AddCount(total.nan_count, nans);
  return reading != Reading::kNoValues;
}

/// Compiled once for each type, which settles most of the branches above.
template <ParquetType kType>
[[gnu::flatten]] void MergeAs(const ParquetLeaf& any_leaf, const ParquetTrust& trust,
                              int64_t value_count, const ParquetStatistics& statistics,
                              RangeMerger& merger, ColumnEvidence& total) {
  ParquetLeaf leaf = any_leaf;
  leaf.type = kType;
  if (merger.is_empty()) {
    if (ReadChunk(leaf, trust, value_count, statistics, total.min, total.max, total))
      merger.Start(total);
    return;
  }
  Extreme min;
  Extreme max;
  if (ReadChunk(leaf, trust, value_count, statistics, min, max, total)) merger.Add(min, max, total);
}

}  // namespace

ParquetWriterFaults ParquetWriterFaults::Of(std::string_view created_by) {
  constexpr std::string_view kSeparator = " version ";
  const size_t split = created_by.find(kSeparator);
  const std::string_view name = Trim(created_by.substr(0, split));
  if (split == std::string_view::npos || name.empty()) {
    return {.byte_arrays = true, .nan_order = name.empty() || name == "parquet-mr"};
  }
  const std::string_view text = Trim(created_by.substr(split + kSeparator.size()));
  const Version version = ParseVersion(text).value_or(Version{});
  if (name == "parquet-mr") {
    constexpr std::string_view kCdh = "1.5.0-cdh";
    const bool backported =
        text.starts_with(kCdh) && ParseVersion(text.substr(kCdh.size())) >= Version{5, 5, 0};
    const bool old = version < Version{1, 10, 0};
    return {version < Version{1, 8, 0} && !backported, old, old, old};
  }
  if (name == "parquet-cpp") {
    return {false, version < Version{1, 3, 0}, true, version < Version{1, 4, 0}};
  }
  return {.decimal_order = (name == "parquet-cpp-arrow" && version < Version{4, 0, 0}) ||
                           name.find("parquet-go") != std::string_view::npos};
}

ParquetTrust ParquetTrust::Of(const ParquetLeaf& leaf, uint32_t order,
                              const ParquetWriterFaults& faults) {
  if (!leaf.ranged || (IsBytes(leaf) && faults.byte_arrays)) return {};
  if (leaf.type == ParquetType::kInt96) return {.current = order == kInt96Order};
  const bool signed_order = !IsBytes(leaf) && !leaf.is_unsigned;
  const bool misordered =
      !signed_order &&
      (faults.unsigned_order || (leaf.kind == StoredKind::kDecimal && faults.decimal_order));
  const bool total_order = order == kTotalOrder && IsFloating(leaf);
  return {.current = (order == kTypeDefined || total_order) && !misordered,
          .deprecated = signed_order && order <= kTypeDefined,
          .deprecated_equal = order <= kTypeDefined,
          .total_order = total_order,
          .nan_may_hide = faults.nan_order};
}

void MergeChunk(const ParquetLeaf& leaf, const ParquetTrust& trust, int64_t value_count,
                const ParquetStatistics& statistics, RangeMerger& merger, ColumnEvidence& total) {
  using enum ParquetType;
  static constexpr std::array kByType = {MergeAs<kBoolean>,   MergeAs<kInt32>, MergeAs<kInt64>,
                                         MergeAs<kInt96>,     MergeAs<kFloat>, MergeAs<kDouble>,
                                         MergeAs<kByteArray>, MergeAs<kFixed>};
  kByType[static_cast<size_t>(leaf.type)](leaf, trust, value_count, statistics, merger, total);
}

}  // namespace caulk::formats
