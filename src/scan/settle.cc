#include "scan/settle.h"

#include "findings/blocks.h"
#include "scan/peers.h"

namespace caulk::scan {

using findings::EntryRecord;

Result<Settler::Output> Settler::Run(const Task& task) {
  const ScanInput& scan = input_.scan;
  Peers peers(access_, runtime_, input_);
  findings::RecordStream earlier(input_.records[task.unit.index], runtime_.blocks);
  findings::BlockSink sink(runtime_.blocks, task.partition);
  Output output;
  for (const Slice& slice : task.unit.slices) {
    findings::RowIdRanges& row_ids = output.row_ids.emplace_back();
    if (std::ranges::binary_search(input_.failed_manifests, slice.manifest)) continue;
    const iceberg::ManifestFile& manifest = scan.manifests[slice.manifest];
    CAULK_TRY(runtime_.progress->Advance(0));
    CAULK_TRY(reader_.Open(*access_.storage, manifest, slice.bytes));
    const iceberg::BoundSpec* spec = TupleSpec(*access_.table, manifest, reader_.decoder());
    CAULK_TRY(reader_.ForEachLive([&](const iceberg::ManifestEntry& entry) -> Status {
      const EntryRef ref{task.unit.index, slice.manifest, entry.position};
      const bool counts = scan.Counts(slice.manifest, entry.position);
      CAULK_ASSIGN(EntryRecord * found, earlier.Seek(ref.manifest, ref.position));
      EntryRecord record = found ? *found : EntryRecord::Blank(entry, ref, spec);
      if (counts && scan.scope.Selects(entry.file, spec, access_.storage_options.map_prefix)) {
        CAULK_ASSIGN(const rules::PathGroup group,
                     peers.Gather(entry, spec, record,
                                  std::ranges::equal_range(task.links, ref, {}, &Link::ref)));
        findings::Faults faults = findings::Faults::Continuing(std::move(record.faults));
        rules::JudgePath(group, faults);
        record.faults = faults.Take();
      }
      if (!record.faults.empty()) sink.Add(record);
      if (entry.file.content == iceberg::Content::kData && manifest.first_row_id) {
        const bool is_surplus =
            std::ranges::any_of(record.faults, [](const findings::Fault& fault) {
              return fault.rests_on_peers && fault.Find(findings::EntryField::kEntry);
            });
        row_ids.Add(entry, is_surplus || !counts ? std::nullopt : std::optional(record.true_rows));
      }
      return {};
    }));
  }
  CAULK_ASSIGN(output.records, sink.Finish());
  return output;
}

}  // namespace caulk::scan
