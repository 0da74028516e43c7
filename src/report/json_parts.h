#pragma once

// The members that a table's JSON and an audit's totals have in common.

#include <cmath>

#include "caulk/storage.h"
#include "report/json_writer.h"

namespace caulk::report {

inline std::optional<std::string_view> OrNull(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

inline double RoundedSeconds(double seconds) { return std::round(seconds * 1000) / 1000; }

inline void WriteTraffic(std::string_view key, Traffic traffic, JsonWriter& json) {
  json.Open('{', key);
  json.Field("requests", traffic.requests);
  json.Field("bytes_read", traffic.bytes_read);
  json.Close('}');
}

/// `key` is empty within a list.
inline void WriteError(std::string_view key, const Error& error, JsonWriter& json) {
  json.Open('{', key);
  json.Field("kind", ToString(error.kind));
  json.Field("message", error.message);
  json.Close('}');
}

}  // namespace caulk::report
