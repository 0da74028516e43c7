#include "scan/rescue.h"

namespace caulk::scan {

using iceberg::ContentFile;

Rescuer::Rescuer(const evidence::TableAccess& access, const findings::Scope& scope,
                 Progress& progress)
    : storage_(*access.storage),
      progress_(progress),
      // What is about to be put back is read whole.
      scope_{.depth = scope.for_repair ? Depth::kData : std::max(scope.depth, Depth::kFooters),
             .column_metrics = scope.column_metrics,
             .restore_from = scope.restore_from},
      lane_(access, scope_, progress),
      vectors_(storage_) {}

Status Rescuer::Rescue(const ContentFile& file, const iceberg::BoundSpec* spec, bool is_comparable,
                       Examination& examination) {
  CAULK_TRY(progress_.Advance(0));
  Examination alone;
  CAULK_TRY(lane_.Examine(file, spec, is_comparable, nullptr, alone));
  if (!file.IsDeletionVector() || file.path != last_path_) {
    CAULK_ASSIGN(last_search_, evidence::SearchCopies(
                                   storage_, scope_.restore_from,
                                   {file.path, examination.sighting == findings::Sighting::kMissing,
                                    file.size_bytes},
                                   [&](const std::string& path) {
                                     ContentFile copy = file;
                                     copy.path = path;
                                     return Prove(copy, spec, is_comparable, alone.faults);
                                   }));
    last_path_ = file.path;
  }
  rules::JudgeCopies(file, last_search_, std::move(alone.faults), examination.faults);
  // What a broken file says of itself is no evidence once it is to be replaced.
  if (last_search_.restore && examination.sighting == findings::Sighting::kSeen)
    examination = {.faults = std::move(examination.faults)};
  return {};
}

Status Rescuer::Prove(const ContentFile& copy, const iceberg::BoundSpec* spec, bool is_comparable,
                      const findings::Faults& alone) {
  const auto judge = [&](const Result<FileTail>& tail) -> Status {
    CAULK_TRY(tail);
    Examination examination;
    CAULK_TRY(lane_.Examine(copy, spec, is_comparable, &tail, examination));
    CAULK_TRY(rules::JudgeCopy(examination.faults, alone));
    if (!copy.IsDeletionVector()) return {};
    CAULK_ASSIGN(const bool is_whole, vectors_.AllAreProven(copy.path, *tail));
    return is_whole ? Status() : Corrupt("another of its vectors is damaged");
  };
  const FileRequest request{copy.path, lane_.TailBytes(copy)};
  Status status;
  storage_.ReadTails({&request, 1},
                     [&](size_t, const Result<FileTail>& tail) { status = judge(tail); });
  return status;
}

}  // namespace caulk::scan
