// Row ids that are given out twice, as readers resolve them.

#include <fmt/core.h>

#include "rules/snapshot/snapshot.h"
#include "rules/table/table.h"

namespace caulk::rules {

const FindingInfo kRowIdOverlap = {
    .kind = FindingKind::kRowIdOverlap,
    .code = "SNP004",
    .name = "row-id-overlap",
    .severity = Severity::kError,
    .summary = "two rows have, or will get, the same row id",
    .impact = "Change feeds and anything else keyed by _row_id confuse those rows.",
    .cause =
        "A manifest's first_row_id is wrong, or a record count was too low when ids were handed "
        "out.",
    .remedy =
        "Repairs keep every row id. --unsafe-fixes gives the later files new ones; reload whatever "
        "is keyed by them. A next-row-id that is too low is raised safely."};

void RowIdJudge::See(const findings::RowIdClaim& claim) {
  if (subject_.table.format_version < 3) return;
  if (const int64_t end = std::min(claim.end, taken_end_); claim.first < taken_end_) {
    faults_.push_back(TableFault::Make(
        TableFault::Place::Of(subject_.manifests[claim.manifest], claim.manifest),
        {kRowIdOverlap,
         fmt::format("row ids {} to {} also belong to other rows", claim.first, end - 1)},
        TableFix::Unsafe(
            {.action = Remedy::kRenumber, .first_row_id = claim.first, .end_row_id = end}, 0,
            "every row of the files that start among those ids gets a new one; no row is lost")));
  }
  taken_end_ = std::max(taken_end_, claim.end);
  recorded_end_ = std::max(recorded_end_, std::min(claim.recorded_end, claim.end));
}

int64_t RowIdJudge::Finish() {
  if (subject_.table.format_version < 3) return 0;
  const int64_t end = std::max<int64_t>(taken_end_, 0);
  if (const int64_t next = subject_.table.next_row_id.value_or(0);
      recorded_end_ > std::max(next, RowIdsGivenOut(subject_.table))) {
    faults_.push_back(TableFault::Make(
        PlaceOf(subject_.snapshot),
        {kRowIdOverlap,
         fmt::format("next-row-id is {}, but ids up to {} are in use", next, end - 1),
         std::to_string(next), std::to_string(end)},
        TableFix::Safe({Remedy::kCommit})));
  }
  return end;
}

}  // namespace caulk::rules
