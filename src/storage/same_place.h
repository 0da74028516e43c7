#pragma once

#include <string_view>

namespace caulk::storage {

/// Whether two paths name one file or folder, by their spelling or, if local, through links. Two
/// hard links are two files: either outlives the other.
bool IsSamePlace(std::string_view a, std::string_view b);

}  // namespace caulk::storage
