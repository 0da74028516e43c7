#include "iceberg/value.h"

#include <fmt/format.h>

#include <chrono>
#include <limits>

#include "base/bytes.h"
#include "base/text.h"

namespace caulk::iceberg {
namespace {

/// Reads a number of the wide type, or of the narrow one that the column had before a promotion.
template <typename Narrow, typename Wide, typename Value>
Scalar DecodeNumber(std::string_view bytes, Value narrow_factor = 1) {
  if (bytes.size() >= sizeof(Wide)) return Value{LoadLittleEndian<Wide>(bytes.data())};
  if (bytes.size() == sizeof(Narrow)) return LoadLittleEndian<Narrow>(bytes.data()) * narrow_factor;
  return {};
}

template <typename Stored, typename Value>
std::optional<std::string> EncodeNumber(const Scalar& value) {
  const Value* number = std::get_if<Value>(&value);
  if (number == nullptr || static_cast<Stored>(*number) != *number) return std::nullopt;
  std::string bytes;
  AppendLittleEndian(bytes, static_cast<Stored>(*number));
  return bytes;
}

/// The UTF-8 character after `character`, skipping the surrogates; nothing after the last.
std::optional<std::string> NextCharacter(std::string_view character) {
  uint32_t point = CodePoint(character);
  if (point >= 0x10ffff) return std::nullopt;
  point = point == 0xd7ff ? 0xe000 : point + 1;
  if (point < 0x80) return std::string(1, static_cast<char>(point));
  std::string next(point < 0x800 ? 2 : point < 0x10000 ? 3 : 4, '\0');
  for (size_t i = next.size() - 1; i > 0; --i, point >>= 6) {
    next[i] = static_cast<char>(0x80 | (point & 0x3f));
  }
  next[0] = static_cast<char>((0xff00U >> next.size()) | point);
  return next;
}

bool IsContinuation(char byte) { return (byte & 0xc0) == 0x80; }

std::string FormatDecimal(Int128 unscaled, int scale) {
  std::string digits = fmt::format("{}", unscaled).substr(unscaled < 0 ? 1 : 0);
  if (std::ssize(digits) <= scale) digits.insert(0, scale + 1 - digits.size(), '0');
  if (scale > 0) digits.insert(digits.size() - scale, 1, '.');
  return unscaled < 0 ? '-' + digits : digits;
}

std::string FormatDate(Int128 days) {
  // The standard calendar ends at the year 32767, and repeats every 400 years.
  constexpr int kDaysPerEra = 146097;
  const Int128 eras = FloorDivide(days, kDaysPerEra);
  const std::chrono::year_month_day date(
      std::chrono::sys_days(std::chrono::days(static_cast<int>(days - eras * kDaysPerEra))));
  return fmt::format("{:04}-{:02}-{:02}", int{date.year()} + eras * 400, unsigned{date.month()},
                     unsigned{date.day()});
}

std::string FormatTime(const Type& type, Int128 ticks) {
  const Int128 seconds = ticks / PowerOfTen(type.scale);
  const Int128 fraction = ticks % PowerOfTen(type.scale);
  const std::string clock =
      fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  return fraction == 0 ? clock : fmt::format("{}.{:0{}}", clock, fraction, type.scale);
}

std::string FormatInteger(const Type& type, Int128 value) {
  switch (type.id) {
    case TypeId::kBoolean:
      return value != 0 ? "true" : "false";
    case TypeId::kDecimal:
      return FormatDecimal(value, type.scale);
    case TypeId::kDate:
      return FormatDate(value);
    case TypeId::kTime:
      return value < 0 ? fmt::format("{}", value) : FormatTime(type, value);
    case TypeId::kTimestamp: {
      const Int128 days = FloorDivide(value, TicksPerDay(type));
      const Int128 ticks = (value % TicksPerDay(type) + TicksPerDay(type)) % TicksPerDay(type);
      return FormatDate(days) + 'T' + FormatTime(type, ticks) + (type.with_zone ? "+00:00" : "");
    }
    default:
      return fmt::format("{}", value);
  }
}

}  // namespace

Int128 PowerOfTen(int exponent) {
  Int128 power = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

Scalar DecodeValue(const Type& type, std::string_view bytes) {
  switch (type.id) {
    case TypeId::kBoolean:
      return bytes.empty() ? Scalar() : Int128{bytes[0] != 0};
    case TypeId::kInt:
    case TypeId::kDate:
      return DecodeNumber<int32_t, int32_t, Int128>(bytes);
    case TypeId::kLong:
      return DecodeNumber<int32_t, int64_t, Int128>(bytes);
    case TypeId::kTime:
      return DecodeNumber<int64_t, int64_t, Int128>(bytes);
    case TypeId::kTimestamp:
      return DecodeNumber<int32_t, int64_t, Int128>(bytes,
                                                    bytes.size() < 8 ? TicksPerDay(type) : 1);
    case TypeId::kFloat:
      return DecodeNumber<float, float, double>(bytes);
    case TypeId::kDouble:
      return DecodeNumber<float, double, double>(bytes);
    case TypeId::kDecimal: {
      const std::optional<Int128> unscaled = DecodeBigEndian(bytes);
      return unscaled ? Scalar(*unscaled) : Scalar();
    }
    case TypeId::kString:
      return IsUtf8(bytes) ? Scalar(bytes) : Scalar();
    case TypeId::kUuid:
      return bytes.size() < 16 ? Scalar() : bytes.substr(0, 16);
    default:
      return bytes;
  }
}

bool IsTooWide(const Type& type, std::string_view bytes) {
  switch (type.id) {
    case TypeId::kBoolean:
      return bytes.size() > 1;
    case TypeId::kInt:
    case TypeId::kDate:
    case TypeId::kFloat:
      return bytes.size() > 4;
    case TypeId::kLong:
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kDouble:
      return bytes.size() > 8;
    default:
      return type.id == TypeId::kUuid && bytes.size() > 16;
  }
}

std::optional<std::string> EncodeValue(const Type& type, const Scalar& value) {
  switch (type.id) {
    case TypeId::kBoolean:
      return EncodeNumber<bool, Int128>(value);
    case TypeId::kInt:
    case TypeId::kDate:
      return EncodeNumber<int32_t, Int128>(value);
    case TypeId::kLong:
    case TypeId::kTime:
    case TypeId::kTimestamp:
      return EncodeNumber<int64_t, Int128>(value);
    case TypeId::kFloat:
      return EncodeNumber<float, double>(value);
    case TypeId::kDouble:
      return EncodeNumber<double, double>(value);
    case TypeId::kDecimal: {
      const Int128* unscaled = std::get_if<Int128>(&value);
      return unscaled ? std::optional(EncodeBigEndian(*unscaled)) : std::nullopt;
    }
    default: {
      const auto* bytes = std::get_if<std::string_view>(&value);
      if (bytes == nullptr || !IsPresent(DecodeValue(type, *bytes))) return std::nullopt;
      return std::string(*bytes);
    }
  }
}

std::string_view TruncateLower(const Type& type, std::string_view value, int64_t length) {
  if (type.id != TypeId::kString) return value.substr(0, length);
  size_t end = 0;
  for (; end < value.size(); ++end) {
    if (!IsContinuation(value[end]) && length-- == 0) break;
  }
  return value.substr(0, end);
}

std::optional<std::string> TruncateUpper(const Type& type, std::string_view value, int64_t length) {
  std::string_view prefix = TruncateLower(type, value, length);
  if (prefix.size() == value.size()) return std::string(value);
  while (!prefix.empty()) {
    size_t last = prefix.size() - 1;
    std::optional<std::string> raised;
    if (type.id == TypeId::kString) {
      while (last > 0 && IsContinuation(prefix[last])) --last;
      raised = NextCharacter(prefix.substr(last));
    } else if (prefix[last] != '\xff') {
      raised = std::string(1, static_cast<char>(prefix[last] + 1));
    }
    prefix = prefix.substr(0, last);
    if (raised) return std::string(prefix) + *raised;
  }
  return std::nullopt;
}

std::string FormatValue(const Type& type, const Scalar& value) {
  if (const auto* integer = std::get_if<Int128>(&value)) return FormatInteger(type, *integer);
  if (const auto* real = std::get_if<double>(&value)) {
    if (std::isnan(*real)) return "NaN";
    return type.id == TypeId::kFloat ? fmt::format("{}", static_cast<float>(*real))
                                     : fmt::format("{}", *real);
  }
  const auto* bytes = std::get_if<std::string_view>(&value);
  if (bytes == nullptr) return "null";
  if (type.id == TypeId::kString && IsUtf8(*bytes)) return std::string(*bytes);
  return type.id == TypeId::kUuid && bytes->size() == 16 ? UuidText(*bytes) : "0x" + ToHex(*bytes);
}

}  // namespace caulk::iceberg
