#include "scan/pipeline.h"

#include "findings/blocks.h"

namespace caulk::scan {
namespace {

using checkpoint::Receipt;
using evidence::TableAccess;
using findings::ManifestContents;
using Outputs = std::vector<std::optional<Inspector::Output>>;

constexpr int64_t kFactsPerRange = 1 << 16;
constexpr int64_t kMaxRanges = 64;  // Each range reads every fact.

/// Takes over the units that an interrupted run finished.
Status Resume(checkpoint::BlockStore& journal, const TaskBlocks& blocks, const ScanInput& input,
              Outputs& outputs) {
  CAULK_ASSIGN(const std::vector<Receipt> found, checkpoint::ReportBlocks(journal));
  for (const Receipt& block : found) {
    const int64_t unit =
        block.partition - Inspector::PartitionOf(input, Inspector::Block::kOutput, 0);
    if (unit < 0 || unit >= std::ssize(outputs)) continue;
    // A damaged block only means that its unit is done again.
    std::ignore = findings::ForEachFrame(block, blocks, [&](std::string_view frame) -> Status {
      CAULK_ASSIGN(Inspector::Output output, archive::Decode<Inspector::Output>(frame));
      for (Receipt* receipt : {&output.records, &output.facts}) {
        for (checkpoint::Copy& copy : receipt->copies) {
          copy.location = journal.location();
          CAULK_TRY(checkpoint::VerifyCopy(*receipt, copy, *blocks.stores));
        }
      }
      outputs[unit] = std::move(output);
      return {};
    });
  }
  return {};
}

std::vector<ManifestContents> MergeSlices(const TableAccess& access, const ScanInput& input,
                                          const Inspection& inspection) {
  std::vector<ManifestContents> contents(input.manifests.size());
  for (const Unit& unit : inspection.units) {
    for (size_t i = 0; i < unit.slices.size(); ++i) {
      const uint32_t manifest = unit.slices[i].manifest;
      contents[manifest].Merge(inspection.outputs[unit.index].slices[i],
                               access.table->FindSpec(input.manifests[manifest].spec_id));
    }
  }
  return contents;
}

/// Seals the outputs of units that were inspected together, and takes them in.
Status Accept(const std::vector<Unit>& units, Outputs& outputs, Inspection& inspection) {
  std::vector<Receipt> accepted;
  for (const auto block : {&Inspector::Output::records, &Inspector::Output::facts}) {
    for (const auto& output : outputs) accepted.push_back((*output).*block);
  }
  CAULK_ASSIGN(const checkpoint::Seal seal, findings::SealBlocks(accepted));
  inspection.outputs.resize(inspection.units.size());
  for (const Unit& unit : units) {
    Inspector::Output& output = inspection.outputs[unit.index] = *std::move(outputs[unit.slot]);
    output.records = seal.partitions[unit.slot];
    output.facts = seal.partitions[units.size() + unit.slot];
  }
  return {};
}

Result<std::vector<Link>> JoinFacts(const TableAccess& access, const Runtime& runtime,
                                    const Joiner::Input& input) {
  int64_t facts = 0;
  for (const Receipt& block : input.facts) facts += block.rows;
  const auto ranges =
      static_cast<uint32_t>(std::min((facts + kFactsPerRange - 1) / kFactsPerRange, kMaxRanges));
  std::vector<Joiner::Task> tasks;
  tasks.reserve(ranges);
  for (uint32_t range = 0; range < ranges; ++range) tasks.push_back({range, ranges});
  std::vector<Link> links;
  CAULK_TRY(RunStage<Joiner>(access, runtime, input, tasks, [&](size_t, Joiner::Output& output) {
    links.insert(links.end(), output.begin(), output.end());
    return Status::Ok();
  }));
  std::ranges::sort(links, {}, [](const Link& link) {
    return std::tie(link.ref, link.relation, link.role, link.peer);
  });
  return links;
}

}  // namespace

Result<Inspection> Inspect(const TableAccess& access, Runtime runtime, ScanInput& input,
                           const std::shared_ptr<checkpoint::BlockStore>& journal) {
  Inspection inspection{CutUnits(input.manifests)};
  input.units = static_cast<uint32_t>(inspection.units.size());
  Outputs outputs(input.units);
  if (journal != nullptr) {
    runtime.blocks.stores->Add(journal);
    runtime.blocks.outputs = {journal};
    CAULK_TRY(Resume(*journal, runtime.blocks, input, outputs));
  }
  int64_t entries = 0;
  for (const iceberg::ManifestFile& manifest : input.manifests)
    entries = WrappingAdd(entries, manifest.live_files());
  runtime.progress->Begin("checking", entries);
  std::vector<Unit> tasks;
  for (const Unit& unit : inspection.units) {
    if (!outputs[unit.index]) {
      tasks.push_back(unit);
      continue;
    }
    for (const ManifestContents& slice : outputs[unit.index]->slices)
      CAULK_TRY(runtime.progress->Advance(slice.stats.live_files()));
  }
  CAULK_TRY(RunStage<Inspector>(
      access, runtime, input, tasks, [&](size_t task, Inspector::Output& output) -> Status {
        const uint32_t unit = tasks[task].index;
        if (journal != nullptr) {
          findings::BlockSink sink(runtime.blocks,
                                   Inspector::PartitionOf(input, Inspector::Block::kOutput, unit));
          sink.AddBytes(archive::Encode(output));
          CAULK_TRY(sink.Finish());
        }
        outputs[unit] = std::move(output);
        return {};
      }));

  CAULK_TRY(Accept(inspection.units, outputs, inspection));
  inspection.contents = MergeSlices(access, input, inspection);
  return inspection;
}

Status InspectMore(const TableAccess& access, const Runtime& runtime, ScanInput& input,
                   const std::set<uint32_t>& changed, Inspection& inspection) {
  std::vector<Unit> tasks;
  std::ranges::copy_if(inspection.units, std::back_inserter(tasks), [&](const Unit& unit) {
    return std::ranges::any_of(
        unit.slices, [&](const Slice& slice) { return changed.contains(slice.manifest); });
  });
  for (Unit& unit : CutUnits(input.manifests, static_cast<uint32_t>(inspection.contents.size()))) {
    unit.index = static_cast<uint32_t>(inspection.units.size());
    tasks.push_back(inspection.units.emplace_back(std::move(unit)));
  }
  if (tasks.empty()) return {};
  input.units = 0;
  for (Unit& task : tasks) task.slot = input.units++;
  runtime.progress->Begin("checking what was found", 0);
  Outputs outputs(tasks.size());
  CAULK_TRY(RunStage<Inspector>(access, runtime, input, tasks,
                                [&](size_t task, Inspector::Output& output) {
                                  outputs[task] = std::move(output);
                                  return Status::Ok();
                                }));
  CAULK_TRY(Accept(tasks, outputs, inspection));
  inspection.contents = MergeSlices(access, input, inspection);
  return {};
}

Result<std::vector<Receipt>> Settle(const TableAccess& access, const Runtime& runtime,
                                    const ScanInput& scan, Inspection& inspection,
                                    SnapshotFacts snapshot, bool keep_facts) {
  Joiner::Input facts;
  std::vector<Receipt> records;
  for (const Inspector::Output& output : inspection.outputs) {
    facts.facts.push_back(output.facts);
    records.push_back(output.records);
  }
  for (uint32_t i = 0; i < inspection.contents.size(); ++i) {
    if (inspection.contents[i].failure) facts.failed_manifests.push_back(i);
  }
  CAULK_ASSIGN(const std::vector<Link> links, JoinFacts(access, runtime, facts));
  for (const Receipt& block : facts.facts) {
    if (!keep_facts) std::ignore = runtime.blocks.stores->Drop(block.copies);  // Only space.
  }

  std::vector<Settler::Task> tasks;
  for (const Unit& unit : inspection.units) {
    const auto own = std::ranges::equal_range(links, unit.index, {},
                                              [](const Link& link) { return link.ref.unit; });
    if (own.empty() && !inspection.outputs[unit.index].needs_settling) continue;
    tasks.push_back({unit, std::ssize(tasks), {own.begin(), own.end()}});
  }
  if (tasks.empty()) return records;
  Settler::Input input{scan, records, std::move(facts.failed_manifests), {}, snapshot};
  for (Inspector::Output& output : inspection.outputs) {
    for (const auto& [partition, load] : std::exchange(output.partitions, {}))
      input.partitions[partition].Merge(load);
  }
  std::vector<Receipt> accepted(tasks.size());
  CAULK_TRY(
      RunStage<Settler>(access, runtime, input, tasks, [&](size_t task, Settler::Output& output) {
        accepted[task] = std::move(output.records);
        std::vector<ManifestContents>& slices = inspection.outputs[tasks[task].unit.index].slices;
        for (size_t i = 0; i < slices.size(); ++i) slices[i].row_ids = std::move(output.row_ids[i]);
        return Status::Ok();
      }));
  CAULK_ASSIGN(const checkpoint::Seal seal, findings::SealBlocks(accepted));
  for (size_t task = 0; task < tasks.size(); ++task)
    records[tasks[task].unit.index] = seal.partitions[task];
  std::vector<ManifestContents> settled = MergeSlices(access, scan, inspection);
  for (size_t i = 0; i < settled.size(); ++i)
    inspection.contents[i].row_ids = std::move(settled[i].row_ids);
  return records;
}

}  // namespace caulk::scan
