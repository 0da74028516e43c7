#pragma once

#include "commands/session.h"

namespace caulk::commands {

/// Repair, on a session whose table is open.
Status RunRepair(Session& session, const RepairOptions& options);

}  // namespace caulk::commands
