#include "formats/parquet/chunk_shape.h"

#include <algorithm>

#include "formats/parquet/thrift.h"

namespace caulk::formats {

using namespace thrift;

/// Walks a chunk, frees the bits that hold values, and notes the places of those that are of use.
class ChunkShape::Tracer {
 public:
  Tracer(std::string_view bytes, ChunkShape& shape)
      : in_(bytes), start_(bytes.data()), shape_(shape) {
    std::fill_n(mask_.begin(), bytes.size(), 0xff);
  }

  bool Trace() {
    Struct(Within::kChunk);
    return in_.ok() && in_.remaining() == 0;
  }

  const std::array<uint8_t, kMaxBytes>& mask() const { return mask_; }

 private:
  enum class Within { kChunk, kMetadata, kStatistics, kOther };

  void Struct(Within within) {
    for (uint32_t field = 0; NextField(in_, field);) {
      if (within == Within::kChunk && field == Field(3, kStruct)) {
        Struct(Within::kMetadata);
      } else if (within == Within::kMetadata && field == Field(12, kStruct)) {
        Struct(Within::kStatistics);
      } else if (within == Within::kMetadata &&
                 (field == Field(1, kI32) || field == Field(4, kI32))) {
        in_.Varint();  // The type and the codec are part of the shape.
      } else if (TypeOf(field) != kTrue && TypeOf(field) != kFalse) {
        const Place place = Value(TypeOf(field));
        if (Place* wanted = PlaceOf(within, field)) *wanted = place;
      }
    }
  }

  Place* PlaceOf(Within within, uint32_t field) const {
    if (within == Within::kMetadata) {
      if (field == Field(5, kI64)) return &shape_.value_count_;
      if (field == Field(7, kI64)) return &shape_.size_bytes_;
      if (field == Field(9, kI64)) return &shape_.data_offset_;
      if (field == Field(11, kI64)) return &shape_.dictionary_offset_;
    } else if (within == Within::kStatistics) {
      if (field == Field(1, kBinary)) return &shape_.deprecated_max_;
      if (field == Field(2, kBinary)) return &shape_.deprecated_min_;
      if (field == Field(3, kI64)) return &shape_.null_count_;
      if (field == Field(5, kBinary)) return &shape_.max_;
      if (field == Field(6, kBinary)) return &shape_.min_;
      if (field == Field(9, kI64)) return &shape_.nan_count_;
    }
    return nullptr;
  }

  Place Value(Type type) {
    if (type >= kI16 && type <= kI64) {
      const char* begin = in_.position();
      in_.Varint();
      return Free({begin, in_.position()}, 0x80);
    }
    if (type == kBinary) return Free(Binary(in_), 0);
    if (type == kStruct) {
      Struct(Within::kOther);
    } else if (type == kList) {
      Type item = kStop;
      for (size_t count = ListHead(in_, item); count > 0; --count) Value(item);
    } else {
      in_.Fail();
    }
    return {};
  }

  Place Free(std::string_view value, uint8_t kept_bits) {
    const auto offset = static_cast<uint8_t>(value.data() - start_);
    std::fill_n(mask_.begin() + offset, value.size(), kept_bits);
    return {offset, static_cast<uint8_t>(value.size())};
  }

  ByteReader in_;
  const char* start_;
  ChunkShape& shape_;
  std::array<uint8_t, kMaxBytes> mask_{};
};

std::unique_ptr<ChunkShape> ChunkShape::Of(std::string_view bytes, const ParquetChunk& chunk) {
  if (bytes.size() > kMaxBytes) return nullptr;
  auto shape = std::make_unique<ChunkShape>();
  Tracer tracer(bytes, *shape);
  if (!tracer.Trace()) return nullptr;
  shape->size_ = static_cast<uint8_t>(bytes.size());
  shape->fixed_ = chunk;
  std::array<char, kMaxBytes> padded{};
  std::ranges::copy(bytes, padded.begin());
  for (size_t i = 0; i < shape->blocks_.size(); ++i) {
    auto& [mask, bits] = shape->blocks_[i];
    std::memcpy(&mask, &tracer.mask()[i * sizeof(Block)], sizeof(Block));
    std::memcpy(&bits, &padded[i * sizeof(Block)], sizeof(Block));
    bits &= mask;
  }
  return shape;
}

void ChunkReader::ReadUnusual(size_t column, ByteReader& in, ParquetChunk& out) {
  constexpr size_t kMaxColumns = 1024;      // Their shapes take 2.6 MB at most.
  constexpr uint32_t kMissesPerShape = 32;  // Some columns' strings never have the same lengths.
  if (column >= kMaxColumns) {
    out = ReadParquetChunk(in);
    return;
  }
  if (column >= columns_.size()) columns_.resize(column + 1);
  auto& [shapes, misses] = columns_[column];
  size_t slot = shapes[0] == nullptr ? 0 : 1;
  for (; slot < shapes.size() && shapes[slot] != nullptr; ++slot) {
    if (shapes[slot]->Read(in, out)) return std::swap(shapes[slot], shapes[slot - 1]);
  }
  const char* begin = in.position();
  out = ReadParquetChunk(in);
  ++misses;
  if (!in.ok() || (misses > shapes.size() && misses % kMissesPerShape != 0)) return;
  if (auto shape = ChunkShape::Of({begin, in.position()}, out))
    shapes[std::min(slot, shapes.size() - 1)] = std::move(shape);
}

}  // namespace caulk::formats
