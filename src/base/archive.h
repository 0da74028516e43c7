#pragma once

// Structs as protobuf messages. A struct takes part through a function that argument-dependent
// lookup finds, and its members get the field numbers 1, 2, 3... in that order:
//
//   inline auto Members(Point& p) { return std::tie(p.x, p.y); }
//
// Numbers, booleans and enums are sint64; an empty optional is left out; a vector is repeated.
// So a stored format stays readable for as long as members are only added at the end.

#include <protozero/exception.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include <array>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/error.h"

namespace caulk::archive {

template <typename T, template <typename...> typename Template>
inline constexpr bool kIs = false;
template <template <typename...> typename Template, typename... Args>
inline constexpr bool kIs<Template<Args...>, Template> = true;

/// Holds the number of a member that is gone: it is never written, and skipped when it is read.
struct Retired {};
inline constexpr Retired kRetired;

/// Tuples, pairs and arrays are their own members.
template <typename T>
decltype(auto) MembersOf(T& value) {
  if constexpr (requires { std::tuple_size<T>::value; }) {
    return (value);
  } else {
    return Members(value);
  }
}

template <typename T>
void PutMembers(protozero::pbf_writer& writer, const T& value);
template <typename T>
void GetMembers(protozero::pbf_reader reader, T& value);

template <typename T>
void Put(protozero::pbf_writer& writer, uint32_t tag, const T& value) {
  if constexpr (std::is_same_v<T, Retired>) {
    return;
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    writer.add_sint64(tag, static_cast<int64_t>(value));
  } else if constexpr (std::is_same_v<T, double>) {
    writer.add_double(tag, value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    writer.add_bytes(tag, value);
  } else if constexpr (kIs<T, std::optional>) {
    if (!value) return;
    if constexpr (kIs<typename T::value_type, std::vector>) {
      Put(writer, tag, std::tuple(true, *value));  // The flag keeps an empty one from vanishing.
    } else {
      Put(writer, tag, *value);
    }
  } else if constexpr (kIs<T, std::vector> || kIs<T, std::map>) {
    for (const auto& item : value) Put(writer, tag, item);
  } else {
    protozero::pbf_writer message(writer, tag);
    PutMembers(message, value);
  }
}

template <typename T>
void Get(protozero::pbf_reader& reader, T& value) {
  const auto expect = [&](protozero::pbf_wire_type type) {
    if (reader.wire_type() != type) throw protozero::unknown_pbf_wire_type_exception();
  };
  if constexpr (std::is_same_v<T, const Retired>) {
    reader.skip();
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    expect(protozero::pbf_wire_type::varint);
    value = static_cast<T>(reader.get_sint64());
  } else if constexpr (std::is_same_v<T, double>) {
    expect(protozero::pbf_wire_type::fixed64);
    value = reader.get_double();
  } else if constexpr (std::is_same_v<T, std::string>) {
    expect(protozero::pbf_wire_type::length_delimited);
    value = reader.get_bytes();
  } else if constexpr (std::is_same_v<T, std::string_view>) {  // It points into the message.
    expect(protozero::pbf_wire_type::length_delimited);
    const protozero::data_view bytes = reader.get_view();
    value = {bytes.data(), bytes.size()};
  } else if constexpr (kIs<T, std::optional>) {
    if constexpr (kIs<typename T::value_type, std::vector>) {
      bool present = false;
      auto wrapper = std::tie(present, value.emplace());
      Get(reader, wrapper);
    } else {
      Get(reader, value.emplace());
    }
  } else if constexpr (kIs<T, std::vector>) {
    Get(reader, value.emplace_back());
  } else if constexpr (kIs<T, std::map>) {
    std::pair<typename T::key_type, typename T::mapped_type> item;
    Get(reader, item);
    value.insert(value.end(), std::move(item));
  } else {
    expect(protozero::pbf_wire_type::length_delimited);
    GetMembers(reader.get_message(), value);
  }
}

template <typename T>
void PutMembers(protozero::pbf_writer& writer, const T& value) {
  uint32_t tag = 0;
  // One list of members serves both directions; nothing is changed here.
  std::apply([&](const auto&... member) { (Put(writer, ++tag, member), ...); },
             MembersOf(const_cast<T&>(value)));
}

/// How many fields in a row have the tag of the one that `reader` is at.
inline size_t CountRepeats(protozero::pbf_reader reader) {
  const uint32_t tag = reader.tag();
  size_t count = 1;
  for (reader.skip(); reader.next() && reader.tag() == tag; reader.skip()) ++count;
  return count;
}

template <typename T>
void GetMembers(protozero::pbf_reader reader, T& value) {
  uint32_t tag = 0;
  bool more = reader.next();
  const auto get = [&]<typename Member>(Member& member) {
    ++tag;
    if constexpr (kIs<Member, std::vector>) {
      if (more && reader.tag() == tag) member.reserve(CountRepeats(reader));
    }
    for (; more && reader.tag() == tag; more = reader.next()) Get(reader, member);
  };
  std::apply([&](auto&... member) { (get(member), ...); }, MembersOf(value));
}

template <typename T>
std::string Encode(const T& value) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  PutMembers(writer, value);
  return bytes;
}

template <typename T>
Result<T> Decode(std::string_view bytes) {
  try {
    T value{};
    GetMembers(protozero::pbf_reader(bytes.data(), bytes.size()), value);
    return value;
  } catch (const protozero::exception& error) {
    return Corrupt("a stored record does not decode: {}", error.what());
  }
}

}  // namespace caulk::archive
