#pragma once

// A column's chunks look alike from file to file: the same fields at the same places, with other
// values. A chunk that has the shape of an earlier one is read without being parsed.

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "formats/parquet/chunk.h"

namespace caulk::formats {

/// Every bit of a chunk that steers ReadParquetChunk: the heads of fields and lists, the lengths of
/// binaries, and the bits that end integers. Where those are equal, it takes the same steps.
class ChunkShape {
 public:
  /// `bytes` are all that ReadParquetChunk took for `chunk`. Null if they are long or unusual.
  static std::unique_ptr<ChunkShape> Of(std::string_view bytes, const ParquetChunk& chunk);

  /// Does as ReadParquetChunk if the chunk has this shape. If not, it changes nothing.
  bool Read(ByteReader& in, ParquetChunk& out) const;

 private:
  class Tracer;
  using Block [[gnu::vector_size(16)]] = uint64_t;
  static constexpr size_t kMaxBytes = 224;
  static constexpr size_t kMaxVarintBytes = 10;

  /// An offset of 0 means that the field is absent.
  struct Place {
    uint8_t offset = 0;
    uint8_t size = 0;
  };
  struct MaskedBlock {
    Block mask;
    Block bits;
  };

  uint8_t size_ = 0;
  Place value_count_, size_bytes_, data_offset_, dictionary_offset_, null_count_, nan_count_;
  Place min_, max_, deprecated_min_, deprecated_max_;
  ParquetChunk fixed_;  ///< What has no place is as here.
  std::array<MaskedBlock, kMaxBytes / sizeof(Block)> blocks_;
};

/// Reads chunks, and keeps the shapes that each of the first columns has had. For one thread.
class ChunkReader {
 public:
  void Read(size_t column, ByteReader& in, ParquetChunk& out) {
    if (column < columns_.size()) {
      const ChunkShape* usual = columns_[column].shapes[0].get();
      if (usual != nullptr && usual->Read(in, out)) return;
    }
    ReadUnusual(column, in, out);
  }

 private:
  struct Column {
    std::array<std::unique_ptr<ChunkShape>, 4> shapes;  ///< The most useful tend to the front.
    uint32_t misses = 0;
  };

  void ReadUnusual(size_t column, ByteReader& in, ParquetChunk& out);

  std::vector<Column> columns_;
};

inline bool ChunkShape::Read(ByteReader& in, ParquetChunk& out) const {
  // Blocks and integers are loaded whole, so some bytes must follow the chunk.
  if (in.remaining() < size_ + 2 * sizeof(Block)) return false;
  const char* bytes = in.position();
  Block differences = {};
  const auto compare = [&](size_t i) {
    differences |=
        (LoadLittleEndian<Block>(bytes + i * sizeof(Block)) & blocks_[i].mask) ^ blocks_[i].bits;
  };
  for (size_t i = 0; i * sizeof(Block) < size_; i += 2) {
    compare(i);
    compare(i + 1);
  }
  if ((differences[0] | differences[1]) != 0) return false;

  const auto integer = [&](Place place, int64_t& value) {
    if (place.offset != 0) value = ByteReader({bytes + place.offset, kMaxVarintBytes}).ZigZag();
  };
  const auto binary = [&](Place place, std::string_view& value) {
    if (place.offset != 0) value = {bytes + place.offset, place.size};
  };
  out = fixed_;
  integer(value_count_, out.value_count);
  integer(size_bytes_, out.size_bytes);
  integer(data_offset_, out.data_offset);
  integer(dictionary_offset_, out.dictionary_offset);
  integer(null_count_, out.statistics.null_count);
  integer(nan_count_, out.statistics.nan_count);
  binary(min_, out.statistics.min);
  binary(max_, out.statistics.max);
  binary(deprecated_min_, out.statistics.deprecated_min);
  binary(deprecated_max_, out.statistics.deprecated_max);
  in.Bytes(size_);
  return true;
}

}  // namespace caulk::formats
