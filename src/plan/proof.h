#pragma once

#include "plan/rebase.h"
#include "plan/shelf.h"

namespace caulk::plan {

struct Withdrawal {
  size_t fault = 0;          ///< Its place in the record.
  bool still_wrong = false;  ///< The fault remains in the table.
};

/// Takes fixes of one record out of a revision.
void Withdraw(findings::EntryRecord& record, std::span<const Withdrawal> withdrawals,
              Revision& revision);

/// Checks `head` again, and withdraws the fixes of `records` that other entries bear on and that
/// it no longer proves.
Status ProveAgain(std::unique_ptr<Shelf>& records, const scan::Runtime& runtime, const Head& head,
                  Revision& revision);

}  // namespace caulk::plan
