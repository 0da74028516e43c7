#include "scan/pipeline.h"

#include "findings/blocks.h"
#include "scan/carryover.h"

namespace caulk::scan {
namespace {

using checkpoint::Receipt;
using evidence::TableAccess;
using findings::ManifestContents;
using Outputs = std::vector<std::optional<Inspector::Output>>;

constexpr size_t kMaxGroups = 256;  // Each may have a frame in every joiner's block.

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
      if (output.needs_settling.size() != output.slices.size())
        return Corrupt("it is of an earlier form");
      std::vector<Receipt*> receipts = {&output.records, &output.facts};
      if (output.loads) receipts.push_back(&*output.loads);
      for (auto& [slice, stored] : output.row_ids) receipts.push_back(&stored.block);
      for (Receipt* receipt : receipts) {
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

/// A unit that is carried over whole takes less time than starting a thread does.
int ThreadsFor(const std::vector<Unit>& units, const Runtime& runtime, const ScanInput& input) {
  if (runtime.carryover == nullptr || input.scope.depth == Depth::kData) return runtime.threads;
  const bool has_deletes = input.has_deletes();
  const auto is_new = [&](const Slice& slice) {
    return !runtime.carryover->Find({input.manifests[slice.manifest], slice.bytes, has_deletes});
  };
  const int64_t to_read = std::ranges::count_if(
      units, [&](const Unit& unit) { return std::ranges::any_of(unit.slices, is_new); });
  return static_cast<int>(std::clamp<int64_t>(to_read, 1, runtime.threads));
}

/// The facts that can come to links, as one block.
Result<Receipt> StoreCarriedFacts(const Runtime& runtime, const Inspection& inspection) {
  std::vector<Carryover::Placed> slices;
  for (const Unit& unit : inspection.units) {
    for (size_t i = 0; i < unit.slices.size(); ++i) {
      const uint32_t manifest = unit.slices[i].manifest;
      if (!inspection.contents[manifest].failure)
        slices.push_back({inspection.outputs[unit.index].carried[i], unit.index, manifest});
    }
  }
  findings::BlockSink sink(runtime.blocks, 0);
  for (const Fact& fact : runtime.carryover->Advance(slices))
    sink.AddBytes({reinterpret_cast<const char*>(&fact), sizeof fact});
  return sink.Finish();
}

std::vector<Settler::Task> GroupUnits(const Inspection& inspection, Shuffle& links) {
  std::vector<Settler::Task> tasks;
  for (size_t group = 0; group < links.shares.size(); ++group) {
    Settler::Task task{.links = std::move(links.shares[group])};
    for (size_t unit = group; unit < inspection.units.size(); unit += links.shares.size()) {
      const std::vector<uint8_t>& needs = inspection.outputs[unit].needs_settling;
      if (!task.links.empty() || std::ranges::count(needs, 1) > 0)
        task.units.push_back({inspection.units[unit], needs});
    }
    if (!task.units.empty()) tasks.push_back(std::move(task));
  }
  return tasks;
}

Status AddLoads(const TableAccess& access, const Runtime& runtime, const Inspection& inspection,
                Settler::Input& input) {
  std::vector<Receipt> stored;
  for (const Inspector::Output& output : inspection.outputs) {
    if (output.loads) stored.push_back(*output.loads);
    for (const Carryover::Slice& slice : output.carried)
      MergeLoads(slice->partitions, input.partitions);
  }
  if (stored.empty()) return {};
  if (runtime.engine == nullptr) {
    CAULK_ASSIGN(input.partitions, ReadLoads(runtime.blocks, stored));
    return {};
  }
  return RunStage<LoadAdder>(access, runtime, {0}, {stored}, [&](size_t, Receipt& sum) {
    input.loads = {std::move(sum)};
    return Status::Ok();
  });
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
  runtime.threads = ThreadsFor(tasks, runtime, input);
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
  Joiner::Input facts{.groups =
                          static_cast<uint32_t>(std::min(inspection.units.size(), kMaxGroups))};
  std::vector<Receipt> records;
  for (const Inspector::Output& output : inspection.outputs) {
    facts.facts.push_back(output.facts);
    records.push_back(output.records);
  }
  if (runtime.carryover != nullptr) {
    CAULK_ASSIGN(const Receipt carried, StoreCarriedFacts(runtime, inspection));
    facts.facts = {carried};
  }
  for (uint32_t i = 0; i < inspection.contents.size(); ++i) {
    if (inspection.contents[i].failure) facts.failed_manifests.push_back(i);
  }
  CAULK_ASSIGN(Shuffle links, JoinFacts(access, runtime, facts, keep_facts));

  const std::vector<Settler::Task> tasks = GroupUnits(inspection, links);
  if (tasks.empty()) return records;
  Settler::Input input{scan, records, std::move(facts.failed_manifests), snapshot,
                       std::move(links.blocks)};
  CAULK_TRY(AddLoads(access, runtime, inspection, input));
  CAULK_TRY(RunStage<Settler>(access, runtime, input, tasks,
                              [&](size_t, Settler::Output& output) -> Status {
                                for (Settler::Settled& settled : output) {
                                  records.at(settled.unit) = std::move(settled.records);
                                  Inspector::Output& inspected = inspection.outputs[settled.unit];
                                  for (auto& [slice, row_ids] : settled.row_ids) {
                                    inspected.slices.at(slice).row_ids = std::move(row_ids);
                                    inspected.row_ids.erase(slice);
                                  }
                                  inspected.row_ids.merge(settled.row_ids_aside);
                                }
                                return {};
                              }));
  DropBlocks(runtime.blocks, input.links);
  DropBlocks(runtime.blocks, input.loads);
  return records;
}

Result<findings::RowIdClaims> GatherRowIds(const Runtime& runtime, const ScanInput& input,
                                           const Inspection& inspection) {
  findings::RowIdClaims claims;
  for (const Unit& unit : inspection.units) {
    const Inspector::Output& output = inspection.outputs[unit.index];
    for (uint32_t i = 0; i < unit.slices.size(); ++i) {
      const uint32_t manifest = unit.slices[i].manifest;
      if (inspection.contents[manifest].failure) continue;
      findings::RowIdRanges row_ids = output.slices[i].row_ids;
      if (const auto aside = output.row_ids.find(i); aside != output.row_ids.end()) {
        CAULK_TRY(runtime.progress->Advance(0));
        CAULK_ASSIGN(row_ids, ReadRowIds(runtime.blocks, aside->second));
      }
      CAULK_TRY(claims.Add(manifest, input.manifests[manifest], row_ids));
    }
  }
  return claims;
}

}  // namespace caulk::scan
