// The table's counters, beside the numbers that are in use.

#include <unordered_map>

#include "base/text.h"
#include "rules/table/table.h"

namespace caulk::rules {

const FindingInfo kCounterLow = {
    .kind = FindingKind::kCounterLow,
    .code = "TAB004",
    .name = "counter-low",
    .severity = Severity::kError,
    .summary = "a counter of the metadata file is absent, or below an id that is in use",
    .impact =
        "Java cannot load the table, or the next column, partition field or row gets an id that is "
        "taken.",
    .cause =
        "A writer left nested fields out of last-column-id, or dropped a counter that it does not "
        "know.",
    .remedy = "Raise the counter to the highest id in use."};

namespace {

using iceberg::Snapshot;

/// `highest` is absent if nothing is in use, and `start` is the counter's value then.
void JudgeCounter(const FindingInfo& kind, const char* name, std::optional<int64_t> stated,
                  std::optional<int64_t> highest, int64_t start, Harm if_low,
                  MetadataFaults& faults) {
  if (stated && stated >= highest) return;
  const int64_t meant = highest.value_or(start);
  faults.Mend(
      {kind,
       stated ? fmt::format("{} is {}, but it must be at least {}", name, *stated, meant)
              : fmt::format("{} is absent", name),
       stated ? std::optional(std::to_string(*stated)) : std::nullopt, std::to_string(meant)},
      stated ? if_low : Harm::kUnloadable, {SetNumber(fmt::format("/{}", name), meant)},
      fmt::format("it becomes {}", meant));
}

void JudgeSnapshotNumbers(const TableMetadata& table, MetadataFaults& faults) {
  std::unordered_map<int64_t, int64_t> numbers;
  for (const Snapshot& snapshot : table.snapshots) numbers[snapshot.id] = snapshot.sequence_number;
  for (const Snapshot& snapshot : table.snapshots) {
    const int64_t own = snapshot.sequence_number;
    if (table.format_version == 1 && own > 0) {
      return faults.Leave({kSequenceNumberWrong,
                           fmt::format("snapshot {} has sequence number {}, in format version 1",
                                       snapshot.id, own)},
                          Harm::kUnloadable);
    }
    const auto parent = numbers.find(snapshot.parent_id.value_or(-1));
    if (parent == numbers.end() || parent->second <= 0 || own > parent->second) continue;
    faults.Leave(
        {kSequenceNumberWrong, fmt::format("snapshot {} has sequence number {}, and its parent {}",
                                           snapshot.id, own, parent->second)},
        Harm::kUnwelcome);
  }
}

}  // namespace

int64_t RowIdsGivenOut(const TableMetadata& table) {
  Int128 end = 0;
  for (const Snapshot& snapshot : table.snapshots) {
    if (snapshot.first_row_id)
      end = std::max(end, Int128{*snapshot.first_row_id} + snapshot.added_rows.value_or(0));
  }
  return static_cast<int64_t>(std::min<Int128>(end, INT64_MAX));
}

void JudgeCounters(const TableMetadata& table, MetadataFaults& faults) {
  const iceberg::Stated& stated = table.stated;
  std::optional<int64_t> column;
  std::optional<int64_t> partition;
  std::optional<int64_t> sequence;
  const auto raise = [](std::optional<int64_t>& highest, int64_t id) {
    highest = std::max(highest.value_or(id), id);
  };
  for (const iceberg::Schema& schema : table.schemas) {
    for (const iceberg::Field& field : schema.fields) raise(column, field.id);
  }
  for (const iceberg::PartitionSpec& spec : table.specs) {
    for (const iceberg::PartitionField& field : spec.fields) raise(partition, field.field_id);
  }
  for (const Snapshot& snapshot : table.snapshots) raise(sequence, snapshot.sequence_number);

  JudgeCounter(kCounterLow, "last-column-id", stated.last_column_id, column, 0, Harm::kWrong,
               faults);
  if (table.format_version >= 2 || stated.last_partition_id) {
    JudgeCounter(kCounterLow, "last-partition-id", stated.last_partition_id, partition,
                 iceberg::kFirstPartitionFieldId - 1, Harm::kWrong, faults);
  }
  if (table.format_version >= 2) {
    JudgeCounter(kSequenceNumberWrong, "last-sequence-number", stated.last_sequence_number,
                 sequence, 0, Harm::kUnloadable, faults);
  }
  if (table.format_version >= 3) {
    JudgeCounter(table.next_row_id ? kRowIdOverlap : kCounterLow, "next-row-id", table.next_row_id,
                 RowIdsGivenOut(table), 0, Harm::kWrong, faults);
  }
  JudgeSnapshotNumbers(table, faults);
}

}  // namespace caulk::rules
