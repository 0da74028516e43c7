// The parser of chunks judges the reader that knows them by their shapes.

#include "formats/parquet/chunk_shape.h"

#include <random>

#include "formats/parquet/thrift.h"
#include "support/testing.h"

namespace caulk::formats {
namespace {

using namespace thrift;

/// Random chunks: mostly the fields that matter, also twice, out of order, or of another type.
class ChunkWriter {
 public:
  explicit ChunkWriter(uint32_t seed) : random_(seed) { Struct(0); }

  const std::string& bytes() const { return bytes_; }

 private:
  size_t Below(size_t limit) { return random_() % limit; }

  void Struct(size_t depth) {
    static const std::vector<std::vector<uint32_t>> kUsual = {
        {Field(1, kBinary), Field(2, kI64), Field(3, kStruct), Field(3, kStruct),
         Field(8, kStruct)},
        {Field(1, kI32), Field(2, kList), Field(4, kI32), Field(5, kI64), Field(7, kI64),
         Field(9, kI64), Field(11, kI64), Field(12, kStruct), Field(12, kStruct), Field(13, kList)},
        {Field(1, kBinary), Field(2, kBinary), Field(3, kI64), Field(5, kBinary), Field(6, kBinary),
         Field(7, kTrue), Field(8, kFalse), Field(9, kI64)}};
    uint32_t last_id = 0;
    for (size_t count = depth < kUsual.size() ? 2 + Below(7) : 0; count > 0; --count) {
      uint32_t field = kUsual[depth][Below(kUsual[depth].size())];
      if (Below(8) == 0) field = Field(1 + Below(16), static_cast<Type>(1 + Below(kList)));
      const uint32_t step = IdOf(field) - std::exchange(last_id, IdOf(field));
      const bool is_short = step >= 1 && step <= 15;
      bytes_ += static_cast<char>(Field(is_short ? step : 0, TypeOf(field)));
      if (!is_short) AppendZigZag(bytes_, last_id);
      Value(TypeOf(field), depth);
    }
    bytes_ += static_cast<char>(kStop);
  }

  void Value(Type type, size_t depth) {
    if (type >= kI16 && type <= kI64) AppendVarint(bytes_, random_() >> Below(64));
    if (type == kByte || type == kDouble) bytes_.append(type == kByte ? 1 : 8, 'x');
    if (type == kStruct) Struct(depth + 1);
    if (type == kBinary) {
      const size_t size = Below(5);
      AppendVarint(bytes_, size);
      bytes_.append(size, static_cast<char>(random_()));
    }
    if (type != kList) return;
    const Type item = std::array{kI32, kBinary, kStruct}[Below(3)];
    size_t count = Below(3);
    for (bytes_ += static_cast<char>(Field(count, item)); count > 0; --count)
      Value(item, depth + 1);
  }

  std::mt19937_64 random_;
  std::string bytes_;
};

/// Equal views may still differ in whether they are there at all.
auto Places(const ParquetChunk& chunk) {
  const ParquetStatistics& s = chunk.statistics;
  return std::array<const void*, 4>{s.min.data(), s.max.data(), s.deprecated_min.data(),
                                    s.deprecated_max.data()};
}

template <typename Read>
bool AgreesWithTheParser(std::string_view bytes, Read read) {
  ByteReader parsed(bytes);
  ByteReader in(bytes);
  const ParquetChunk expected = ReadParquetChunk(parsed);
  ParquetChunk chunk;
  read(in, chunk);
  return chunk == expected && Places(chunk) == Places(expected) && in.ok() == parsed.ok() &&
         in.position() == parsed.position();
}

TEST(ChunkShape, ReadsAsTheParserDoesWhicheverBitChanges) {
  int matched = 0;
  int refused = 0;
  for (uint32_t seed = 0; seed < 150; ++seed) {
    const std::string original = ChunkWriter(seed).bytes();
    ByteReader first(original);
    const auto shape = ChunkShape::Of(original, ReadParquetChunk(first));
    ASSERT_TRUE(first.ok());
    for (size_t bit = 0; shape != nullptr && bit < original.size() * 8; ++bit) {
      std::string changed = original + std::string(32, '\x81');
      changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ (1 << bit % 8));
      ASSERT_TRUE(AgreesWithTheParser(changed,
                                      [&](ByteReader& in, ParquetChunk& chunk) {
                                        const bool matches = shape->Read(in, chunk);
                                        ++(matches ? matched : refused);
                                        if (!matches) chunk = ReadParquetChunk(in);
                                      }))
          << "seed " << seed << ", bit " << bit;
    }
  }
  EXPECT_GT(matched, 10'000);
  EXPECT_GT(refused, 10'000);
}

TEST(ChunkReader, ReadsAsTheParserDoesAsShapesComeAndGo) {
  ChunkReader reader;
  for (uint32_t turn = 0; turn < 5000; ++turn) {
    std::string bytes = ChunkWriter(turn % 7 + turn / 500).bytes() + std::string(40, '\0');
    if (turn % 11 == 0) bytes.resize(turn % bytes.size());
    ASSERT_TRUE(AgreesWithTheParser(
        bytes,
        [&](ByteReader& in, ParquetChunk& chunk) { reader.Read(turn % 3 * 600, in, chunk); }))
        << "turn " << turn;
  }
}

}  // namespace
}  // namespace caulk::formats
