// Table and partition statistics files. They hold nothing that cannot be computed again.

#include "base/error.h"
#include "rules/table/table.h"

namespace caulk::rules {

const FindingInfo kStatisticsFileDamaged = {
    .kind = FindingKind::kStatisticsFileDamaged,
    .code = "TAB013",
    .name = "statistics-file-damaged",
    .severity = Severity::kError,
    .summary = "a statistics file is missing, or is not the file that the metadata describes",
    .impact =
        "Engines that plan with it fail, and so does computing the next one. For a snapshot that "
        "has expired it is a warning.",
    .cause =
        "An orphan cleanup that does not know statistics files removed it, or a copy of the table "
        "left it out.",
    .remedy = "Drop the reference, and compute the statistics again with an engine."};

void JudgeStatisticsFiles(const TableSubject& subject, TableFaults& faults) {
  const TableMetadata& table = subject.table;
  for (size_t i = subject.statistics.size(); i-- > 0;) {
    const Status& read = subject.statistics[i];
    if (read.ok()) continue;
    const bool of_table = i < table.statistics.size();
    const size_t index = of_table ? i : i - table.statistics.size();
    const iceberg::StatisticsFile& file =
        (of_table ? table.statistics : table.partition_statistics)[index];
    const TableFault::Place place{.file = file.path, .snapshot_id = file.snapshot_id};
    if (!IsLoss(read)) {
      faults.push_back(
          TableFault::Make(place, {kFileUnchecked, read.error().message}, TableFix::None()));
      continue;
    }
    const std::string pointer =
        fmt::format("/{}statistics/{}", of_table ? "" : "partition-", index);
    faults.push_back(TableFault::Make(
        place,
        {.kind = kStatisticsFileDamaged,
         .message =
             fmt::format("the {} statistics of snapshot {}: {}", of_table ? "table" : "partition",
                         file.snapshot_id,
                         read.Is(ErrorKind::kNotFound) ? "not in storage" : read.error().message),
         .severity = table.FindSnapshot(file.snapshot_id) ? Severity::kError : Severity::kWarning},
        TableFix::Safe({.action = Remedy::kEdit, .edits = {{pointer}}})));
  }
}

}  // namespace caulk::rules
