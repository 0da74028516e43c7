#pragma once

// Reads a server's JSON without throwing, whatever it holds.

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

namespace caulk::storage {

inline nlohmann::json ParseReply(const std::string& text) {
  return nlohmann::json::parse(text, nullptr, false);
}

/// A member that is text, a number or a boolean, as text; else empty.
inline std::string Member(const nlohmann::json& object, const char* name) {
  const auto found = object.find(name);
  if (found == object.end() || !found->is_primitive() || found->is_null()) return {};
  return found->is_string() ? found->get<std::string>() : found->dump();
}

}  // namespace caulk::storage
