#pragma once

// The rule for a data file that a commit removed while its entry had a wrong statistic.

#include "evidence/removal.h"
#include "findings/record.h"
#include "findings/table_fault.h"

namespace caulk::rules {

struct Removal {
  const iceberg::TableModel& table;
  const iceberg::Snapshot& commit;
  const findings::EntryRecord& entry;  ///< As the commit's parent has it.
  std::span<const evidence::AddedFile> added;
  /// Whether an added file has one of its rows; absent if they were not compared.
  std::optional<bool> shares_rows;
};

/// Whether a commit of this kind may have chosen files by their statistics.
bool MayRemoveByStatistics(const iceberg::Snapshot& commit);

/// Whether an engine that believed the entry could take all rows for matches of a filter.
bool CanMislead(const findings::Fault& fault);

/// Whether the verdict turns on `shares_rows`.
bool NeedsRows(const Removal& removal);

void JudgeRemoval(const Removal& removal, findings::TableFaults& faults);

}  // namespace caulk::rules
