#pragma once

#include <cstdint>
#include <string_view>

#include "base/error.h"

namespace caulk::options {

/// Milliseconds, from numbers with the units ms, s, m, h, d and w: "24h", "1.5d", "1h30m".
Result<int64_t> ParseDuration(std::string_view text);

/// Milliseconds since 1970, from an ISO 8601 date or timestamp: "2026-03-14", "2026-03-14 09:30",
/// "2026-03-14T09:30:15.250+01:00". One without a zone is in UTC, and a date is its first moment.
Result<int64_t> ParseTime(std::string_view text);

}  // namespace caulk::options
