#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "caulk/finding.h"
#include "caulk/options.h"

namespace caulk::options {

/// The names that later layers define. Only callers make one, so this layer links without them.
struct Vocabulary {
  std::optional<Depth> (*parse_depth)(std::string_view) = ParseDepth;
  const FindingInfo* (*find_kind)(std::string_view) = FindFindingKind;
  std::span<const FindingInfo> (*all_kinds)() = AllFindingKinds;
};

/// The error suggests similar names.
Result<const FindingInfo*> FindKind(std::string_view name_or_code, const Vocabulary& vocabulary);

}  // namespace caulk::options
