#pragma once

#include <string>

#include "caulk/report.h"

namespace caulk::commands {

/// The before-and-after summary, for whoever approves a saved plan.
Result<std::string> PlanText(const Report& report);

}  // namespace caulk::commands
