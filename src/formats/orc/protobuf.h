#pragma once

// protozero's reader, with a field's number and wire type as one value to switch on. It throws on
// bad bytes.

#include <protozero/pbf_reader.hpp>

#include <string_view>

namespace caulk::formats::protobuf {

constexpr uint32_t Varint(uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::varint);
}
constexpr uint32_t Fixed64(uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::fixed64);
}
constexpr uint32_t Bytes(uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::length_delimited);
}

class Message : public protozero::pbf_reader {
 public:
  explicit Message(std::string_view bytes) : pbf_reader(bytes.data(), bytes.size()) {}

  uint32_t field() const { return tag_and_type(); }

  std::string_view GetBytes() {
    const protozero::data_view view = get_view();
    return {view.data(), view.size()};
  }

  /// Calls `visit` for each number of a repeated field, packed or not.
  template <typename Visit>
  void ForEachNumber(Visit visit) {
    if (wire_type() == protozero::pbf_wire_type::varint) return visit(get_uint64());
    for (const uint64_t number : get_packed_uint64()) visit(number);
  }
};

}  // namespace caulk::formats::protobuf
