#pragma once

// The inverse of a repair, worked out from its snapshot and its parent, so that it needs no plan.

#include "plan/revision.h"

namespace caulk::plan {

struct Inverse {
  Revision revision;  ///< For the repair's own snapshot.
  int64_t fixes = 0;
};

Result<Inverse> Invert(const iceberg::Snapshot& repair, const iceberg::Snapshot& parent,
                       const Workshop& workshop);

}  // namespace caulk::plan
