#pragma once

// Avro's object container files: a header, then blocks of rows, each closed by the header's marker.
// Errors from Storage name the file; those about its bytes leave that to the caller.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "caulk/storage.h"
#include "formats/codec.h"

namespace caulk::formats {

struct AvroHeader {
  Properties metadata;  ///< With "avro.schema" and "avro.codec".
  std::string sync;
  int64_t length_bytes = 0;  ///< The offset of the first block.

  /// A metadata value; empty if there is none.
  std::string_view Get(std::string_view key) const;
  std::string_view schema_json() const { return Get("avro.schema"); }
};

/// Part of a file. Slices that tile a file hold each of its blocks exactly once.
struct AvroSlice {
  /// The slice owns the blocks whose preceding marker starts in [begin, end).
  int64_t begin = 0;
  int64_t end = INT64_MAX;
  /// `begin` is a block's offset, and the slice owns the blocks that start in [begin, end).
  bool at_block = false;
};

struct AvroBlock {
  int64_t offset = 0;
  int64_t row_count = 0;   ///< As stated: never negative, but not checked against the bytes.
  std::string_view bytes;  ///< Valid until the reader's next call.
};

/// Streams the blocks of a file or slice, with one request for each 4 MiB. Open it again to reuse
/// its buffers for another file. For one thread.
class AvroReader {
 public:
  /// `header`, from an earlier reader of this file, saves reading that again.
  Status Open(Storage& storage, std::string_view path, const AvroSlice& slice = {},
              std::shared_ptr<const AvroHeader> header = nullptr);

  /// Opens a whole file that is in memory. The bytes must outlive the reading.
  Status OpenBytes(std::string_view file);

  const std::shared_ptr<const AvroHeader>& header() const { return header_; }
  const FileInfo& info() const { return info_; }

  /// Decompresses the next block, or gives false at the slice's end. A wrong marker, a wrong
  /// checksum or a file that ends within a block is kCorrupt; an unknown codec is kUnsupported.
  Result<bool> Next(AvroBlock& block);

  /// As Next, with the block's bytes as they are stored.
  Result<bool> NextStored(AvroBlock& block);

 private:
  /// The bytes at hand from `offset` on: at least `length`, unless the file ends before that.
  Result<std::string_view> Window(int64_t offset, int64_t length);
  Status Fetch(int64_t offset, int64_t length);
  Status ReadHeader();
  Status Start(const AvroSlice& slice);

  Storage* storage_ = nullptr;
  std::string path_;
  FileInfo info_;
  bool has_info_ = false;
  std::shared_ptr<const AvroHeader> header_;
  Result<Codec> codec_ = Codec::kNone;
  std::string buffer_;
  std::string_view window_;
  int64_t window_offset_ = 0;
  int64_t next_offset_ = 0;
  int64_t end_offset_ = 0;  ///< Blocks that start here or later are another slice's.
  Decompressor decompressor_;
};

/// Writes a file with the deflate codec. After Finish, the caller finishes the FileWriter.
class AvroWriter {
 public:
  AvroWriter(FileWriter& file, std::string_view schema_json, Properties metadata);

  /// Adds one encoded row.
  Status Append(std::string_view row);
  Status Finish();

  /// The bytes made so far; after Finish, the file's size.
  int64_t size_bytes() const { return written_bytes_ + std::ssize(pending_); }

 private:
  void CloseBlock();
  Status Flush();

  FileWriter& file_;
  std::string sync_;
  std::string rows_;
  int64_t row_count_ = 0;
  std::string pending_;
  int64_t written_bytes_ = 0;
  Deflater deflater_;
};

}  // namespace caulk::formats
