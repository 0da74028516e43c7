#pragma once

#include "base/error.h"
#include "base/progress.h"
#include "evidence/examiner.h"
#include "evidence/table_access.h"
#include "rules/entry/entry.h"
#include "scan/memo.h"

namespace caulk::scan {

/// Has entries examined and judged. For one thread.
class Lane {
 public:
  Lane(const evidence::TableAccess& access, const findings::Scope& scope, Progress& progress)
      : table_(*access.table),
        scope_(scope),
        examiner_(table_, scope, *access.storage, [&progress] { return progress.Cancelled(); }) {}

  int64_t TailBytes(const iceberg::ContentFile& file) const { return examiner_.TailBytes(file); }

  Status Examine(const iceberg::ContentFile& file, const iceberg::BoundSpec* spec,
                 bool is_comparable, const Result<FileTail>* tail, Examination& out) {
    evidence::EntryEvidence seen;
    const bool has_partition = is_comparable && file.content == iceberg::Content::kData;
    CAULK_TRY(examiner_.Examine(file, has_partition ? spec : nullptr, tail, seen));
    const bool has_columns = scope_.column_metrics && !seen.vector && !seen.failure;
    out.remarks = rules::JudgeEntry({table_, file, seen,
                                     has_columns ? columns_.Gather(table_, file, seen)
                                                 : std::span<const evidence::ColumnFacts>(),
                                     spec, is_comparable, scope_.backfill},
                                    out.faults);
    out.sighting = seen.sighting;
    out.info = std::move(seen.info);
    out.true_rows = seen.TrueRows();
    out.row_paths = std::move(seen.row_paths);
    out.all_row_paths = seen.all_row_paths;
    return {};
  }

 private:
  const iceberg::TableModel& table_;
  const findings::Scope& scope_;
  evidence::Examiner examiner_;
  evidence::ColumnTable columns_;
};

}  // namespace caulk::scan
