#pragma once

// What a data file says about itself, in terms that every format shares. Decoders apply their
// format's rules of trust, so whatever is present here is proven, and what is not is absent.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/scalar.h"

namespace caulk::formats {

enum class FileFormat { kParquet, kOrc, kAvro };

enum class StoredKind {
  kStruct,
  kList,
  kMap,
  kBoolean,
  kInteger,  ///< Any width; unsigned values are zero-extended.
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,
  kString,
  kBinary,  ///< Of fixed length too.
  kUuid,
  kOther,  ///< Variant, geometry, unions and the like: at most its size is known.
};

/// A column or a group of columns.
struct FileColumn {
  std::string name;  ///< "element", "key" or "value" directly below a list or map.
  int parent = -1;   ///< Index in FileSchema::columns; -1 at the top level.
  std::optional<int32_t> field_id;
  StoredKind kind = StoredKind::kOther;
  int scale = 0;  ///< Digits after the point: a decimal's, or a time's in seconds (3, 6 or 9).
  bool repeated = false;  ///< Lies inside a list or map.
  /// Readers differ on its values, as with ORC timestamps from another zone: it has counts only.
  bool ambiguous = false;
  int width = 0;  ///< An integer's or a fixed's bytes, or a decimal's digits; 0 if not known.
};

/// Parents come before their children. Files with equal schemas usually share one object.
struct FileSchema {
  std::vector<FileColumn> columns;
};

/// Where a column's smallest or largest value lies, NaN and null aside. For the minimum,
/// outer <= minimum <= inner; for the maximum, inner <= maximum <= outer. So a bound past `inner`
/// excludes data, a bound at or beyond `outer` is safe, and between them nothing is known.
struct Extreme {
  Scalar outer;  ///< Present only if it covers every row group that may hold a value.
  Scalar inner;  ///< One row group is enough for this.

  bool exact() const { return IsPresent(outer) && outer == inner; }
};

struct ColumnEvidence {
  std::optional<int64_t> size_bytes;
  // The rest is given only for primitive columns outside lists and maps. Their value count is the
  // file's row count, and a row whose enclosing struct is null counts as a null. ORC footers
  // give a null count for structs, lists and maps too. A string's extremes may not be UTF-8.
  std::optional<int64_t> null_count;
  std::optional<int64_t> nan_count;
  Extreme min;
  Extreme max;
};

/// A row group or stripe that holds rows.
struct RowGroupSpan {
  int64_t offset = 0;        ///< The canonical split offset.
  int64_t claim_offset = 0;  ///< The split that holds this byte reads the group.
};

/// Owned by the decoder that made it, and valid until that decoder's next call or until the bytes
/// given to it go away.
struct FileEvidence {
  std::optional<int64_t> row_count;  ///< Absent if the file contradicts itself.
  std::shared_ptr<const FileSchema> schema;
  std::vector<ColumnEvidence> columns;   ///< Parallel to schema->columns.
  std::vector<RowGroupSpan> row_groups;  ///< In file order. For Avro: the first block alone.
  bool partly_encrypted = false;         ///< Some columns gave no evidence for that reason.
  std::string writer;                    ///< The library that wrote it, if the file says.
};

}  // namespace caulk::formats
