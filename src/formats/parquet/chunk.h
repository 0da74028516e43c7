#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "formats/parquet/statistics.h"

namespace caulk::formats {

/// What a footer says of one column in one row group. A negative number is absent.
struct ParquetChunk {
  int64_t type = -1;
  int64_t codec = 0;
  int64_t value_count = -1;
  int64_t size_bytes = -1;
  int64_t data_offset = -1;
  int64_t dictionary_offset = 0;
  bool external = false;
  bool encrypted = false;
  ParquetStatistics statistics;

  bool operator==(const ParquetChunk&) const = default;

  int64_t offset() const {
    return dictionary_offset > 0 && dictionary_offset < data_offset ? dictionary_offset
                                                                    : data_offset;
  }
};

/// Reads the ColumnChunk that `in` stands at.
ParquetChunk ReadParquetChunk(ByteReader& in);

}  // namespace caulk::formats
