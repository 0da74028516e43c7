#include "formats/parquet/thrift.h"

namespace caulk::formats::thrift {
namespace {

constexpr int kMaxDepth = 64;  // As in Thrift's own readers.

[[gnu::always_inline]] inline void SkipFields(ByteReader& in, int depth) {
  for (uint32_t field = 0; NextField(in, field);) Skip(in, TypeOf(field), depth);
}

[[gnu::always_inline]] inline void SkipItem(ByteReader& in, Type type, int depth) {
  if (type == kStruct) return SkipFields(in, depth);
  // Outside a field's head, a boolean takes a byte.
  Skip(in, type == kTrue || type == kFalse ? kByte : type, depth);
}

}  // namespace

void SkipCompound(ByteReader& in, Type type, int depth) {
  if (++depth > kMaxDepth) return in.Fail();
  ByteReader local = in;
  if (type == kList || type == kSet) {
    Type item = kStop;
    for (size_t count = ListHead(local, item); count > 0; --count) SkipItem(local, item, depth);
  } else if (type == kStruct) {
    SkipFields(local, depth);
  } else if (type == kMap) {
    uint64_t count = local.Varint();
    const uint8_t types = count > 0 ? local.Byte() : 0;
    for (; count > 0 && local.ok(); --count) {
      SkipItem(local, TypeOf(types >> 4), depth);
      SkipItem(local, TypeOf(types), depth);
    }
  } else if (type == kByte || type == kDouble || type == kUuid) {
    local.Bytes(type == kByte ? 1 : type == kDouble ? 8 : 16);
  } else {
    local.Fail();
  }
  in = local;
}

}  // namespace caulk::formats::thrift
