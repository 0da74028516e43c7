#pragma once

#include "commands/session.h"
#include "plan/saved_plan.h"

namespace caulk::commands {

/// Loads the plan in `folder`, and opens its table.
Result<plan::SavedPlan> OpenPlan(Session& session, std::string_view folder,
                                 const ApplyOptions& given);

/// Apply, on a session whose table is open.
Status RunApply(Session& session, plan::SavedPlan saved, std::string_view folder,
                const ApplyOptions& given);

}  // namespace caulk::commands
