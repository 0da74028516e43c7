#pragma once

#include "plan/rebase.h"

namespace caulk::plan {

/// Takes a fix out of a revision. `still_wrong` says whether its fault remains in the table.
void Withdraw(findings::EntryRecord& record, findings::Fault& fault, bool still_wrong,
              Revision& revision);

/// Checks `head` again, and withdraws the fixes of `records` that other entries bear on and that
/// it no longer proves.
Status ProveAgain(std::vector<findings::EntryRecord>& records, const scan::Runtime& runtime,
                  const Head& head, Revision& revision);

}  // namespace caulk::plan
