#pragma once

// What stands between the edits of a metadata file and their commit.

#include "iceberg/table_metadata.h"

namespace caulk::guard {

struct EditPermits {
  bool leaves_commits =
      false;              ///< Of two claims to be main, the one that stays may lack the other.
  bool restores = false;  ///< It is an undo, which puts back what was wrong.
  std::string_view own_property;
};

/// kStalePlan unless `after` has the snapshots, schemas, specs, refs and properties of `before`,
/// and no lower counter.
Status ClearEdits(const iceberg::TableMetadata& before, const iceberg::TableMetadata& after,
                  const EditPermits& permits);

}  // namespace caulk::guard
