#include "scan/shuffle.h"

#include "checkpoint/one_frame.h"

namespace caulk::scan {

Result<Sent> Send(const TaskBlocks& blocks, int64_t partition, std::vector<std::string> parts) {
  Sent sent;
  for (uint32_t i = 0; i < parts.size(); ++i) {
    if (!parts[i].empty()) sent.receivers.push_back(i);
  }
  if (sent.receivers.empty()) return sent;
  CAULK_ASSIGN(const auto writer,
               checkpoint::BlockWriter::Open(blocks.outputs, partition, blocks.settings));
  for (const uint32_t i : sent.receivers) {
    const std::string frame = std::move(parts[i]);  // Freed as the block grows.
    CAULK_TRY(writer->Append(frame, 1));
  }
  CAULK_ASSIGN(sent.block, writer->Finish());
  return sent;
}

Status Shuffle::Accept(size_t sender, Sent& sent) {
  for (uint32_t frame = 0; frame < sent.receivers.size(); ++frame) {
    if (sent.receivers[frame] >= shares.size()) return Corrupt("a result is not its task's");
    shares[sent.receivers[frame]].push_back({static_cast<uint32_t>(sender), frame});
  }
  blocks[sender] = std::move(sent.block);
  return {};
}

Status Receive(const TaskBlocks& blocks, std::span<const checkpoint::Receipt> sent,
               std::span<const Share> shares,
               const std::function<Status(std::string_view)>& visit) {
  for (const Share& share : shares) {
    CAULK_ASSIGN(const checkpoint::Bytes frame,
                 checkpoint::ReadOneFrame(sent[share.sender], blocks.stores, share.frame));
    CAULK_TRY(visit(frame.view));
  }
  return {};
}

void DropBlocks(const TaskBlocks& blocks, std::span<const checkpoint::Receipt> dropped) {
  for (const checkpoint::Receipt& block : dropped) std::ignore = blocks.stores->Drop(block.copies);
}

}  // namespace caulk::scan
