#pragma once

#include "findings/scope.h"

namespace caulk::findings {

/// How the error starts where the table lacks the branch that --since names.
inline constexpr std::string_view kNoSinceRef = "--since: the table has no branch or tag";

/// Sets the scope's members for --since. Where expiry has cut the history short of a time or a
/// fork, no file is left out, and `since_ignored` says so.
Status ResolveSince(const CheckOptions& options, const iceberg::TableMetadata& table, Scope& scope);

}  // namespace caulk::findings
