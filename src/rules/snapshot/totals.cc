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

namespace {

/// The newest commit whose total does not follow from its parent's, if it is off by `excess`.
std::optional<int64_t> FindMiscount(const SnapshotSubject& subject, std::string_view key,
                                    Int128 excess) {
  const std::vector<const iceberg::Snapshot*> line = subject.table.Ancestry(&subject.snapshot);
  for (size_t i = 0; i < line.size(); ++i) {
    const auto amount = [&](std::string_view verb) -> Int128 {
      const std::string name = fmt::format("{}{}", verb, key.substr(key.find('-')));
      return ParseInt(line[i]->Summary(name)).value_or(0);
    };
    std::optional<int64_t> before;
    if (i + 1 < line.size()) before = ParseInt(line[i + 1]->Summary(key));
    if (!line[i]->parent_id && line[i]->sequence_number <= 1) before = 0;
    if (!before) break;
    const Int128 jump =
        amount("total") - *before - amount("added") + amount("deleted") + amount("removed");
    if (jump != 0) return jump == excess ? std::optional(line[i]->id) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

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
    if (const std::optional<int64_t> number = ParseInt(stated)) {
      faults.back().finding.origin.snapshot_id =
          FindMiscount(subject, key, Int128{*number} - recorded.*total);
    }
  }
}

}  // namespace caulk::rules
