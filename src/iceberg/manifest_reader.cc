#include "iceberg/manifest_reader.h"

#include "base/error.h"

namespace caulk::iceberg {
namespace {

constexpr size_t kMaxCachedDecoders = 64;
constexpr size_t kStreamingBatch = 16;
// Decoded, an entry can take twelve times its bytes.
constexpr size_t kMaxEntryBytes = 8 << 20;
constexpr size_t kMaxBatchBytes = 8 << 20;

Error Undecodable(EntryPosition position, size_t bytes_left) {
  if (bytes_left > kMaxEntryBytes) {
    return Fail(ErrorKind::kLimit, "an entry has more than {} bytes, or is damaged",
                kMaxEntryBytes);
  }
  return Corrupt("an entry in the block at byte {} does not decode", BlockOffset(position));
}

}  // namespace

Status ManifestReader::Open(Storage& storage, const ManifestFile& manifest,
                            const formats::AvroSlice& slice) {
  const bool same_file = std::exchange(header_path_, "") == manifest.path && slice.begin > 0;
  CAULK_TRY(avro_.Open(storage, manifest.path, slice, same_file ? avro_.header() : nullptr));
  auto found = decoders_.find(header().schema_json());
  if (found == decoders_.end()) {
    CAULK_ASSIGN(auto decoder, EntryDecoder::Compile(header().schema_json()));
    if (decoders_.size() == kMaxCachedDecoders) decoders_.clear();
    found = decoders_.emplace(header().schema_json(), std::move(decoder)).first;
  }
  decoder_ = found->second.get();
  manifest_ = &manifest;
  header_path_ = manifest.path;
  block_ = ByteReader();
  entries_left_ = inherited_rows_ = 0;
  return {};
}

Result<bool> ManifestReader::NextBlock() {
  if (block_.remaining() > 0) return Corrupt("a block holds more than its entries");
  formats::AvroBlock block;
  CAULK_ASSIGN(const bool found, avro_.Next(block));
  if (!found) return false;
  if (block.row_count > std::ssize(block.bytes))
    return Corrupt("a block holds fewer entries than it states");
  if (block.row_count >> kPositionIndexBits != 0 ||
      block.offset >> (64 - kPositionIndexBits) != 0) {
    return Fail(ErrorKind::kLimit, "it is past 1 TiB, or has a block of 2^24 entries");
  }
  if (blocks_used_ == blocks_.size()) blocks_.emplace_back();
  std::vector<char>& kept = blocks_[blocks_used_];
  blocks_used_ += block.row_count > 0 ? 1 : 0;
  kept.assign(block.bytes.begin(), block.bytes.end());
  block_ = ByteReader({kept.data(), kept.size()});
  entries_left_ = block.row_count;
  next_position_ = static_cast<uint64_t>(block.offset) << kPositionIndexBits;
  return true;
}

Result<std::span<ManifestEntry>> ManifestReader::Next(size_t count) {
  if (std::exchange(batch_bytes_, 0) > kMaxBatchBytes) batch_.clear();
  // Of the last batch's blocks, only one that is still being read is needed.
  if (entries_left_ > 0) std::swap(blocks_[0], blocks_[blocks_used_ - 1]);
  blocks_used_ = entries_left_ > 0 ? 1 : 0;
  size_t size = 0;
  while (size < count && batch_bytes_ <= kMaxBatchBytes) {
    if (entries_left_ == 0) {
      CAULK_ASSIGN(const bool found, NextBlock());
      if (!found) break;
      continue;
    }
    if (size == batch_.size()) batch_.emplace_back();
    ManifestEntry& entry = batch_[size++];
    entry.position = EntryPosition{next_position_++};
    ByteReader reader({block_.position(), std::min(block_.remaining(), kMaxEntryBytes)});
    decoder_->Decode(reader, entry);
    if (!reader.ok()) return Undecodable(entry.position, block_.remaining());
    batch_bytes_ += block_.Bytes(reader.position() - block_.position()).size();
    --entries_left_;
    Inherit(entry);
  }
  return std::span(batch_).first(size);
}

void ManifestReader::Inherit(ManifestEntry& entry) {
  entry.file.spec_id = manifest_->spec_id;
  entry.file.is_misfiled = (entry.file.content == Content::kData) == manifest_->holds_deletes;
  if (!entry.snapshot_id) entry.snapshot_id = manifest_->added_snapshot_id;
  if (entry.status == EntryStatus::kAdded || manifest_->sequence_number == 0) {
    if (!entry.sequence_number) entry.sequence_number = manifest_->sequence_number;
    if (!entry.file_sequence_number) entry.file_sequence_number = manifest_->sequence_number;
  }
  entry.inherited_rows_before = inherited_rows_;
  if (entry.is_live() && !entry.file.first_row_id) {
    inherited_rows_ = WrappingAdd(inherited_rows_, entry.file.record_count);
  }
}

Status ManifestReader::ForEach(const std::function<Status(const ManifestEntry&)>& visit) {
  while (true) {
    CAULK_ASSIGN(const std::span<ManifestEntry> batch, Next(1));
    if (batch.empty()) return {};
    CAULK_TRY(visit(batch[0]));
  }
}

Status ManifestReader::ForEachLive(const std::function<Status(ManifestEntry&)>& visit) {
  while (true) {
    CAULK_ASSIGN(const std::span<ManifestEntry> batch, Next(kStreamingBatch));
    if (batch.empty()) return {};
    for (ManifestEntry& entry : batch) {
      if (entry.is_live()) CAULK_TRY(visit(entry));
    }
  }
}

Result<const ManifestEntry*> ManifestReader::Fetch(Storage& storage, const ManifestFile& manifest,
                                                   EntryPosition position) {
  const int64_t offset = BlockOffset(position);
  const bool just_ahead = header_path_ == manifest.path && entries_left_ > 0 &&
                          EntryPosition{next_position_} <= position &&
                          BlockOffset(EntryPosition{next_position_}) == offset;
  if (!just_ahead)
    CAULK_TRY(Open(storage, manifest, {.begin = offset, .end = offset + 1, .at_block = true}));
  while (true) {
    CAULK_ASSIGN(const std::span<ManifestEntry> batch, Next(1));
    if (batch.empty()) return Corrupt("{} changed while it was being read", manifest.path);
    if (batch[0].position == position) return batch.data();
  }
}

}  // namespace caulk::iceberg
