#pragma once

// The totals of past runs, and where each table stands. It orders the work and draws the trend. No
// verdict comes from it.

#include <map>

#include "audit/state.h"
#include "caulk/audit.h"

namespace caulk {

// As in findings/stored_form.h, add at the end.
inline auto Members(Coverage& v) {
  return std::tie(v.files, v.files_proven, v.oldest_proof_ms, v.last_whole_ms);
}
inline auto Members(Traffic& v) { return std::tie(v.requests, v.bytes_read); }
inline auto Members(AuditTotals& v) {
  return std::tie(v.started_ms, v.elapsed_seconds, v.sound, v.damaged, v.incomplete, v.failed,
                  v.errors, v.warnings, v.fresh, v.known, v.accepted, v.resolved, v.files,
                  v.files_proven, v.files_opened, v.spent);
}

namespace audit {

struct Standing {
  std::string cache_id;
  int64_t turn_ms = 0;  ///< Under a budget, the earliest goes first.
  Coverage coverage;
};

struct Run {
  std::string series;  ///< A digest of its patterns, branch and depth. Only such runs compare.
  AuditTotals totals;
};

struct History {
  static constexpr std::string_view kName = "history";
  static constexpr size_t kMaxRuns = 2000;

  std::vector<Run> runs;                                           ///< The oldest first.
  std::map<std::pair<std::string, std::string>, Standing> tables;  ///< By name and branch.
};

inline auto Members(Run& v) { return std::tie(v.series, v.totals); }
inline auto Members(Standing& v) { return std::tie(v.cache_id, v.turn_ms, v.coverage); }
inline auto Members(History& v) { return std::tie(v.runs, v.tables); }

}  // namespace audit
}  // namespace caulk
