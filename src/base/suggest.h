#pragma once

#include <span>
#include <string>
#include <string_view>

namespace caulk {

/// Such as "; did you mean check?", with the names that are nearest to a mistyped one. Empty if
/// none is near.
std::string DidYouMean(std::string_view typed, std::span<const std::string> names);

}  // namespace caulk
