#include "base/scalar.h"

#include "base/bytes.h"

namespace caulk {
namespace {

/// Whether the first byte only repeats the sign of the second.
bool StartsWithPadding(std::string_view bytes) {
  return bytes.size() > 1 && bytes[0] == (static_cast<int8_t>(bytes[1]) < 0 ? '\xff' : '\0');
}

}  // namespace

std::optional<Int128> DecodeBigEndian(std::string_view bytes) {
  while (bytes.size() > sizeof(Int128) && StartsWithPadding(bytes)) bytes.remove_prefix(1);
  if (bytes.empty() || bytes.size() > sizeof(Int128)) return std::nullopt;
  Int128 value = static_cast<int8_t>(bytes[0]) < 0 ? -1 : 0;
  for (; bytes.size() >= 4; bytes.remove_prefix(4))
    value = (value << 32) | __builtin_bswap32(LoadLittleEndian<uint32_t>(bytes.data()));
  for (const char byte : bytes) value = (value << 8) | static_cast<uint8_t>(byte);
  return value;
}

std::string EncodeBigEndian(Int128 value) {
  char full[sizeof value];
  for (size_t i = sizeof value; i-- > 0; value >>= 8) full[i] = static_cast<char>(value);
  std::string_view bytes(full, sizeof full);
  while (StartsWithPadding(bytes)) bytes.remove_prefix(1);
  return std::string(bytes);
}

}  // namespace caulk
