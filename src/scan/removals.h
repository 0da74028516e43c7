#pragma once

#include "scan/snapshot_check.h"

namespace caulk::scan {

/// Judges the files that the children of a checked snapshot removed while their entries were wrong.
Result<findings::TableFaults> CheckRemovals(const SnapshotCheck& parent, Progress& progress);

}  // namespace caulk::scan
