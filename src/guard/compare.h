#pragma once

#include <span>

#include "guard/guard.h"
#include "guard/judge.h"

namespace caulk::guard {

struct Comparison {
  const iceberg::TableModel& table;
  Storage& storage;
  Progress& progress;
  int threads = 1;

  std::span<const iceberg::ManifestFile> before;
  std::span<const iceberg::ManifestFile> after;
  std::span<const EditedEntries> edited;  ///< More of what comes after.
  const Premises& premises;
  Mode mode = Mode::kAllowPermitted;
  const Difference* approved = nullptr;
  /// Of the same entries on another head. It is the answer, if what came since has no bearing.
  const Difference* earlier = nullptr;
};

Result<Difference> Compare(const Comparison& comparison);

}  // namespace caulk::guard
