#pragma once

#include "caulk/report.h"

namespace caulk::commands {

/// As Check, but a table that lacks the branch of --since is checked whole.
Report CheckOneOfMany(std::string_view table, const CheckOptions& options);

}  // namespace caulk::commands
