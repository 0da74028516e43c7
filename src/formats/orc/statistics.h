#pragma once

// Which statistics of an ORC column are proof, given the file's writer.

#include <cstdint>
#include <optional>
#include <string_view>

#include "formats/evidence.h"
#include "formats/orc/schema.h"

namespace caulk::formats {

struct OrcWriter {
  uint64_t id = 0;  ///< 0 is ORC Java, 1 ORC C++, 2 Presto and 4 Trino.
  uint64_t version = 0;
};

/// One ColumnStatistics message, of a file or of a stripe.
struct OrcStatistics {
  /// Throws protozero's exceptions.
  static OrcStatistics Read(std::string_view bytes, const FileColumn& column, const OrcColumn& type,
                            const OrcWriter& writer);

  std::optional<int64_t> value_count;  ///< Without nulls.
  bool has_null = true;
  std::optional<int64_t> size_bytes;
  Extreme min;
  Extreme max;
  bool nan_spoils_range = false;
  /// It states a timestamp outside the years that 64 bits of nanoseconds can hold.
  bool exceeds_nanoseconds = false;
};

/// Rounds down to a scale of 6 or 9.
inline Int128 NanosToUnit(Int128 nanoseconds, int scale) {
  return scale == 9 ? nanoseconds : nanoseconds / 1000 - (nanoseconds % 1000 < 0);
}

/// A date as readers agree on it; absent before the Gregorian calendar began.
Scalar OrcDate(int64_t days);

/// A timestamp in units of `scale`, as readers agree on it; absent before the Gregorian calendar
/// began, and for fractions of a second before 1970.
Scalar OrcTimestamp(Int128 nanoseconds, int scale);

}  // namespace caulk::formats
