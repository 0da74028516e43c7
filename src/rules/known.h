#pragma once

#include "caulk/finding.h"

namespace caulk::rules {

/// Whether the numbers of a stored finding name things that this release knows.
inline bool IsKnown(const Finding& finding) {
  const auto is_up_to = [](auto value, auto last) {
    return static_cast<unsigned>(value) <= static_cast<unsigned>(last);
  };
  return static_cast<size_t>(finding.kind) < AllFindingKinds().size() &&
         is_up_to(finding.severity, Severity::kError) && is_up_to(finding.fix, FixSafety::kSafe) &&
         is_up_to(finding.status.value_or(FindingStatus::kNew), FindingStatus::kAccepted);
}

}  // namespace caulk::rules
