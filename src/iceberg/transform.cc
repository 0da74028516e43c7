#include "iceberg/transform.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <chrono>

#include "base/bytes.h"
#include "base/text.h"
#include "iceberg/value.h"

namespace caulk::iceberg {

int32_t Murmur3(std::string_view bytes) {
  const auto scramble = [](uint32_t word) { return std::rotl(word * 0xcc9e2d51, 15) * 0x1b873593; };
  uint32_t hash = 0;
  size_t at = 0;
  for (; at + 4 <= bytes.size(); at += 4) {
    hash = std::rotl(hash ^ scramble(LoadLittleEndian<uint32_t>(&bytes[at])), 13) * 5 + 0xe6546b64;
  }
  uint32_t rest = 0;
  for (size_t i = bytes.size(); i > at; --i) rest = rest << 8 | static_cast<uint8_t>(bytes[i - 1]);
  hash ^= scramble(rest) ^ static_cast<uint32_t>(bytes.size());
  hash = (hash ^ hash >> 16) * 0x85ebca6b;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35;
  return static_cast<int32_t>(hash ^ hash >> 16);
}

Transform::Transform(std::string_view name, const Type& source) : source_(source) {
  constexpr std::pair<std::string_view, Kind> kNames[] = {
      {"identity", Kind::kIdentity}, {"bucket[", Kind::kBucket}, {"truncate[", Kind::kTruncate},
      {"year", Kind::kYear},         {"month", Kind::kMonth},    {"day", Kind::kDay},
      {"hour", Kind::kHour},         {"void", Kind::kVoid},
  };
  const std::string lower = ToLower(name);
  for (const auto& [known, kind] : kNames) {
    if (!known.ends_with('[')) {
      if (lower == known) kind_ = kind;
    } else if (lower.starts_with(known) && lower.ends_with(']')) {
      parameter_ = ParseInt(name.substr(known.size(), name.size() - known.size() - 1)).value_or(0);
      if (parameter_ > 0 && parameter_ <= INT32_MAX) kind_ = kind;
    }
  }
}

Type Transform::ResultType() const {
  if (kind_ == Kind::kDay) return {TypeId::kDate};
  if (kind_ == Kind::kBucket || IsTemporal()) return {TypeId::kInt};
  return kind_ == Kind::kUnknown ? Type() : source_;
}

bool Transform::SuitsSource() const {
  using enum TypeId;
  const auto is_one_of = [&](std::initializer_list<TypeId> types) {
    return std::ranges::count(types, source_.id) > 0;
  };
  if (kind_ == Kind::kVoid) return true;
  if (source_.is_nested()) return false;
  if (kind_ == Kind::kBucket) return !is_one_of({kBoolean, kFloat, kDouble, kOpaque});
  if (kind_ == Kind::kTruncate) return is_one_of({kInt, kLong, kDecimal, kString, kBinary});
  if (kind_ == Kind::kHour) return source_.id == kTimestamp;
  return !IsTemporal() || is_one_of({kDate, kTimestamp});
}

bool Transform::PreservesOrder() const {
  // Readers disagree on the order of UUIDs.
  if (kind_ == Kind::kIdentity) return source_.id != TypeId::kUuid;
  return kind_ == Kind::kTruncate || IsTemporal();
}

std::optional<Scalar> Transform::Apply(const Scalar& value) const {
  if (kind_ == Kind::kUnknown || source_.id == TypeId::kOpaque) return std::nullopt;
  if (kind_ == Kind::kVoid || !IsPresent(value)) return Scalar();
  if (kind_ == Kind::kIdentity) return value;
  if (kind_ == Kind::kBucket) return Bucket(value);
  return kind_ == Kind::kTruncate ? Truncate(value) : Temporal(value);
}

std::optional<Scalar> Transform::Bucket(const Scalar& value) const {
  int32_t hash = 0;
  if (const auto* bytes = std::get_if<std::string_view>(&value)) {
    hash = Murmur3(*bytes);
  } else if (const auto* integer = std::get_if<Int128>(&value); integer == nullptr) {
    return std::nullopt;
  } else if (source_.id == TypeId::kDecimal) {
    hash = Murmur3(EncodeBigEndian(*integer));
  } else {
    // Nanoseconds hash as microseconds, so that a promotion keeps every row in its bucket.
    const auto number = static_cast<int64_t>(FloorDivide(*integer, source_.scale == 9 ? 1000 : 1));
    hash = Murmur3({reinterpret_cast<const char*>(&number), sizeof number});
  }
  return Int128{(hash & INT32_MAX) % parameter_};
}

std::optional<Scalar> Transform::Truncate(const Scalar& value) const {
  if (const auto* bytes = std::get_if<std::string_view>(&value)) {
    return TruncateLower(source_, *bytes, parameter_);
  }
  const auto* integer = std::get_if<Int128>(&value);
  if (integer == nullptr || *integer < -PowerOfTen(38)) return std::nullopt;
  const Int128 result = FloorDivide(*integer, parameter_) * parameter_;
  // Java wraps around below the type's smallest value, and Python does not.
  if (!EncodeValue(source_, result)) return std::nullopt;
  return result;
}

std::optional<Scalar> Transform::Temporal(const Scalar& value) const {
  const auto* ticks = std::get_if<Int128>(&value);
  const bool is_date = source_.id == TypeId::kDate;
  if (ticks == nullptr || (!is_date && source_.id != TypeId::kTimestamp)) return std::nullopt;
  const Int128 days = is_date ? *ticks : FloorDivide(*ticks, TicksPerDay(source_));
  constexpr int kCalendarDays = 10'000'000;  // Within the standard calendar's years.
  if (days < -kCalendarDays || days > kCalendarDays) return std::nullopt;
  if (kind_ == Kind::kDay) return days;
  if (kind_ == Kind::kHour) {
    if (is_date) return std::nullopt;
    return FloorDivide(*ticks, TicksPerDay(source_) / 24);
  }
  const std::chrono::year_month_day date(
      std::chrono::sys_days(std::chrono::days(static_cast<int>(days))));
  const Int128 years = int{date.year()} - 1970;
  return kind_ == Kind::kYear ? years : years * 12 + unsigned{date.month()} - 1;
}

std::string Transform::Format(const Scalar& result) const {
  const auto* count = std::get_if<Int128>(&result);
  if (count == nullptr || !IsTemporal() || kind_ == Kind::kDay) {
    return FormatValue(ResultType(), result);
  }
  if (kind_ == Kind::kYear) return fmt::format("{:04}", *count + 1970);
  if (kind_ == Kind::kMonth) {
    const Int128 years = FloorDivide(*count, 12);
    return fmt::format("{:04}-{:02}", years + 1970, *count - years * 12 + 1);
  }
  const Int128 days = FloorDivide(*count, 24);
  return fmt::format("{}-{:02}", FormatValue({TypeId::kDate}, days), *count - days * 24);
}

}  // namespace caulk::iceberg
