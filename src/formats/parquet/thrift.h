#pragma once

// Reads Thrift's compact protocol. Bad bytes fail the ByteReader, which ends every loop here.

#include <cstdint>
#include <utility>

#include "base/bytes.h"

namespace caulk::formats::thrift {

enum Type : uint8_t {
  kStop,
  kTrue,
  kFalse,
  kByte,
  kI16,
  kI32,
  kI64,
  kDouble,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct,
  kUuid,
};

/// A field's id and type as one number to switch on, so that a field of an unexpected type is
/// skipped like an unknown one.
constexpr uint32_t Field(uint32_t id, Type type) { return id << 4 | type; }
constexpr uint32_t IdOf(uint32_t field) { return field >> 4; }
constexpr Type TypeOf(uint32_t field) { return static_cast<Type>(field & 15); }

/// Steps `field`, which starts at 0, to the struct's next field. False at its end.
[[gnu::always_inline]] inline bool NextField(ByteReader& in, uint32_t& field) {
  const uint8_t head = in.Byte();
  if (head >= 16) [[likely]] {
    field = (field & ~15U) + head;
    return true;
  }
  if (head == kStop) return false;
  field = Field(static_cast<uint16_t>(in.ZigZag()), TypeOf(head));
  return true;
}

[[gnu::always_inline]] inline std::string_view Binary(ByteReader& in) {
  return in.Bytes(in.Varint());
}

/// Reads the head of a list. No item takes less than a byte, which bounds the count.
[[gnu::always_inline]] inline size_t ListHead(ByteReader& in, Type& item) {
  const uint8_t head = in.Byte();
  item = TypeOf(head);
  const uint64_t count = head >= 0xf0 ? in.Varint() : head >> 4;
  if (count > in.remaining()) [[unlikely]] {
    in.Fail();
    return 0;
  }
  return count;
}

inline size_t StructListHead(ByteReader& in) {
  Type item = kStop;
  const size_t count = ListHead(in, item);
  if (count > 0 && item != kStruct) in.Fail();
  return in.ok() ? count : 0;
}

void SkipCompound(ByteReader& in, Type type, int depth);

/// Passes over the value of a field.
[[gnu::always_inline]] inline void Skip(ByteReader& in, Type type, int depth = 0) {
  if (type >= kI16 && type <= kI64) {
    in.Varint();
  } else if (type == kBinary) {
    Binary(in);
  } else if (type != kTrue && type != kFalse) {
    // The copy keeps the caller's reader in registers.
    ByteReader copy = in;
    SkipCompound(copy, type, depth);
    in = copy;
  }
}

/// Reads a struct in a hot loop: `do { fields.On(...); ... } while (fields.Again());`. Fields that
/// come in the order of the calls take one pass, in which each branch is easy to predict.
class Fields {
 public:
  explicit Fields(ByteReader& in) : in_(in) { Step(); }

  /// If `field` is next, has `read` consume its value.
  template <typename Read>
  void On(uint32_t field, Read read) {
    if (field_ != field) return;
    read();
    matched_ = true;
    Step();
  }

  void Integer(uint32_t field, int64_t& out) {
    On(field, [&] { out = in_.ZigZag(); });
  }
  void Bytes(uint32_t id, std::string_view& out) {
    On(Field(id, kBinary), [&] { out = Binary(in_); });
  }
  void Ignore(uint32_t field) {
    On(field, [&] { Skip(in_, TypeOf(field)); });
  }

  /// Skips a list, quickly if it is of `item`s.
  template <typename SkipItem>
  void IgnoreList(uint32_t id, Type item, SkipItem skip_item) {
    On(Field(id, kList), [&] {
      ByteReader head = in_;
      Type found = kStop;
      size_t count = ListHead(head, found);
      if (found != item) [[unlikely]]
        return Skip(in_, kList);
      for (in_ = head; count > 0; --count) skip_item();
    });
  }
  void IgnoreIntegers(uint32_t id, Type item) {
    IgnoreList(id, item, [&] { in_.Varint(); });
  }

  /// Whether fields remain. Skips one that a whole pass did not match.
  bool Again() {
    if (field_ == kEnd) [[likely]]
      return false;
    if (!std::exchange(matched_, false)) {
      Skip(in_, TypeOf(field_));
      Step();
    }
    return true;
  }

 private:
  static constexpr uint32_t kEnd = 0;

  void Step() {
    if (!NextField(in_, field_)) field_ = kEnd;
  }

  ByteReader& in_;
  uint32_t field_ = 0;
  bool matched_ = false;
};

}  // namespace caulk::formats::thrift
