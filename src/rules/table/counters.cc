// The table's counters, beside the numbers that are in use.

#include <fmt/core.h>

#include "rules/table/table.h"

namespace caulk::rules {

void JudgeCounters(const TableSubject& subject, TableFaults& faults) {
  const iceberg::TableMetadata& table = subject.table;
  if (table.format_version == 1 || table.snapshots.empty()) return;
  const int64_t last = table.last_sequence_number;
  const int64_t highest =
      std::ranges::max_element(table.snapshots, {}, &iceberg::Snapshot::sequence_number)
          ->sequence_number;
  if (highest <= last) return;
  faults.push_back(TableFault::Make(
      {.file = std::string(subject.metadata_location),
       .snapshot_id = subject.snapshot_id,
       .blocks_commits = true},
      {kSequenceNumberWrong,
       fmt::format("last-sequence-number is {}, but a snapshot has {}", last, highest),
       std::to_string(last), std::to_string(highest)},
      TableFix::Manual(fmt::format(
          "copy the metadata file, set last-sequence-number to {}, and register the copy",
          highest))));
}

}  // namespace caulk::rules
