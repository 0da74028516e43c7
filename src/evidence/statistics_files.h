#pragma once

#include <vector>

#include "iceberg/table_metadata.h"

namespace caulk::evidence {

/// Reads the end of each of the table's `statistics`, and then of its `partition_statistics`.
/// kCorrupt is a file that does not parse, or is not of the recorded size.
std::vector<Status> ExamineStatisticsFiles(Storage& storage, const iceberg::TableMetadata& table);

}  // namespace caulk::evidence
