// Makes the entry of a data file that has none, by the rules that mend entries.

#pragma once

#include "base/progress.h"
#include "evidence/column_facts.h"
#include "evidence/examiner.h"
#include "evidence/table_access.h"
#include "evidence/unreferenced.h"

namespace caulk::scan {

/// For one thread.
class Describer {
 public:
  /// `file` is valid only during the call.
  using Visitor = std::function<Status(uint32_t index, const iceberg::ContentFile& file)>;

  Describer(const evidence::TableAccess& access, Progress& progress,
            std::span<const evidence::UnreferencedFile> files);

  /// Visits, in any order, those of the files with these indexes that are whole data files of this
  /// table and lie in one partition of `spec`.
  Status Describe(std::span<const uint32_t> indexes, const iceberg::BoundSpec& spec,
                  bool with_statistics, const Visitor& visit);

 private:
  Status DescribeOne(uint32_t index, const iceberg::BoundSpec& spec, bool with_statistics,
                     const Result<FileTail>& tail, const Visitor& visit);
  iceberg::ContentFile Blank(uint32_t index) const;

  const iceberg::TableModel& table_;
  Storage& storage_;
  Progress& progress_;
  std::span<const evidence::UnreferencedFile> files_;
  const findings::Scope footer_scope_{.depth = Depth::kFooters};
  const findings::Scope row_scope_{.depth = Depth::kData};
  evidence::Examiner footers_;
  evidence::Examiner rows_;
  evidence::ColumnTable columns_;
};

}  // namespace caulk::scan
