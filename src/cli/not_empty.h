#pragma once

#include <CLI/Validators.hpp>

#include <string>

namespace caulk::cli {

/// An unset shell variable must not turn an option off.
inline CLI::Validator NotEmpty() {
  return {[](const std::string& text) { return text.empty() ? "the value is empty" : ""; }, ""};
}

}  // namespace caulk::cli
