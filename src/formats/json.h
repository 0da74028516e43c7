#pragma once

// Bounded parsing of JSON, and lenient access to it. Heavy: keep it out of common headers.

#include <nlohmann/json.hpp>

#include <optional>
#include <string_view>

#include "base/error.h"
#include "base/text.h"
#include "formats/limits.h"

namespace caulk::formats {

using Json = nlohmann::json;

inline Status ParseJson(std::string_view text, std::string_view what, Json& out,
                        int64_t max_bytes = kMaxJsonBytes) {
  constexpr int64_t kMaxValues = 20'000'000;  // Each takes up to 150 bytes of memory.
  if (std::ssize(text) > max_bytes) {
    return Fail(ErrorKind::kLimit, "{} has more than {} bytes", what, max_bytes);
  }
  int depth = 0;
  int64_t values = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    depth += (c == '[' || c == '{') - (c == ']' || c == '}');
    values += c == '[' || c == '{' || c == ',';
    if (values > kMaxValues) {
      return Fail(ErrorKind::kLimit, "{} has more than {} values", what, kMaxValues);
    }
    if (depth > 3 * kMaxNesting) return Fail(ErrorKind::kLimit, "{} is nested too deeply", what);
  }
  out = Json::parse(text.begin(), text.end(), nullptr, /*allow_exceptions=*/false);
  if (out.is_discarded()) return Corrupt("{} is not valid JSON", what);
  return Status::Ok();
}

/// An object's member; null if it has none, or is no object.
inline const Json& Member(const Json& object, std::string_view key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

/// A string's text; empty for any other value.
inline std::string_view TextOf(const Json& value) {
  const auto* text = value.get_ptr<const std::string*>();
  return text == nullptr ? std::string_view() : *text;
}

/// As `get<T>`, but a number with a fraction or an exponent is no integer: converting one can be
/// undefined, and a tool that wrote an id so has rounded it.
template <typename T>
T Get(const Json& value) {
  if constexpr (std::is_integral_v<T>) {
    if (value.is_number_float()) return static_cast<T>(value.get_ref<const int64_t&>());  // Throws.
  }
  return value.get<T>();
}

/// An integer, also one written as a string.
inline std::optional<int64_t> IntegerOf(const Json& value) {
  return value.is_number_integer() ? value.get<int64_t>() : ParseInt(TextOf(value));
}

}  // namespace caulk::formats
