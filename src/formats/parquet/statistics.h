#pragma once

// Which statistics of a Parquet column chunk are proof, given the file's writer and column order.

#include <cstdint>
#include <string_view>

#include "formats/footer_parts.h"
#include "formats/parquet/schema.h"

namespace caulk::formats {

/// A chunk's statistics as stored. A view with null data and a negative count are absent.
struct ParquetStatistics {
  enum Exactness : uint8_t { kUnstated, kExact, kInexact };

  std::string_view min;
  std::string_view max;
  std::string_view deprecated_min;
  std::string_view deprecated_max;
  int64_t null_count = -1;
  int64_t nan_count = -1;
  Exactness min_exactness = kUnstated;
  Exactness max_exactness = kUnstated;

  bool operator==(const ParquetStatistics&) const = default;
};

/// The known faults of a file's writer.
struct ParquetWriterFaults {
  static ParquetWriterFaults Of(std::string_view created_by);

  bool byte_arrays = false;  ///< PARQUET-251: the bytes of a minimum or maximum may be garbage.
  bool unsigned_order = false;
  bool decimal_order = false;  ///< Of decimals stored as bytes.
  bool nan_order = false;      ///< A NaN may hide other values.
};

/// How far one column's minima and maxima can be believed.
struct ParquetTrust {
  /// `order` is the id of the member of ColumnOrder, or 0.
  static ParquetTrust Of(const ParquetLeaf& leaf, uint32_t order,
                         const ParquetWriterFaults& faults);

  bool current = false;           ///< min_value and max_value.
  bool deprecated = false;        ///< min and max.
  bool deprecated_equal = false;  ///< min and max, where they are equal.
  bool total_order = false;
  bool nan_may_hide = false;
};

/// Readers differ on whether a UINT_32 with its top bit set is negative.
inline bool IsSignAmbiguous(const ParquetLeaf& leaf, const Scalar& max) {
  return leaf.is_unsigned && (!IsPresent(max) || Less(Int128{INT32_MAX}, max));
}

/// Adds a chunk of `value_count` values, above 0, to the evidence for a counted leaf. The counts of
/// `total` start at 0.
void MergeChunk(const ParquetLeaf& leaf, const ParquetTrust& trust, int64_t value_count,
                const ParquetStatistics& statistics, RangeMerger& merger, ColumnEvidence& total);

}  // namespace caulk::formats
