#pragma once

// What manifests and manifest lists share in their Avro form: fields that are known by their ids.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "formats/avro/schema.h"

namespace caulk::iceberg {

/// A field as the spec defines it.
struct FieldSpec {
  int32_t id;
  std::string_view name;
  std::string_view type;  ///< Avro JSON. Empty if the caller makes it.
  bool required = false;
  int first_version = 1;
  int last_version = 3;
};

/// A writer's record, as the steps that decode it.
struct RecordPlan {
  struct Step {
    int32_t id;  ///< -1 if neither an id nor a known name identifies the field.
    const formats::AvroNode* type;
  };

  /// Matches fields by id, or by name where they have none.
  RecordPlan(const formats::AvroNode* record, std::span<const FieldSpec> specs);
  RecordPlan() = default;

  /// The type of a field, with null taken out of its union. Null if there is no such field.
  const formats::AvroNode* TypeOf(int32_t id) const;

  const formats::AvroNode* record = nullptr;
  std::vector<Step> steps;
  bool has_all_ids = true;
};

/// The first branch of a union that is not null, or the type itself.
const formats::AvroNode* WithoutNull(const formats::AvroNode* type);

/// Reads which branch of a union follows. Null for a null value, and on failure.
inline const formats::AvroNode* ReadBranch(const formats::AvroNode* type, ByteReader& reader) {
  if (type->type == formats::AvroType::kUnion) {
    const auto branch = static_cast<uint64_t>(reader.ZigZag());
    if (branch >= type->children.size()) [[unlikely]] {
      reader.Fail();
      return nullptr;
    }
    type = type->children[branch].type;
  }
  return type->type == formats::AvroType::kNull ? nullptr : type;
}

inline bool IsInteger(const formats::AvroNode& type) {
  return type.type == formats::AvroType::kInt || type.type == formats::AvroType::kLong;
}

inline bool IsBytes(const formats::AvroNode& type) {
  return type.type == formats::AvroType::kBytes || type.type == formats::AvroType::kString;
}

/// These fail the reader if the value is of another type.
inline int64_t ReadInteger(const formats::AvroNode& type, ByteReader& reader) {
  if (!IsInteger(type)) [[unlikely]]
    reader.Fail();
  return reader.ZigZag();
}

inline std::string_view ReadBytes(const formats::AvroNode& type, ByteReader& reader) {
  if (!IsBytes(type)) [[unlikely]]
    reader.Fail();
  return formats::ReadAvroBytes(reader);
}

/// Calls `read_item` for each item of an array. It must consume a byte, or fail the reader.
template <typename ReadItem>
void ReadArray(const formats::AvroNode& type, ByteReader& reader, ReadItem read_item) {
  if (type.type != formats::AvroType::kArray || type.children[0].type->zero_width) reader.Fail();
  while (int64_t count = formats::ReadAvroItemCount(reader)) {
    for (; count > 0 && reader.ok(); --count) read_item(type.children[0].type);
  }
}

inline void AppendValue(std::string& out, int64_t value) { AppendZigZag(out, value); }

inline void AppendValue(std::string& out, std::string_view bytes) {
  AppendZigZag(out, std::ssize(bytes));
  out.append(bytes);
}

/// Starts a value of the union ["null", T], and says whether a T must follow.
inline bool AppendPresence(std::string& out, bool present) {
  out.push_back(present ? 2 : 0);
  return present;
}

template <typename T>
void AppendOptional(std::string& out, const std::optional<T>& value) {
  if (AppendPresence(out, value.has_value())) AppendValue(out, *value);
}

/// The Avro JSON of a record with the fields of one format version. `made_type` is the type of the
/// field that has none in its FieldSpec.
std::string RecordJson(std::string_view name, std::span<const FieldSpec> specs, int version,
                       std::string_view made_type = {});

}  // namespace caulk::iceberg
