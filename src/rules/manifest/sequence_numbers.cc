// The sequence numbers of a manifest's entries, beside its list record's and the table's.

#include <fmt/core.h>

#include "base/text.h"
#include "rules/manifest/manifest.h"

namespace caulk::rules {

const FindingInfo kSequenceNumberWrong = {
    .kind = FindingKind::kSequenceNumberWrong,
    .code = "SNP003",
    .name = "sequence-number-wrong",
    .severity = Severity::kError,
    .summary = "sequence numbers are out of order",
    .impact = "Java refuses the table, or deletes reach the wrong files or are dropped too early.",
    .cause = "A writer's bug, or metadata that was edited by hand.",
    .remedy =
        "A manifest's minimum is corrected, and last-sequence-number is raised. Any other number "
        "decides which deletes apply, so it is "
        "left to you: go back to a metadata file or snapshot from before the fault."};

void JudgeSequenceNumbers(const ManifestSubject& subject, TableFaults& faults) {
  const iceberg::TableMetadata& table = subject.table.metadata();
  const iceberg::ManifestStats& stats = subject.contents.stats;
  if (table.format_version == 1 || stats.live_files() == 0) return;
  const auto add = [&](findings::Claim claim, TableFix fix) {
    faults.push_back(TableFault::Make(subject.place(), std::move(claim), std::move(fix)));
  };
  const int64_t last = table.last_sequence_number;
  const int64_t listed = subject.manifest.min_sequence_number;
  if (subject.contents.unsequenced > 0) {
    add({kSequenceNumberWrong,
         fmt::format("{} neither has nor inherits a sequence number",
                     Plural(subject.contents.unsequenced, "entry", "entries"))},
        TableFix::Manual(""));
  } else if (stats.max_sequence_number > last) {
    // When the snapshot's own number is too high as well, that is the fault to report.
    if (subject.snapshot.sequence_number > last) return;
    add({kSequenceNumberWrong,
         fmt::format(
             "an entry has sequence number {}, above the table's last, {}: new deletes will "
             "pass it by",
             stats.max_sequence_number, last),
         std::to_string(stats.max_sequence_number), std::to_string(last)},
        TableFix::Manual(""));
  } else if (listed > stats.min_sequence_number) {
    add({kSequenceNumberWrong,
         fmt::format("listed with minimum sequence number {}, but an entry has {}", listed,
                     stats.min_sequence_number),
         std::to_string(listed), std::to_string(stats.min_sequence_number)},
        TableFix::Safe({Remedy::kRelist}));
  }
}

}  // namespace caulk::rules
