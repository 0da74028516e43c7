#pragma once

// Calls a Thrift service without generated code. A value is a tree that holds whatever the wire
// held, so what is read and sent back keeps every field, also those that caulk has never heard of.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "catalog/endpoint.h"
#include "caulk/result.h"

namespace caulk::catalog {

struct ThriftValue {
  /// With Thrift's own numbers.
  enum class Type : uint8_t {
    kAbsent = 0,
    kBool = 2,
    kByte = 3,
    kDouble = 4,
    kI16 = 6,
    kI32 = 8,
    kI64 = 10,
    kString = 11,
    kStruct = 12,
    kMap = 13,
    kSet = 14,
    kList = 15,
    kUuid = 16,
  };

  Type type = Type::kAbsent;
  Type key_type = Type::kAbsent;   ///< Of a map.
  Type item_type = Type::kAbsent;  ///< Of a list or a set, or of a map's values.
  int16_t id = 0;                  ///< Of a struct's field.
  int64_t number = 0;              ///< A double's bits too.
  std::string text;
  std::vector<ThriftValue> items;  ///< Fields, elements, or keys and values in turn.

  /// A struct's field. What is absent is empty, as are its own fields.
  const ThriftValue& operator[](int16_t field) const {
    static const ThriftValue kNothing;
    for (const ThriftValue& item : items) {
      if (type == Type::kStruct && item.id == field) return item;
    }
    return kNothing;
  }
};

struct ThriftReply {
  /// The numbers of an exception that the method does not declare.
  static constexpr int kUnknownMethod = -1;
  static constexpr int kInternalError = -2;

  ThriftValue value;
  int exception = 0;  ///< Its number in the method's `throws` clause; 0 for success.
  std::string message;
};

/// Not thread-safe, and of no more use after an error.
class ThriftConnection {
 public:
  virtual ~ThriftConnection() = default;

  /// An error means that no reply was read, so the server may have acted. `cancelled` may be empty.
  virtual Result<ThriftReply> Call(const std::string& method, const ThriftValue& arguments,
                                   const std::function<bool()>& cancelled) = 0;
};

struct ThriftOptions {
  int64_t timeout_ms = 0;
  std::string kerberos_service;  ///< Empty for no authentication.
};

/// The module "hive", which brings in Kerberos.
struct ThriftApi {
  Result<std::unique_ptr<ThriftConnection>> (*connect)(const Endpoint& server,
                                                       const ThriftOptions& options,
                                                       const std::function<bool()>& cancelled);
};

namespace thrift {

inline ThriftValue I32(int32_t value) { return {.type = ThriftValue::Type::kI32, .number = value}; }
inline ThriftValue I64(int64_t value) { return {.type = ThriftValue::Type::kI64, .number = value}; }

inline ThriftValue Text(std::string_view text) {
  return {.type = ThriftValue::Type::kString, .text = std::string(text)};
}

inline ThriftValue List(ThriftValue::Type item_type, std::vector<ThriftValue> items) {
  return {.type = ThriftValue::Type::kList, .item_type = item_type, .items = std::move(items)};
}

inline ThriftValue Struct(std::vector<std::pair<int16_t, ThriftValue>> fields) {
  ThriftValue value{.type = ThriftValue::Type::kStruct};
  for (auto& [id, field] : fields) value.items.emplace_back(std::move(field)).id = id;
  return value;
}

}  // namespace thrift
}  // namespace caulk::catalog
