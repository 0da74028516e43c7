#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "caulk/result.h"

namespace caulk::iceberg {

enum class TypeId {
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,
  kString,
  kUuid,
  kFixed,
  kBinary,
  kStruct,
  kList,
  kMap,
  kOpaque,  ///< Variant, geometry, geography, unknown, and types of the future.
};

struct Type {
  TypeId id = TypeId::kOpaque;
  int scale = 0;  ///< Digits after the point: a decimal's, or a time's in seconds (6 or 9).
  int width = 0;  ///< A decimal's precision, or a fixed's length.
  bool with_zone = false;

  bool is_floating() const { return id == TypeId::kFloat || id == TypeId::kDouble; }
  bool is_nested() const {
    return id == TypeId::kStruct || id == TypeId::kList || id == TypeId::kMap;
  }
  bool operator==(const Type&) const = default;
};

/// A primitive type by its name in the spec, such as "decimal(9, 2)".
Type ParsePrimitiveType(std::string_view name);

/// Whether the spec has such a type, opaque to caulk or not.
bool IsPrimitiveTypeName(std::string_view name);

/// Its name in the spec; "variant or the like" if it is opaque.
std::string ToString(const Type& type);

struct Field {
  int32_t id = 0;
  std::string name;  ///< Dotted, from the top level.
  Type type;
  int depth = 0;          ///< 0 at the top level.
  bool repeated = false;  ///< Lies inside a list or map.
  bool required = false;
  bool has_default = false;  ///< For the rows of files that lack it.
  std::optional<int32_t> parent_id;
};

struct Schema {
  int32_t id = 0;
  /// Flattened. A struct's own fields come before those nested in them, which is the order in
  /// which Java hands out the default metrics mode.
  std::vector<Field> fields;
  std::vector<int32_t> identifier_ids;

  const Field* Find(int32_t field_id) const;
};

/// A field without an id is left out.
Result<Schema> ParseSchema(const nlohmann::json& schema);

}  // namespace caulk::iceberg
