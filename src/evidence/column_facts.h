#pragma once

#include <span>
#include <vector>

#include "evidence/entry_evidence.h"

namespace caulk::evidence {

/// One column: what an entry records, and what its file proves in the table's units.
struct ColumnFacts {
  const int64_t* size_bytes = nullptr;
  const int64_t* values = nullptr;
  const int64_t* nulls = nullptr;
  const int64_t* nans = nullptr;
  const std::string_view* lower = nullptr;
  const std::string_view* upper = nullptr;

  const formats::ColumnEvidence* proven = nullptr;  ///< Null if the file says nothing of it.
};

/// Sets the two side by side for every column of the table, reusing its memory.
class ColumnTable {
 public:
  std::span<const ColumnFacts> Gather(const iceberg::TableModel& table,
                                      const iceberg::ContentFile& file, const EntryEvidence& seen);

 private:
  std::vector<ColumnFacts> blank_;
  std::vector<ColumnFacts> columns_;
  std::vector<formats::ColumnEvidence> converted_;
};

}  // namespace caulk::evidence
