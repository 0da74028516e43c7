#include "scan/table_check.h"

#include "base/error.h"
#include "base/escape.h"
#include "base/system.h"
#include "rules/table/table.h"

namespace caulk::scan {
namespace {

using findings::TableFault;
using findings::TableFaults;

void LeaveWhatCannotBeEdited(const catalog::TableHandle& handle, TableFaults& faults) {
  for (TableFault& fault : faults) {
    if (std::ranges::all_of(fault.remedy.edits, [&](const iceberg::MetadataEdit& edit) {
          return handle.CanEdit(edit.section());
        })) {
      continue;
    }
    fault.remedy = {};
    fault.finding.fix = FixSafety::kManual;
    fault.finding.advice = fmt::format(
        "this catalog cannot make the change. Stop the table's writers; write the mended file "
        "with: caulk repair {0} --detached; and register it with: caulk recover {0} --from FILE",
        ForShell(handle.name()));
  }
}

/// Another writer may have replaced statistics, and removed their file.
Status ForgetReplacedStatistics(catalog::TableHandle& handle, TableFaults& faults) {
  const auto is_of_statistics = [](const TableFault& fault) {
    return fault.finding.kind == FindingKind::kStatisticsFileDamaged;
  };
  if (std::ranges::none_of(faults, is_of_statistics) || handle.detached()) return {};
  CAULK_ASSIGN(const catalog::LoadedTable now, handle.Load());
  std::erase_if(faults, [&](const TableFault& fault) {
    const auto names = [&](const std::vector<iceberg::StatisticsFile>& files) {
      return std::ranges::count(files, fault.finding.file, &iceberg::StatisticsFile::path) > 0;
    };
    return is_of_statistics(fault) && !names(now.metadata->statistics) &&
           !names(now.metadata->partition_statistics);
  });
  return {};
}

}  // namespace

TableFaults CheckMetadata(const catalog::TableHandle& handle, const catalog::LoadedTable& table,
                          bool opens_statistics) {
  const std::vector<Status> statistics =
      opens_statistics ? evidence::ExamineStatisticsFiles(*handle.storage(), *table.metadata)
                       : std::vector<Status>();
  TableFaults faults;
  rules::JudgeMetadata({*table.metadata, table.metadata_location, NowMs(), statistics}, faults);
  LeaveWhatCannotBeEdited(handle, faults);
  return faults;
}

Result<SnapshotCheck> CheckTable(catalog::TableHandle& handle, const catalog::LoadedTable& table,
                                 const iceberg::Snapshot* snapshot, const CheckRequest& request) {
  TableFaults faults = CheckMetadata(handle, table, /*opens_statistics=*/true);
  CAULK_TRY(ForgetReplacedStatistics(handle, faults));
  CAULK_ASSIGN(const std::optional<catalog::WrongHint> hint, handle.FindWrongHint());
  if (hint) rules::JudgeHint(*hint, faults);
  if (const std::optional<std::string> elsewhere = handle.RecordedElsewhere(table))
    rules::JudgeLocation(table.metadata_location, *elsewhere, faults);

  const bool is_obscured = std::ranges::any_of(faults, &TableFault::obscures_files);
  CAULK_ASSIGN(SnapshotCheck check,
               CheckSnapshot(handle, table, is_obscured ? nullptr : snapshot, request));
  if (snapshot != nullptr) check.snapshot_id = snapshot->id;
  check.faults.insert(check.faults.begin(), faults.begin(), faults.end());
  return check;
}

Result<SnapshotCheck> CheckLostTable(catalog::TableHandle& handle, const Error& cause,
                                     std::string_view branch, const CheckRequest& request) {
  const Result<catalog::Pointer> pointer = handle.ReadPointer();
  if (!pointer.ok()) return cause;
  CAULK_ASSIGN(SnapshotCheck check,
               CheckSnapshot(handle, {nullptr, pointer->metadata_location}, nullptr, request));
  CAULK_ASSIGN(
      const evidence::MetadataSearch search,
      evidence::SearchMetadata(*check.access.storage, *request.progress, *pointer,
                               cause.kind == ErrorKind::kNotFound, request.scope.restore_from));
  if (const auto& restore = search.copies.restore; restore && restore->is_proven) {
    // What it names may be lost too.
    CAULK_ASSIGN(const auto table,
                 iceberg::ReadTableMetadata(*check.access.storage, restore->source));
    CAULK_ASSIGN(check,
                 CheckSnapshot(handle, {table, restore->source}, table->Head(branch), request));
    check.metadata_location = pointer->metadata_location;
  }
  CAULK_ASSIGN(const std::optional<catalog::WrongHint> hint, handle.FindWrongHint());
  if (hint && hint->version > hint->newest && search.earlier &&
      search.earlier->path == pointer->previous_location && !search.has_trace) {
    rules::JudgeHint(*hint, check.faults);
  } else {
    rules::JudgeLostMetadata(pointer->metadata_location, cause, search, check.faults);
  }
  return check;
}

}  // namespace caulk::scan
