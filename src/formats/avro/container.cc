#include "formats/avro/container.h"

#include <algorithm>
#include <cstring>

#include "base/bytes.h"
#include "base/error.h"
#include "base/system.h"
#include "formats/avro/schema.h"
#include "formats/footer_parts.h"
#include "formats/limits.h"

namespace caulk::formats {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
constexpr int64_t kSyncBytes = 16;
constexpr int64_t kBlockHeadBytes = 20;  // Two varints at most.
constexpr int64_t kFetchBytes = 4 << 20;
constexpr int64_t kOverreadBytes = 128 << 10;  // Covers the block that runs past a slice's end.
constexpr int64_t kMaxMetadataKeys = 10'000;
constexpr size_t kBlockBytes = 128 << 10;

Result<Codec> CodecNamed(std::string_view name) {
  if (name.empty() || name == "null") return Codec::kNone;
  if (name == "deflate") return Codec::kDeflate;
  if (name == "snappy") return Codec::kSnappy;
  if (name == "zstandard") return Codec::kZstd;
  return Fail(ErrorKind::kUnsupported, "the Avro codec '{:.40}' is not supported", name);
}

/// False if the bytes end before the header does.
Result<bool> ParseHeader(std::string_view bytes, AvroHeader& header) {
  ByteReader reader(bytes);
  if (bytes.starts_with(kEncryptedStreamMagic)) {
    return Fail(ErrorKind::kUnavailable, "the file is encrypted");
  }
  if (reader.Bytes(kMagic.size()) != kMagic) {
    return bytes.empty() ? Corrupt("the file is empty") : Corrupt("this is not an Avro file");
  }
  int64_t keys = 0;
  while (int64_t count = ReadAvroItemCount(reader)) {
    for (; count > 0 && reader.ok(); --count) {
      if (++keys > kMaxMetadataKeys) {
        return Fail(ErrorKind::kLimit, "the Avro header has more than {} keys", kMaxMetadataKeys);
      }
      const std::string key(ReadAvroBytes(reader));
      header.metadata[key] = ReadAvroBytes(reader);
    }
  }
  header.sync = reader.Bytes(kSyncBytes);
  header.length_bytes = reader.position() - bytes.data();
  return reader.ok();
}

void AppendBytes(std::string& out, std::string_view bytes) {
  AppendZigZag(out, std::ssize(bytes));
  out += bytes;
}

}  // namespace

std::string_view AvroHeader::Get(std::string_view key) const {
  const auto found = metadata.find(key);
  return found == metadata.end() ? std::string_view() : found->second;
}

Status AvroReader::Open(Storage& storage, std::string_view path, const AvroSlice& slice,
                        std::shared_ptr<const AvroHeader> header) {
  storage_ = &storage;
  path_ = path;
  has_info_ = false;
  window_ = {};
  window_offset_ = next_offset_ = 0;
  header_ = std::move(header);
  // Until Start, this only sizes the first request.
  end_offset_ = slice.begin < kOverreadBytes ? slice.end : 0;
  if (header_ == nullptr) CAULK_TRY(ReadHeader());
  return Start(slice);
}

Status AvroReader::OpenBytes(std::string_view file) {
  storage_ = nullptr;
  info_ = {.size_bytes = std::ssize(file)};
  has_info_ = true;
  window_ = file;
  window_offset_ = next_offset_ = end_offset_ = 0;
  CAULK_TRY(ReadHeader());
  return Start({});
}

Result<std::string_view> AvroReader::Window(int64_t offset, int64_t length) {
  if (has_info_) {
    if (offset >= info_.size_bytes) return std::string_view();
    length = std::min(length, info_.size_bytes - offset);
  }
  if (offset < window_offset_ || offset + length > window_offset_ + std::ssize(window_)) {
    CAULK_TRY(Fetch(offset, length));
  }
  return window_.substr(offset - window_offset_);
}

Status AvroReader::Fetch(int64_t offset, int64_t length) {
  const int64_t ahead = std::clamp<int64_t>(end_offset_ - offset, 0, kFetchBytes);
  length = std::max(length, ahead) + kOverreadBytes;
  window_ = {};
  CAULK_ASSIGN(FileInfo info, storage_->ReadRange(path_, offset, length, buffer_));
  if ((has_info_ && info != info_) ||
      std::ssize(buffer_) < std::min(length, info.size_bytes - offset)) {
    return Fail(ErrorKind::kUnavailable, "{} changed while it was being read", path_);
  }
  info_ = std::move(info);
  has_info_ = true;
  window_ = buffer_;
  window_offset_ = offset;
  return Status::Ok();
}

Status AvroReader::ReadHeader() {
  for (int64_t length = 1;; length = std::ssize(window_) * 4) {
    CAULK_ASSIGN(const auto bytes, Window(0, std::min(length, kMaxAvroHeaderBytes)));
    auto header = std::make_shared<AvroHeader>();
    CAULK_ASSIGN(const bool whole, ParseHeader(bytes, *header));
    if (whole) {
      if (header->schema_json().empty()) return Corrupt("the Avro header has no schema");
      header_ = std::move(header);
      return Status::Ok();
    }
    if (std::ssize(bytes) >= info_.size_bytes) return Corrupt("the file ends in its Avro header");
    if (std::ssize(bytes) >= kMaxAvroHeaderBytes) {
      return Fail(ErrorKind::kLimit, "the Avro header has more than {} bytes", kMaxAvroHeaderBytes);
    }
  }
}

Status AvroReader::Start(const AvroSlice& slice) {
  codec_ = CodecNamed(header_->Get("avro.codec"));
  end_offset_ =
      slice.at_block ? slice.end : std::min(slice.end, INT64_MAX - kSyncBytes) + kSyncBytes;
  if (slice.at_block || slice.begin <= header_->length_bytes - kSyncBytes) {
    next_offset_ =
        slice.at_block ? std::max(slice.begin, header_->length_bytes) : header_->length_bytes;
    return Window(next_offset_, 1).status();
  }
  next_offset_ = end_offset_;
  for (int64_t offset = slice.begin; offset < slice.end;) {
    CAULK_ASSIGN(const auto bytes, Window(offset, kSyncBytes));
    if (std::ssize(bytes) < kSyncBytes) break;
    if (const void* found = memmem(bytes.data(), bytes.size(), header_->sync.data(), kSyncBytes)) {
      next_offset_ = offset + (static_cast<const char*>(found) - bytes.data()) + kSyncBytes;
      break;
    }
    offset += std::ssize(bytes) - kSyncBytes + 1;
  }
  return Status::Ok();
}

Result<bool> AvroReader::NextStored(AvroBlock& block) {
  const int64_t offset = next_offset_;
  if (offset >= end_offset_ || offset >= info_.size_bytes) return false;
  CAULK_ASSIGN(auto bytes, Window(offset, kBlockHeadBytes));
  ByteReader reader(bytes);
  const int64_t row_count = reader.ZigZag();
  const int64_t size = reader.ZigZag();
  const int64_t head = reader.position() - bytes.data();
  if (row_count < 0 || size < 0) return Corrupt("the Avro block at byte {} is damaged", offset);
  if (!reader.ok() || size > info_.size_bytes - offset - head - kSyncBytes) {
    return Corrupt("the Avro block at byte {} runs past the end of the file", offset);
  }
  if (size > kMaxBlockBytes) {
    return Fail(ErrorKind::kLimit, "an Avro block has more than {} bytes", kMaxBlockBytes);
  }
  const int64_t length = head + size + kSyncBytes;
  if (length > std::ssize(bytes)) {
    CAULK_ASSIGN(bytes, Window(offset, length));
  }
  if (bytes.substr(head + size, kSyncBytes) != header_->sync) {
    return Corrupt("the Avro block at byte {} has a wrong sync marker", offset);
  }
  block = {offset, row_count, bytes.substr(head, size)};
  next_offset_ += length;
  return true;
}

Result<bool> AvroReader::Next(AvroBlock& block) {
  CAULK_ASSIGN(const bool found, NextStored(block));
  if (!found) return false;
  CAULK_TRY(codec_);
  std::string_view stored = block.bytes;
  if (stored.empty() && block.row_count == 0) return true;
  uint32_t checksum = 0;
  if (*codec_ == Codec::kSnappy && stored.size() >= sizeof checksum) {
    stored.remove_suffix(sizeof checksum);
    checksum = __builtin_bswap32(LoadLittleEndian<uint32_t>(stored.data() + stored.size()));
  }
  const auto plain = decompressor_.Decompress(*codec_, stored, kMaxBlockBytes);
  if (!plain.ok()) {
    return plain.error().While("in the Avro block at byte", std::to_string(block.offset));
  }
  if (*codec_ == Codec::kSnappy && Crc32(*plain) != checksum) {
    return Corrupt("the Avro block at byte {} has a wrong checksum", block.offset);
  }
  block.bytes = *plain;
  return true;
}

AvroWriter::AvroWriter(FileWriter& file, std::string_view schema_json, Properties metadata)
    : file_(file), sync_(RandomBytes(kSyncBytes)), pending_(kMagic) {
  metadata["avro.schema"] = schema_json;
  metadata["avro.codec"] = "deflate";
  AppendZigZag(pending_, std::ssize(metadata));
  for (const auto& [key, value] : metadata) {
    AppendBytes(pending_, key);
    AppendBytes(pending_, value);
  }
  AppendZigZag(pending_, 0);
  pending_ += sync_;
}

Status AvroWriter::Append(std::string_view row) {
  rows_ += row;
  ++row_count_;
  if (rows_.size() < kBlockBytes) return Status::Ok();
  CloseBlock();
  return pending_.size() < kBlockBytes ? Status::Ok() : Flush();
}

Status AvroWriter::Finish() {
  if (row_count_ > 0) CloseBlock();
  return Flush();
}

void AvroWriter::CloseBlock() {
  AppendZigZag(pending_, row_count_);
  AppendBytes(pending_, deflater_.Deflate(rows_));
  pending_ += sync_;
  rows_.clear();
  row_count_ = 0;
}

Status AvroWriter::Flush() {
  CAULK_TRY(file_.Append(pending_));
  written_bytes_ += std::ssize(pending_);
  pending_.clear();
  return Status::Ok();
}

}  // namespace caulk::formats
