#include "scan/row_ids.h"

#include "checkpoint/one_frame.h"
#include "scan/shuffle.h"

namespace caulk::scan {
namespace {

constexpr size_t kFewRanges = 16;  // They take about as much room as a receipt.

}  // namespace

Result<RowIdsAside> SetAside(const TaskBlocks& blocks, int64_t partition,
                             std::span<findings::RowIdRanges* const> slices) {
  std::vector<std::string> parts(slices.size());
  for (size_t i = 0; i < slices.size(); ++i) {
    if (slices[i] != nullptr && slices[i]->ranges.size() > kFewRanges)
      parts[i] = archive::Encode(std::exchange(*slices[i], {}));
  }
  CAULK_ASSIGN(const Sent sent, Send(blocks, partition, std::move(parts)));
  RowIdsAside aside;
  for (const uint32_t slice : sent.receivers)
    aside.emplace(slice, StoredRowIds{sent.block, std::ssize(aside)});
  return aside;
}

Result<findings::RowIdRanges> ReadRowIds(const TaskBlocks& blocks, const StoredRowIds& stored) {
  CAULK_ASSIGN(const checkpoint::Bytes frame,
               checkpoint::ReadOneFrame(stored.block, blocks.stores, stored.frame));
  return archive::Decode<findings::RowIdRanges>(frame.view);
}

}  // namespace caulk::scan
