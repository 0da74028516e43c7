#pragma once

#include "base/progress.h"
#include "evidence/table_access.h"
#include "iceberg/manifest_list.h"

namespace caulk::evidence {

struct RebuiltList {
  iceberg::ManifestList list;
  std::string source;          ///< The first of the commit's own manifests.
  bool loses_row_ids = false;  ///< The order of those is not known, and row ids depend on it.
};

/// A snapshot's list, from its parent's and from the manifests that its commit wrote. Nothing
/// unless they do to the parent just what the summary says.
Result<std::optional<RebuiltList>> RebuildList(const TableAccess& access, Progress& progress,
                                               const iceberg::Snapshot& snapshot);

}  // namespace caulk::evidence
