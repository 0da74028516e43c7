#pragma once

// What repair and apply share: from a plan to a commit, and the check after it.

#include "commands/session.h"
#include "plan/plan.h"

namespace caulk::commands {

/// Puts a plan in the report; or, for one that could not be made, what the check found. Fails then,
/// and if the guard objects.
Status Present(Session& session, const std::shared_ptr<scan::SnapshotCheck>& check,
               const Result<plan::Proposed>& proposed, bool keep_tag);

/// The tag that will keep the parent of an unsafe commit. If there can be none, it is empty, and
/// the report says so.
std::string PresentTag(Session& session, int64_t parent_id, bool keep_tag);

struct Execution {
  CommitOptions options;
  std::string digest;    ///< Of the plan, if it was saved.
  bool goes_on = false;  ///< After restores the caller checks the table again itself.
};

/// Asks, commits, checks again, and makes the report say what came of it.
Status Execute(Session& session, plan::Proposed proposed, plan::Workshop workshop,
               const Execution& execution);

}  // namespace caulk::commands
