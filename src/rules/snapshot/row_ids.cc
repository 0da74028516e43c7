// Row ids that are given out twice, as readers resolve them.

#include <fmt/core.h>

#include <tuple>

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

int64_t JudgeRowIds(const SnapshotSubject& subject, TableFaults& faults) {
  if (subject.table.format_version < 3) return 0;
  std::vector<std::pair<findings::RowIdRange, size_t>> claims;
  for (size_t i = 0; i < subject.manifests.size(); ++i) {
    const std::optional<int64_t> base = subject.manifests[i].first_row_id;
    if (!base || subject.contents[i].failure) continue;
    for (const findings::RowIdRange& range : subject.contents[i].row_ids.ranges)
      claims.emplace_back(range.From(*base), i);
  }
  // Of two claims that start together, that of the older manifest stands.
  std::ranges::stable_sort(claims, {}, [&](const auto& claim) {
    return std::tuple(claim.first.first, subject.manifests[claim.second].sequence_number);
  });
  int64_t taken_end = INT64_MIN;
  int64_t recorded_end = 0;
  for (const auto& [range, index] : claims) {
    if (const int64_t end = std::min(range.end, taken_end); range.first < taken_end) {
      faults.push_back(TableFault::Make(
          TableFault::Place::Of(subject.manifests[index], index),
          {kRowIdOverlap,
           fmt::format("row ids {} to {} also belong to other rows", range.first, end - 1)},
          TableFix::Unsafe(
              {.action = Remedy::kRenumber, .first_row_id = range.first, .end_row_id = end}, 0,
              "every row of the files that start among those ids gets a new one; no row is lost")));
    }
    taken_end = std::max(taken_end, range.end);
    recorded_end = std::max(recorded_end, std::min(range.recorded_end, range.end));
  }
  const int64_t end = std::max<int64_t>(taken_end, 0);
  if (const int64_t next = subject.table.next_row_id.value_or(0);
      recorded_end > std::max(next, RowIdsGivenOut(subject.table))) {
    faults.push_back(TableFault::Make(
        PlaceOf(subject.snapshot),
        {kRowIdOverlap,
         fmt::format("next-row-id is {}, but ids up to {} are in use", next, end - 1),
         std::to_string(next), std::to_string(end)},
        TableFix::Safe({Remedy::kCommit})));
  }
  return end;
}

}  // namespace caulk::rules
