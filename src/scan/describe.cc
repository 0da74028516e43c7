#include "scan/describe.h"

#include "base/error.h"
#include "formats/file_format.h"
#include "rules/entry/entry.h"

namespace caulk::scan {
namespace {

using iceberg::ContentFile;

constexpr size_t kBatch = 256;

bool HasCurrentColumn(const iceberg::TableModel& table, const evidence::EntryEvidence& seen) {
  return seen.layout != nullptr && seen.layout->identified &&
         std::ranges::any_of(std::span(seen.layout->sources).first(table.current_columns().size()),
                             [](const evidence::Source& source) { return source.index >= 0; });
}

bool IsOfAnotherTable(const findings::Faults& faults) {
  return faults.Find(FindingKind::kFieldIdsForeign) != nullptr ||
         faults.Find(FindingKind::kColumnTypeWrong) != nullptr;
}

}  // namespace

Describer::Describer(const evidence::TableAccess& access, Progress& progress,
                     std::span<const evidence::UnreferencedFile> files)
    : table_(*access.table),
      storage_(*access.storage),
      progress_(progress),
      files_(files),
      footers_(table_, footer_scope_, storage_, [&progress] { return progress.Cancelled(); }),
      rows_(table_, row_scope_, storage_, [&progress] { return progress.Cancelled(); }) {}

ContentFile Describer::Blank(uint32_t index) const {
  const std::string& path = files_[index].path;
  const std::optional<formats::FileFormat> format = formats::FormatByEnding(path);
  return {.path = path,
          .format = format == formats::FileFormat::kOrc    ? "ORC"
                    : format == formats::FileFormat::kAvro ? "AVRO"
                                                           : "PARQUET",
          .size_bytes = files_[index].size_bytes};
}

Status Describer::Describe(std::span<const uint32_t> indexes, const iceberg::BoundSpec& spec,
                           bool with_statistics, const Visitor& visit) {
  while (!indexes.empty()) {
    const std::span<const uint32_t> batch = indexes.first(std::min(indexes.size(), kBatch));
    indexes = indexes.subspan(batch.size());
    std::vector<FileRequest> requests;
    for (const uint32_t index : batch)
      requests.push_back({files_[index].path, footers_.TailBytes(Blank(index))});
    Status status;
    storage_.ReadTails(requests, [&](size_t i, const Result<FileTail>& tail) {
      if (status.ok()) status = DescribeOne(batch[i], spec, with_statistics, tail, visit);
    });
    CAULK_TRY(status);
    CAULK_TRY(progress_.Advance(0));
  }
  return {};
}

Status Describer::DescribeOne(uint32_t index, const iceberg::BoundSpec& spec, bool with_statistics,
                              const Result<FileTail>& tail, const Visitor& visit) {
  ContentFile file = Blank(index);
  // A footer seldom proves a bucket, or a string that is longer than its statistics.
  for (evidence::Examiner* examiner : {&footers_, &rows_}) {
    evidence::EntryEvidence seen;
    CAULK_TRY(examiner->Examine(file, &spec, &tail, seen));
    if (seen.failure) return IsLoss(*seen.failure) ? Status() : *seen.failure;
    if (!seen.TrueRows() || seen.info.size_bytes != file.size_bytes ||
        !HasCurrentColumn(table_, seen))
      return {};
    file.record_count = *seen.TrueRows();
    const rules::EntrySubject subject{
        table_, file, seen, columns_.Gather(table_, file, seen), &spec, true, with_statistics};
    const findings::Edit partition{.field = findings::EntryField::kPartition,
                                   .after = rules::ProvenPartition(subject)};
    if (!partition.after) continue;
    SetField(file, partition);
    findings::Faults faults;
    rules::JudgeEntry(subject, faults);
    if (IsOfAnotherTable(faults)) return {};
    for (const findings::Fault& fault : faults.all()) {
      if (fault.finding.kind != FindingKind::kStatisticAbsent ||
          fault.finding.fix != FixSafety::kSafe)
        continue;
      for (const findings::Edit& edit : fault.edits) SetField(file, edit);
    }
    return visit(index, file);
  }
  return {};
}

}  // namespace caulk::scan
