#pragma once

#include "findings/scope.h"

namespace caulk::findings {

/// Sets the scope's members for --since. No file is left out, and `since_ignored` says why, where
/// expiry has cut the history short of a time or a fork, or one table of many lacks the branch.
Status ResolveSince(const CheckOptions& options, const iceberg::TableMetadata& table,
                    bool is_one_of_many, Scope& scope);

}  // namespace caulk::findings
