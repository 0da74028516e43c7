#include "scan/settle.h"

#include "scan/peers.h"

namespace caulk::scan {

using findings::EntryRecord;

Result<Settler::Output> Settler::Run(const Task& task) {
  if (!input_.loads.empty() && !loads_) {
    CAULK_ASSIGN(loads_, ReadLoads(runtime_.blocks, input_.loads));
  }
  CAULK_ASSIGN(const std::vector<Link> links,
               ReceiveLinks(runtime_.blocks, input_.links, task.links));
  Peers peers(access_, runtime_, input_, loads_ ? *loads_ : input_.partitions);
  Output output;
  for (const Member& member : task.units) {
    const std::span<const Link> own = std::ranges::equal_range(
        links, member.unit.index, {}, [](const Link& link) { return link.ref.unit; });
    if (own.empty() && std::ranges::count(member.needs_settling, 1) == 0) continue;
    CAULK_ASSIGN(Settled settled, SettleUnit(member, own, peers));
    output.push_back(std::move(settled));
  }
  return output;
}

Result<Settler::Settled> Settler::SettleUnit(const Member& member, std::span<const Link> links,
                                             Peers& peers) {
  const Unit& unit = member.unit;
  findings::RecordStream earlier(input_.records[unit.index], runtime_.blocks);
  findings::BlockSink sink(runtime_.blocks, unit.index);
  Settled settled{unit.index};
  for (uint32_t i = 0; i < unit.slices.size(); ++i) {
    const Slice& slice = unit.slices[i];
    if (std::ranges::binary_search(input_.failed_manifests, slice.manifest)) continue;
    const std::span<const Link> own = std::ranges::equal_range(
        links, slice.manifest, {}, [](const Link& link) { return link.ref.manifest; });
    if (!own.empty() || member.needs_settling[i] != 0) {
      CAULK_ASSIGN(settled.row_ids[i], SettleSlice(unit.index, slice, own, peers, earlier, sink));
      continue;
    }
    CAULK_TRY(earlier.Seek(slice.manifest, {}));
    for (;; earlier.Pop()) {
      CAULK_ASSIGN(const EntryRecord* record, earlier.Peek());
      if (record == nullptr || record->ref.manifest != slice.manifest) break;
      sink.Add(*record);
    }
  }
  std::vector<findings::RowIdRanges*> row_ids(unit.slices.size());
  for (auto& [slice, ranges] : settled.row_ids) row_ids[slice] = &ranges;
  CAULK_ASSIGN(settled.row_ids_aside,
               SetAside(runtime_.blocks, std::ssize(input_.records) + unit.index, row_ids));
  CAULK_ASSIGN(settled.records, sink.Finish());
  return settled;
}

Result<findings::RowIdRanges> Settler::SettleSlice(uint32_t unit, const Slice& slice,
                                                   std::span<const Link> links, Peers& peers,
                                                   findings::RecordStream& earlier,
                                                   findings::BlockSink& sink) {
  const ScanInput& scan = input_.scan;
  const iceberg::ManifestFile& manifest = scan.manifests[slice.manifest];
  CAULK_TRY(runtime_.progress->Advance(0));
  CAULK_TRY(reader_.Open(*access_.storage, manifest, slice.bytes));
  const iceberg::BoundSpec* spec = TupleSpec(*access_.table, manifest, reader_.decoder());
  findings::RowIdRanges row_ids;
  CAULK_TRY(reader_.ForEachLive([&](const iceberg::ManifestEntry& entry) -> Status {
    const EntryRef ref{unit, slice.manifest, entry.position};
    const bool counts = scan.Counts(slice.manifest, entry.position);
    const bool is_data = entry.file.content == iceberg::Content::kData;
    const std::span<const Link> own = std::ranges::equal_range(links, ref, {}, &Link::ref);
    CAULK_ASSIGN(EntryRecord * found, earlier.Seek(ref.manifest, ref.position));
    std::optional<int64_t> rows = entry.file.record_count;
    // The rules for paths have nothing to say of a sound data file that nothing bears on.
    if (found != nullptr || !own.empty() || !is_data) {
      EntryRecord record = found ? *found : EntryRecord::Blank(entry, ref, spec);
      if (counts && scan.scope.Selects(entry.file, spec, access_.storage_options.map_prefix)) {
        CAULK_ASSIGN(const rules::PathGroup group, peers.Gather(entry, spec, record, own));
        findings::Faults faults = findings::Faults::Continuing(std::move(record.faults));
        rules::JudgePath(group, faults);
        record.faults = faults.Take();
      }
      if (!record.faults.empty()) sink.Add(record);
      const bool is_surplus = std::ranges::any_of(record.faults, [](const findings::Fault& fault) {
        return fault.rests_on_peers && fault.Find(findings::EntryField::kEntry);
      });
      rows = is_surplus ? std::nullopt : std::optional(record.true_rows);
    }
    if (is_data && manifest.first_row_id) row_ids.Add(entry, counts ? rows : std::nullopt);
    return {};
  }));
  return row_ids;
}

}  // namespace caulk::scan
