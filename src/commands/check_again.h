#pragma once

// The check after a write, which exit status 0 rests on. Each puts what it finds in the report, and
// fails only if it is interrupted.

#include "commands/session.h"
#include "commit/commit.h"
#include "plan/plan.h"

namespace caulk::commands {

/// Opens the files that had errors or fixes. It reads every manifest if entries came, went or
/// moved, or if others have committed; else only those that were changed.
Status CheckCommitted(Session& session, const plan::Plan& plan, const commit::Outcome& outcome);

/// Opens the files that were restored or had errors; or all, if the plan leaves work.
Status CheckRestored(Session& session, const plan::Plan& plan);

/// Checks the metadata file that the table now has, and nothing below its list.
Status CheckEdited(Session& session, const scan::SnapshotCheck& first, const std::string& location);

/// Checks all of the metadata file that the table now has.
Status CheckRepointed(Session& session, const scan::SnapshotCheck& first,
                      const std::string& location);

}  // namespace caulk::commands
