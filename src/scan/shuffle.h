#pragma once

// Passes bytes from every task of one stage to every task of the next. A sender stores one block,
// with a frame for each receiver, and a receiver reads only its own frames.

#include <functional>
#include <span>
#include <vector>

#include "caulk/engine.h"
#include "findings/stored_form.h"

namespace caulk::scan {

/// What one sender stored.
struct Sent {
  checkpoint::Receipt block;
  std::vector<uint32_t> receivers;  ///< Of each frame. With none, there is no block.
};

/// Stores those of `parts`, one for each receiver, that are not empty.
Result<Sent> Send(const TaskBlocks& blocks, int64_t partition, std::vector<std::string> parts);

struct Share {
  uint32_t sender = 0;
  uint32_t frame = 0;
};

/// The driver's view.
struct Shuffle {
  std::vector<checkpoint::Receipt> blocks;  ///< By sender.
  std::vector<std::vector<Share>> shares;   ///< By receiver.

  Shuffle(size_t senders, size_t receivers) : blocks(senders), shares(receivers) {}
  Status Accept(size_t sender, Sent& sent);
};

/// `sent` is Shuffle::blocks.
Status Receive(const TaskBlocks& blocks, std::span<const checkpoint::Receipt> sent,
               std::span<const Share> shares, const std::function<Status(std::string_view)>& visit);

/// Only space is at stake, so failures pass.
void DropBlocks(const TaskBlocks& blocks, std::span<const checkpoint::Receipt> dropped);

inline auto Members(Sent& v) { return std::tie(v.block, v.receivers); }
inline auto Members(Share& v) { return std::tie(v.sender, v.frame); }

}  // namespace caulk::scan
