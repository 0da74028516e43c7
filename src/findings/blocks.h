#pragma once

// Entry records, and whatever else stages pass on, as the frames of checkpoint blocks.

#include <functional>
#include <memory>

#include "caulk/engine.h"
#include "findings/record.h"

namespace caulk::findings {

/// Gathers encoded items into frames. A failure to store is kept for Finish.
class BlockSink {
 public:
  BlockSink(const TaskBlocks& blocks, int64_t partition);

  void Add(const EntryRecord& record);
  void AddBytes(std::string_view bytes);
  Result<checkpoint::Receipt> Finish();

 private:
  void Added();
  void Flush();

  Result<std::unique_ptr<checkpoint::BlockWriter>> writer_;
  std::string frame_;
  int64_t items_ = 0;
};

/// The records of a sealed block, in the order of their entries.
class RecordStream {
 public:
  RecordStream(const checkpoint::Receipt& block, const TaskBlocks& blocks);

  /// The next record, which stays until Pop; null at the end.
  Result<EntryRecord*> Peek();
  void Pop();

  /// Skips to the record of an entry, if it has one. Entries must be asked for in order. Of the
  /// records on the way it decodes only the start.
  Result<EntryRecord*> Seek(uint32_t manifest, iceberg::EntryPosition position);

 private:
  /// Whether there is a next record. It reads a frame if need be.
  Result<bool> HasNext();

  std::unique_ptr<checkpoint::FrameStream> frames_;
  checkpoint::Bytes frame_;
  std::vector<std::string_view> encoded_;  ///< The records of `frame_`.
  size_t next_ = 0;
  std::optional<EntryRecord> decoded_;  ///< The next one.
};

Status ForEachRecord(const checkpoint::Receipt& block, const TaskBlocks& blocks,
                     const std::function<Status(EntryRecord&)>& visit);

Status ForEachFrame(const checkpoint::Receipt& block, const TaskBlocks& blocks,
                    const std::function<Status(std::string_view)>& visit);

/// Seals the blocks that the engine accepted, which must be the partitions from 0 on.
Result<checkpoint::Seal> SealBlocks(std::span<const checkpoint::Receipt> accepted);

/// Blocks in this process, in memory up to a budget and then on disk.
TaskBlocks MakeScratchBlocks(int64_t memory_bytes = 64 << 20);

}  // namespace caulk::findings
