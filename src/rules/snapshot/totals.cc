// The totals of the snapshot's summary.

#include <fmt/core.h>

#include "base/text.h"
#include "rules/snapshot/snapshot.h"

namespace caulk::rules {

const FindingInfo kSummaryTotalWrong = {
    .kind = FindingKind::kSummaryTotalWrong,
    .code = "SNP005",
    .name = "summary-total-wrong",
    .severity = Severity::kError,
    .summary = "a total in the snapshot's summary is wrong",
    .impact =
        "Some engines answer COUNT(*) from total-records. The other totals feed estimates alone, "
        "and are notes.",
    .cause =
        "Totals are carried forward by differences, so one wrong commit spoils all that follow.",
    .remedy =
        "Commit a snapshot with totals counted afresh, as every repair does, once it is ruled out "
        "that files were lost."};

void JudgeTotals(const SnapshotSubject& subject, TableFaults& faults) {
  if (subject.lacks_files) return;
  iceberg::Totals recorded;
  iceberg::Totals corrected;
  for (const ManifestContents& contents : subject.contents) {
    recorded.Add(contents.stats.totals);
    corrected.Add(contents.corrected.totals);
  }
  for (const auto& [key, total] : iceberg::kTotalKeys) {
    const std::string_view stated = subject.snapshot.Summary(key);
    if (stated.empty() || ParseInt(stated) == recorded.*total ||
        ParseInt(stated) == corrected.*total)
      continue;
    faults.push_back(TableFault::Make(
        PlaceOf(subject.snapshot),
        {.kind = kSummaryTotalWrong,
         .message =
             fmt::format("{} is {}, but the manifests give {}", key, stated, recorded.*total),
         .recorded = std::string(stated),
         .actual = std::to_string(recorded.*total),
         .severity = total == &iceberg::Totals::records ? Severity::kError : Severity::kNote},
        TableFix::Safe({Remedy::kCommit})));
  }
}

}  // namespace caulk::rules
