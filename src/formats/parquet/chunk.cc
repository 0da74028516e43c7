// The ids are those of parquet.thrift. Fields that are of no use are still named where common
// writers emit them, since passing over an expected field is much quicker. A value that is read
// here needs a place in ChunkShape too.

#include "formats/parquet/chunk.h"

#include "formats/parquet/thrift.h"

namespace caulk::formats {
namespace {

using namespace thrift;

void ReadStatistics(ByteReader& in, ParquetStatistics& out) {
  Fields fields(in);
  do {
    fields.Bytes(1, out.deprecated_max);
    fields.Bytes(2, out.deprecated_min);
    fields.Integer(Field(3, kI64), out.null_count);
    fields.Bytes(5, out.max);
    fields.Bytes(6, out.min);
    fields.On(Field(7, kTrue), [&] { out.max_exactness = ParquetStatistics::kExact; });
    fields.On(Field(7, kFalse), [&] { out.max_exactness = ParquetStatistics::kInexact; });
    fields.On(Field(8, kTrue), [&] { out.min_exactness = ParquetStatistics::kExact; });
    fields.On(Field(8, kFalse), [&] { out.min_exactness = ParquetStatistics::kInexact; });
    fields.Integer(Field(9, kI64), out.nan_count);
  } while (fields.Again());
}

void SkipPageEncodingStats(ByteReader& in) {
  // Nearly always three fields of one byte each, and the struct's end.
  if (in.remaining() >= 8 &&
      (LoadLittleEndian<uint64_t>(in.position()) & 0xff'80ff'80ff'80ff) == 0x15'0015'0015) {
    in.Bytes(7);
  } else {
    Skip(in, kStruct);
  }
}

void SkipSizeStatistics(ByteReader& in) {
  Fields fields(in);
  do {
    fields.Ignore(Field(1, kI64));
    fields.IgnoreIntegers(2, kI64);
    fields.IgnoreIntegers(3, kI64);
  } while (fields.Again());
}

void ReadMetadata(ByteReader& in, ParquetChunk& out) {
  Fields fields(in);
  do {
    fields.Integer(Field(1, kI32), out.type);
    fields.IgnoreIntegers(2, kI32);                      // Encodings.
    fields.IgnoreList(3, kBinary, [&] { Binary(in); });  // The column's path.
    fields.Integer(Field(4, kI32), out.codec);
    fields.Integer(Field(5, kI64), out.value_count);
    fields.Ignore(Field(6, kI64));  // The size before compression.
    fields.Integer(Field(7, kI64), out.size_bytes);
    fields.Integer(Field(9, kI64), out.data_offset);
    fields.Integer(Field(11, kI64), out.dictionary_offset);
    fields.On(Field(12, kStruct), [&] { ReadStatistics(in, out.statistics); });
    fields.IgnoreList(13, kStruct, [&] { SkipPageEncodingStats(in); });
    fields.On(Field(16, kStruct), [&] { SkipSizeStatistics(in); });
  } while (fields.Again());
}

}  // namespace

[[gnu::flatten]] ParquetChunk ReadParquetChunk(ByteReader& in) {
  ParquetChunk chunk;
  ByteReader local = in;  // Stays in registers.
  Fields fields(local);
  do {
    fields.On(Field(1, kBinary), [&] { chunk.external = !Binary(local).empty(); });
    fields.Ignore(Field(2, kI64));  // An offset that writers disagree on.
    fields.On(Field(3, kStruct), [&] { ReadMetadata(local, chunk); });
    fields.Ignore(Field(4, kI64));  // The places of the page indexes.
    fields.Ignore(Field(5, kI32));
    fields.Ignore(Field(6, kI64));
    fields.Ignore(Field(7, kI32));
    fields.On(Field(8, kStruct), [&] {
      chunk.encrypted = true;
      Skip(local, kStruct);
    });
  } while (fields.Again());
  in = local;
  return chunk;
}

}  // namespace caulk::formats
