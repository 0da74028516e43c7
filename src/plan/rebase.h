#pragma once

// Moves approved fixes to a newer snapshot. It never adds a fix.

#include "plan/revision.h"

namespace caulk::plan {

/// The branch as it is now.
struct Head {
  const catalog::TableHandle& handle;
  const catalog::LoadedTable& table;
  const iceberg::Snapshot& snapshot;
};

/// The draft for `head`. Without `may_follow`, a manifest under repair that is no longer listed is
/// kConflict; with it, its fixes follow their entries. A repair's fixes that would now do other
/// than `approved`, which may be null, are withdrawn. Objections that are left are in the
/// declaration.
Result<Draft> Rebase(const Revision& revision, const guard::Declaration* approved,
                     const Workshop& workshop, const Head& head, bool may_follow);

}  // namespace caulk::plan
