#include "scan/loads.h"

#include "findings/blocks.h"

namespace caulk::scan {

using checkpoint::Receipt;
using rules::PartitionLoads;

void MergeLoads(const PartitionLoads& more, PartitionLoads& sum) {
  for (const auto& [partition, load] : more) sum[partition].Merge(load);
}

Result<Receipt> StoreLoads(const TaskBlocks& blocks, int64_t partition,
                           const PartitionLoads& loads) {
  findings::BlockSink sink(blocks, partition);
  for (const auto& item : loads) sink.AddBytes(archive::Encode(std::tie(item)));
  return sink.Finish();
}

Result<PartitionLoads> ReadLoads(const TaskBlocks& blocks, std::span<const Receipt> stored) {
  PartitionLoads sum;
  for (const Receipt& block : stored) {
    CAULK_TRY(findings::ForEachFrame(block, blocks, [&](std::string_view frame) -> Status {
      CAULK_ASSIGN(const auto more, archive::Decode<std::tuple<PartitionLoads>>(frame));
      MergeLoads(std::get<0>(more), sum);
      return {};
    }));
  }
  return sum;
}

Result<Receipt> LoadAdder::Run(const Task& task) {
  CAULK_ASSIGN(const PartitionLoads sum, ReadLoads(runtime_.blocks, task));
  return StoreLoads(runtime_.blocks, partition_, sum);
}

}  // namespace caulk::scan
