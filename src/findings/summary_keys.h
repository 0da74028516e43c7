#pragma once

// What caulk writes in the summaries of its snapshots. docs/repair.md lists them.

#include "iceberg/table_metadata.h"

namespace caulk::findings {

inline constexpr const char* kCommandKey = "caulk.command";
inline constexpr const char* kFixesKey = "caulk.fixes";
inline constexpr const char* kUndoesKey = "caulk.undoes";
inline constexpr const char* kAbandonsKey = "caulk.abandons";
inline constexpr const char* kMessageKey = "caulk.message";
inline constexpr const char* kDigestKey = "caulk.plan-digest";

inline bool IsCaulks(const iceberg::Snapshot& snapshot) {
  return !snapshot.Summary(kCommandKey).empty();
}

}  // namespace caulk::findings
