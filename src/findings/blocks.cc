#include "findings/blocks.h"

#include "findings/stored_form.h"

namespace caulk::findings {
namespace {

constexpr size_t kFrameBytes = 256 << 10;

}  // namespace

BlockSink::BlockSink(const TaskBlocks& blocks, int64_t partition)
    : writer_(checkpoint::BlockWriter::Open(blocks.outputs, partition, blocks.settings)) {}

void BlockSink::Add(const EntryRecord& record) {
  protozero::pbf_writer writer(frame_);
  archive::Put(writer, 1, record);
  Added();
}

void BlockSink::AddBytes(std::string_view bytes) {
  frame_.append(bytes);
  Added();
}

void BlockSink::Added() {
  ++items_;
  if (frame_.size() >= kFrameBytes) Flush();
}

void BlockSink::Flush() {
  if (writer_.ok() && items_ > 0) {
    if (const Status status = (*writer_)->Append(frame_, items_); !status.ok())
      writer_ = status.error();
  }
  frame_.clear();
  items_ = 0;
}

Result<checkpoint::Receipt> BlockSink::Finish() {
  Flush();
  CAULK_TRY(writer_);
  return (*writer_)->Finish();
}

RecordStream::RecordStream(const checkpoint::Receipt& block, const TaskBlocks& blocks)
    : frames_(block.rows == 0 ? nullptr : checkpoint::OpenPartition(block, blocks.stores)) {}

Result<bool> RecordStream::HasNext() {
  while (next_ == encoded_.size()) {
    if (frames_ == nullptr) return false;
    CAULK_ASSIGN(std::optional<checkpoint::Bytes> frame, frames_->Next());
    if (!frame) {
      frames_.reset();
      continue;
    }
    frame_ = *std::move(frame);
    CAULK_ASSIGN(std::tie(encoded_),
                 archive::Decode<std::tuple<std::vector<std::string_view>>>(frame_.view));
    next_ = 0;
  }
  return true;
}

Result<EntryRecord*> RecordStream::Peek() {
  if (!decoded_) {
    CAULK_ASSIGN(const bool has_next, HasNext());
    if (!has_next) return nullptr;
    CAULK_ASSIGN(decoded_, archive::Decode<EntryRecord>(encoded_[next_]));
  }
  return &*decoded_;
}

void RecordStream::Pop() {
  ++next_;
  decoded_.reset();
}

Result<EntryRecord*> RecordStream::Seek(uint32_t manifest, iceberg::EntryPosition position) {
  for (;; Pop()) {
    CAULK_ASSIGN(const bool has_next, HasNext());
    if (!has_next) return nullptr;
    EntryRef ref;
    if (decoded_) {
      ref = decoded_->ref;
    } else {
      CAULK_ASSIGN(std::tie(ref), archive::Decode<std::tuple<EntryRef>>(encoded_[next_]));
    }
    const auto order = std::tie(ref.manifest, ref.position) <=> std::tie(manifest, position);
    if (order == 0) return Peek();
    if (order > 0) return nullptr;
  }
}

Status ForEachRecord(const checkpoint::Receipt& block, const TaskBlocks& blocks,
                     const std::function<Status(EntryRecord&)>& visit) {
  for (RecordStream stream(block, blocks);; stream.Pop()) {
    CAULK_ASSIGN(EntryRecord * record, stream.Peek());
    if (record == nullptr) return {};
    CAULK_TRY(visit(*record));
  }
}

Status ForEachFrame(const checkpoint::Receipt& block, const TaskBlocks& blocks,
                    const std::function<Status(std::string_view)>& visit) {
  for (const auto frames = checkpoint::OpenPartition(block, blocks.stores);;) {
    CAULK_ASSIGN(const std::optional<checkpoint::Bytes> frame, frames->Next());
    if (!frame) return {};
    CAULK_TRY(visit(frame->view));
  }
}

Result<checkpoint::Seal> SealBlocks(std::span<const checkpoint::Receipt> accepted) {
  checkpoint::Directory directory;
  for (const checkpoint::Receipt& receipt : accepted) CAULK_TRY(directory.Accept(receipt));
  CAULK_ASSIGN(checkpoint::SealOutcome outcome, directory.SealPartitions(std::ssize(accepted)));
  return std::move(outcome.seal);
}

TaskBlocks MakeScratchBlocks(int64_t memory_bytes) {
  const auto store = checkpoint::MakeLocalStore({.memory_bytes = memory_bytes});
  return {{store}, std::make_shared<checkpoint::Stores>(checkpoint::Access{.local = store})};
}

}  // namespace caulk::findings
