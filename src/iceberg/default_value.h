#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string_view>

namespace caulk::iceberg {

/// Whether a column's default has the JSON form of that primitive type (the spec's Appendix D).
/// The ranges of a date's or a time's parts are not looked at.
bool IsValueOf(const nlohmann::json& value, std::string_view type_name);

}  // namespace caulk::iceberg
