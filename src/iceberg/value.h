#pragma once

// Single values as manifests hold them (the spec's Appendix D), and as people read them.

#include <optional>
#include <string>
#include <string_view>

#include "base/scalar.h"
#include "iceberg/schema.h"

namespace caulk::iceberg {

/// 10^exponent, for an exponent from 0 to 38.
Int128 PowerOfTen(int exponent);

/// The ticks of one day in a time type.
inline Int128 TicksPerDay(const Type& type) { return 86400 * PowerOfTen(type.scale); }

inline Int128 FloorDivide(Int128 value, Int128 divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

inline bool SameValue(const Scalar& a, const Scalar& b) { return a == b || (IsNan(a) && IsNan(b)); }

/// Decodes a bound, widening one that was written before a type promotion. Gives no value for
/// bytes that a reader would choke on. Bytes stay owned by the caller.
Scalar DecodeValue(const Type& type, std::string_view bytes);

/// Whether it has more bytes than the type's values. Java reads the first, and PyIceberg throws.
bool IsTooWide(const Type& type, std::string_view bytes);

/// Nothing if the value is not of the type's kind, or is out of its range.
std::optional<std::string> EncodeValue(const Type& type, const Scalar& value);

/// A bound of a string or binary column, cut to `length` code points or bytes. There is no upper
/// bound if no unit within that length can be raised.
std::string_view TruncateLower(const Type& type, std::string_view value, int64_t length);
std::optional<std::string> TruncateUpper(const Type& type, std::string_view value, int64_t length);

/// Dates as dates, decimals with their point, bytes in hexadecimal, no value as "null".
std::string FormatValue(const Type& type, const Scalar& value);

}  // namespace caulk::iceberg
