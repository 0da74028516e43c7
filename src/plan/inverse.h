#pragma once

// The inverse of a repair, worked out from its snapshot and its parent, so that it needs no plan.

#include <set>

#include "plan/revision.h"

namespace caulk::plan {

struct Inverse {
  Revision revision;  ///< For the repair's own snapshot.
  int64_t fixes = 0;
  std::set<std::string, std::less<>> paths_added;  ///< Of the entries that it brings back.
};

Result<Inverse> Invert(const iceberg::Snapshot& repair, const iceberg::Snapshot& parent,
                       const Workshop& workshop);

}  // namespace caulk::plan
