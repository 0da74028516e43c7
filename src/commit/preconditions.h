#pragma once

// What a revision takes for true, looked at again before each attempt. A failure is kStalePlan.

#include "commit/manifest_totals.h"

namespace caulk::commit {

/// The files and manifests that are to be given up are still as the check found them. With `all`,
/// so is every file that a fix is about.
Status RequireSameFiles(const plan::Revision& revision, const plan::Workshop& workshop, bool all);

/// The head lacks files just if the revision deals with that. A new snapshot has its totals counted
/// afresh, and so would hide any other loss.
Status RequireNoHiddenLoss(const plan::Revision& revision, const plan::Workshop& workshop,
                           const iceberg::Snapshot& head, const ManifestTotals& counted);

}  // namespace caulk::commit
