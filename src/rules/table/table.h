#pragma once

// The rules for the table: pure functions of its metadata file and its place in the catalog.

#include "evidence/lost_metadata.h"
#include "rules/manifest/manifest.h"

namespace caulk::rules {

struct TableSubject {
  const iceberg::TableMetadata& table;
  std::string_view metadata_location;
  std::optional<int64_t> snapshot_id;  ///< The one that is being checked.
};

void JudgeCounters(const TableSubject& subject, TableFaults& faults);

/// A metadata file that failed to load with `cause`.
void JudgeLostMetadata(std::string_view location, const Error& cause,
                       const evidence::MetadataSearch& search, TableFaults& faults);

}  // namespace caulk::rules
