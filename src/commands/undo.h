#pragma once

#include "commands/session.h"

namespace caulk::commands {

/// Undo, on a session whose table is open.
Status RunUndo(Session& session, const UndoOptions& options);

}  // namespace caulk::commands
