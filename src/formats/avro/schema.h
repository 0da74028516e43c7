#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "caulk/result.h"

namespace caulk::formats {

enum class AvroType {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kFixed,
  kEnum,
  kRecord,
  kArray,
  kMap,
  kUnion,
};

struct AvroNode;

struct AvroField {
  std::string name;           ///< As written, with Iceberg's escapes. Empty for a union's branch.
  std::optional<int32_t> id;  ///< From field-id, element-id, key-id or value-id.
  const AvroNode* type = nullptr;
};

/// A type. References to a named type share its node; there are no cycles.
struct AvroNode {
  AvroType type = AvroType::kNull;
  /// A record's fields, a union's branches, an array's "element", or a map's "key" and "value".
  std::vector<AvroField> children;
  std::string logical_type;  ///< Such as "decimal", or "map" on an array of key-value records.
  int64_t size = 0;          ///< A fixed's bytes, or an enum's symbols.
  int scale = 0;
  bool adjust_to_utc = false;
  bool zero_width = false;  ///< Its values take no bytes, so nothing but a count bounds them.
  std::vector<const AvroNode*> stored;  ///< The types of a record's fields that take bytes.
};

/// A writer's schema.
class AvroSchema {
 public:
  /// A recursive type is kUnsupported: Iceberg has none.
  static Result<std::shared_ptr<const AvroSchema>> Parse(std::string_view json);

  const AvroNode& root() const { return *root_; }

 private:
  std::deque<AvroNode> nodes_;
  const AvroNode* root_ = nullptr;
};

/// Reads a string or bytes value.
inline std::string_view ReadAvroBytes(ByteReader& reader) {
  return reader.Bytes(static_cast<uint64_t>(reader.ZigZag()));
}

/// Reads the item count that starts each run of an array or map; 0 ends it, and a failure too.
inline int64_t ReadAvroItemCount(ByteReader& reader) {
  const int64_t count = reader.ZigZag();
  if (count >= 0) [[likely]]
    return count;
  reader.Varint();  // The run's size in bytes.
  if (count == INT64_MIN) reader.Fail();
  return reader.ok() ? -count : 0;
}

/// Passes over one value, in time proportional to its bytes. Bad bytes fail the reader.
void SkipValue(const AvroNode& node, ByteReader& reader);

}  // namespace caulk::formats
