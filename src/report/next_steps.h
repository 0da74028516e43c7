#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/render.h"

namespace caulk::report {

struct Step {
  std::string command;  ///< Without "caulk ". It is quoted for a shell, and still needs escaping.
  std::string_view purpose;
};

/// What to run next, the most useful first.
std::vector<Step> NextSteps(const Report& report, const Echo& echo);

}  // namespace caulk::report
