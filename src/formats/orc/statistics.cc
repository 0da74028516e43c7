#include "formats/orc/statistics.h"

#include <cmath>
#include <utility>

#include "base/text.h"
#include "formats/orc/protobuf.h"

namespace caulk::formats {
namespace {

using protobuf::Bytes;
using protobuf::Fixed64;
using protobuf::Message;
using protobuf::Varint;

enum WriterId { kJava, kCpp, kPresto, kTrino = 4 };
constexpr uint64_t kUtcStatisticsVersion = 6;  // ORC-135. Java's next version mends ORC-517.

constexpr int64_t kFirstGregorianDay = -141'427;
constexpr int64_t kMillisecondNs = 1'000'000;
constexpr int64_t kSecondNs = 1'000'000'000;

Extreme Exactly(const Scalar& value) { return {value, value}; }

std::optional<int64_t> Count(uint64_t value) {
  if (!std::in_range<int64_t>(value)) return std::nullopt;
  return static_cast<int64_t>(value);
}

/// The unscaled value of a number such as "-1.50" or "1E+3", if it has one at this scale.
Scalar ParseDecimal(std::string_view text, int scale) {
  int64_t shift = scale;
  if (const size_t e = text.find_first_of("eE"); e != std::string_view::npos) {
    const auto exponent = ParseInt(text.substr(e + (text.substr(e + 1).starts_with('+') ? 2 : 1)));
    if (!exponent || *exponent < -100 || *exponent > 100) return {};
    shift += *exponent;
    text = text.substr(0, e);
  }
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative);
  Int128 value = 0;
  bool point = false;
  for (const char c : text) {
    if (c == '.' && !std::exchange(point, true)) continue;
    if (c < '0' || c > '9' || __builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, c - '0', &value)) {
      return {};
    }
    shift -= point;
  }
  if (text.size() == static_cast<size_t>(point)) return {};
  for (; shift > 0; --shift) {
    if (__builtin_mul_overflow(value, 10, &value)) return {};
  }
  for (; shift < 0; ++shift, value /= 10) {
    if (value % 10 != 0) return {};
  }
  return negative ? -value : value;
}

/// Integers, dates and decimals: a minimum and a maximum, exact if present.
void ReadExactRange(Message in, const FileColumn& column, OrcStatistics& out) {
  const bool decimal = column.kind == StoredKind::kDecimal;
  while (in.next()) {
    const uint32_t number = in.tag();
    if (number > 2 || in.field() != (decimal ? Bytes(number) : Varint(number))) {
      in.skip();
      continue;
    }
    (number == 1 ? out.min : out.max) =
        Exactly(decimal                            ? ParseDecimal(in.GetBytes(), column.scale)
                : column.kind == StoredKind::kDate ? OrcDate(in.get_sint64())
                                                   : Int128{in.get_sint64()});
  }
}

void ReadFloats(Message in, const OrcWriter& writer, OrcStatistics& out) {
  std::optional<double> values[3];  // Minimum, maximum, sum.
  while (in.next()) {
    if (in.tag() <= 3 && in.field() == Fixed64(in.tag())) {
      std::optional<double>& value = values[in.tag() - 1];
      value = in.get_double();
      out.nan_spoils_range |= std::isnan(*value);
    } else {
      in.skip();
    }
  }
  if (out.nan_spoils_range || !values[0] || !values[1]) return;
  out.min = Exactly(*values[0]);
  out.max = Exactly(*values[1]);
  // Only a sum shows that there was no NaN. Presto and Trino leave out the range if there was one.
  if (!values[2] && writer.id != kPresto && writer.id != kTrino) out.min.outer = out.max.outer = {};
}

void ReadStrings(Message in, const OrcWriter& writer, OrcStatistics& out) {
  // Trino shortens long values without saying so, also when it poses as an old Hive.
  const bool exact = writer.id <= kCpp && writer.version >= kUtcStatisticsVersion;
  while (in.next()) {
    const uint32_t field = in.field();
    if (field == Bytes(1) || field == Bytes(2)) {
      const std::string_view value = in.GetBytes();
      (field == Bytes(1) ? out.min : out.max) = exact ? Exactly(value) : Extreme{value};
    } else if (field == Bytes(4) || field == Bytes(5)) {
      (field == Bytes(4) ? out.min : out.max) = {.outer = in.GetBytes()};
    } else {
      in.skip();
    }
  }
}

void ReadBooleans(Message in, OrcStatistics& out) {
  std::optional<uint64_t> trues;
  while (in.next()) {
    if (in.field() == Varint(1) || in.field() == Bytes(1)) {
      in.ForEachNumber([&](uint64_t count) { trues = trues.value_or(count); });
    } else {
      in.skip();
    }
  }
  if (!trues || !out.value_count || std::cmp_greater(*trues, *out.value_count)) return;
  out.min = Exactly(Int128{std::cmp_equal(*trues, *out.value_count)});
  out.max = Exactly(Int128{*trues > 0});
}

void ReadTimestamps(Message in, const FileColumn& column, OrcStatistics& out) {
  std::optional<int64_t> millis[2];  // Of the minimum and the maximum.
  std::optional<int64_t> nanos[2];
  while (in.next()) {
    const uint32_t field = in.field();
    if (field == Varint(3) || field == Varint(4)) {
      millis[field == Varint(4)] = in.get_sint64();
    } else if (field == Varint(5) || field == Varint(6)) {
      nanos[field == Varint(6)] = int64_t{in.get_int32()} - 1;
    } else {
      in.skip();
    }
  }
  if (!millis[0] || !millis[1]) return;
  // Either field shows a writer that tracks nanoseconds, and leaves out only their defaults.
  const bool precise = nanos[0] || nanos[1];
  for (const int side : {0, 1}) {
    const int64_t part = nanos[side].value_or(precise && side == 1 ? kMillisecondNs - 1 : 0);
    const Int128 value = Int128{*millis[side]} * kMillisecondNs + part;
    if (part < 0 || part >= kMillisecondNs || !IsPresent(OrcTimestamp(value, 9))) continue;
    const int64_t outward = precise ? 0 : side == 0 ? -kMillisecondNs : kMillisecondNs;
    (side == 0 ? out.min : out.max) = {NanosToUnit(value + outward, column.scale),
                                       NanosToUnit(value - outward, column.scale)};
  }
}

bool ExceedsNanoseconds(Message timestamps) {
  constexpr int64_t kRangeMs = INT64_MAX / kMillisecondNs;
  while (timestamps.next()) {
    if (timestamps.tag() > 4 || timestamps.field() != Varint(timestamps.tag())) {
      timestamps.skip();
    } else if (const int64_t ms = timestamps.get_sint64(); ms <= -kRangeMs || ms >= kRangeMs) {
      return true;
    }
  }
  return false;
}

/// The number of the field that holds this kind's own statistics, or 0.
uint32_t RangeField(StoredKind kind) {
  using enum StoredKind;
  constexpr std::pair<StoredKind, uint32_t> kFields[] = {
      {kInteger, 2}, {kTime, 2},    {kFloat, 3}, {kDouble, 3},   {kString, 4},
      {kBoolean, 5}, {kDecimal, 6}, {kDate, 7},  {kTimestamp, 9}};
  for (const auto& [known, number] : kFields) {
    if (known == kind) return number;
  }
  return 0;
}

bool TrustsRange(const FileColumn& column, const OrcColumn& type, const OrcWriter& writer) {
  if (column.repeated || column.ambiguous || writer.version == 0) return false;
  if (column.kind == StoredKind::kTimestamp) return writer.version >= kUtcStatisticsVersion;
  return !(column.kind == StoredKind::kDecimal && type.precision <= 18 && writer.id == kJava &&
           writer.version == kUtcStatisticsVersion);
}

}  // namespace

Scalar OrcDate(int64_t days) { return days < kFirstGregorianDay ? Scalar() : Int128{days}; }

Scalar OrcTimestamp(Int128 nanoseconds, int scale) {
  if (nanoseconds < Int128{kFirstGregorianDay} * 86'400 * kSecondNs) return {};
  if (nanoseconds < 0 && nanoseconds % kSecondNs != 0) return {};
  return NanosToUnit(nanoseconds, scale);
}

OrcStatistics OrcStatistics::Read(std::string_view bytes, const FileColumn& column,
                                  const OrcColumn& type, const OrcWriter& writer) {
  OrcStatistics out;
  std::string_view range;
  const uint32_t range_field = Bytes(RangeField(column.kind));
  for (Message in(bytes); in.next();) {
    if (in.field() == Varint(1)) {
      out.value_count = Count(in.get_uint64());
    } else if (in.field() == Varint(10)) {
      out.has_null = in.get_uint64() != 0;
    } else if (in.field() == Varint(11)) {
      out.size_bytes = Count(in.get_uint64());
    } else if (in.field() == range_field) {
      range = in.GetBytes();
    } else {
      in.skip();
    }
  }
  const Message in(range);
  out.exceeds_nanoseconds = column.kind == StoredKind::kTimestamp && ExceedsNanoseconds(in);
  if (out.value_count.value_or(0) == 0 || !TrustsRange(column, type, writer)) return out;
  if (column.kind == StoredKind::kFloat || column.kind == StoredKind::kDouble) {
    ReadFloats(in, writer, out);
  } else if (column.kind == StoredKind::kString) {
    ReadStrings(in, writer, out);
  } else if (column.kind == StoredKind::kBoolean) {
    ReadBooleans(in, out);
  } else if (column.kind == StoredKind::kTimestamp) {
    ReadTimestamps(in, column, out);
  } else {
    ReadExactRange(in, column, out);
  }
  if (Less(out.max.outer, out.min.outer)) return {.size_bytes = out.size_bytes};
  return out;
}

}  // namespace caulk::formats
