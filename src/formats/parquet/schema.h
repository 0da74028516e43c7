#pragma once

#include <memory>
#include <vector>

#include "base/bytes.h"
#include "caulk/result.h"
#include "formats/evidence.h"

namespace caulk::formats {

/// Numbered as in parquet.thrift.
enum class ParquetType { kBoolean, kInt32, kInt64, kInt96, kFloat, kDouble, kByteArray, kFixed };

/// A column with a chunk in each row group.
struct ParquetLeaf {
  int column = 0;  ///< In the FileSchema. The leaves of a variant all have its index.
  ParquetType type = ParquetType::kBoolean;
  int width_bytes = 0;  ///< Of a plain value; 0 if that varies.
  StoredKind kind = StoredKind::kOther;
  bool is_unsigned = false;
  bool nullable = false;  ///< It or a group above it is optional.
  bool repeated = false;
  bool counted = false;  ///< Evidence has its counts.
  bool ranged = false;   ///< Evidence has its extremes too.
};

struct ParquetSchema {
  std::shared_ptr<const FileSchema> schema;
  std::vector<ParquetLeaf> leaves;
};

/// Reads the list of schema elements that `in` stands at.
Result<ParquetSchema> ReadParquetSchema(ByteReader& in);

/// Old releases of parquet-mr give a map's repeated group the logical type UNKNOWN, which
/// libparquet refuses. Makes it MAP, as their converted type says.
void RetypeUnknownGroups(std::string& footer);

/// Nanoseconds since 1970 of the twelve bytes of an INT96.
inline Int128 Int96Nanos(const char* bytes) {
  constexpr int64_t kJulianEpoch = 2'440'588;
  const Int128 days = LoadLittleEndian<int32_t>(bytes + 8) - kJulianEpoch;
  return days * 86'400'000'000'000 + LoadLittleEndian<int64_t>(bytes);
}

}  // namespace caulk::formats
