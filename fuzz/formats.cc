// The formats of files.

#include "caulk/checkpoint.h"
#include "checkpoint/block.h"
#include "checkpoint/codec.h"
#include "formats/footer_reader.h"
#include "formats/parquet/chunk_shape.h"
#include "formats/puffin/file.h"
#include "formats/scan_parts.h"
#include "iceberg/manifest_list.h"
#include "iceberg/manifest_reader.h"
#include "iceberg/table_model.h"
#include "one_file.h"
#include "targets.h"

namespace caulk::fuzz {
namespace {

using formats::FileFormat;

/// Less reads the bytes of strings, so this also shows whether they are still there.
void CheckEvidence(const formats::FileEvidence& evidence) {
  CAULK_ASSERT(evidence.row_count.value_or(0) >= 0);
  CAULK_ASSERT(evidence.columns.size() == evidence.schema->columns.size());
  for (int i = 0; i < std::ssize(evidence.columns); ++i) {
    const formats::ColumnEvidence& column = evidence.columns[i];
    CAULK_ASSERT(evidence.schema->columns[i].parent < i);
    CAULK_ASSERT(column.null_count.value_or(0) >= 0);
    CAULK_ASSERT(column.null_count <= evidence.row_count.value_or(INT64_MAX));
    CAULK_ASSERT(!Less(column.min.inner, column.min.outer));
    CAULK_ASSERT(!Less(column.max.outer, column.max.inner));
    CAULK_ASSERT(!Less(column.max.outer, column.min.outer));
  }
}

/// Reads twice, with little of the file at hand and then with all of it and a known schema.
bool ReadFooter(FileFormat format, std::string_view input) {
  OneFile file(input);
  formats::FooterReader reader;
  const auto first = reader.Read(format, file, "file", file.Tail(20), true);
  if (first.ok()) CheckEvidence(**first);
  const auto second = reader.Read(format, file, "file", file.Tail(input.size()), true);
  CAULK_ASSERT(first.ok() == second.ok());
  if (second.ok()) CheckEvidence(**second);
  return second.ok();
}

/// Runs `scan` with every column chosen. A few bytes can hold a great many rows, so it stops early.
template <typename RunScan>
bool ScanAll(RunScan run) {
  formats::ScanOptions options;
  options.choose = [](const auto& schema) {
    std::vector<int> chosen;
    for (int i = 0; i < std::ssize(schema->columns); ++i) {
      if (formats::CanDeliver(schema->columns[i])) chosen.push_back(i);
    }
    return chosen;
  };
  options.on_rows = [](formats::RowBatch batch) {
    for (const auto& values : batch) {
      CAULK_ASSERT(values.size() == batch[0].size() && !Less(values.back(), values.back()));
    }
    return Status::Ok();
  };
  options.cancelled = [polls = 0]() mutable { return ++polls > 50; };
  formats::ScannedFile scanned;
  formats::Scan scan(options, scanned);
  if (!run(scan).ok()) return false;
  CheckEvidence(scanned.evidence);
  return true;
}

bool AvroData(std::string_view input) {
  if (!ReadFooter(FileFormat::kAvro, input)) return false;
  OneFile file(input);
  formats::AvroReader reader;
  if (reader.Open(file, "file", {.begin = std::ssize(input) * 3 / 4}).ok()) {
    formats::AvroBlock block;
    CAULK_ASSERT(reader.NextStored(block).ok() || block.bytes.empty());
  }
  CAULK_ASSERT(reader.OpenBytes(input).ok());
  return ScanAll([&](formats::Scan& scan) { return ScanAvro(reader, scan); });
}

/// Mends the framing around a blob's bitmaps, which no mutation would get past.
bool DecodeVector(std::string_view blob) {
  using formats::DeletionVector;
  DeletionVector vector;
  DeletionVector::Decode(blob, vector);
  if (blob.size() < 12) return false;
  std::string mended(blob.substr(0, blob.size() - 4));
  AppendLittleEndian(mended, __builtin_bswap32(formats::Crc32(mended.substr(4))));
  if (!DeletionVector::IsProven(DeletionVector::Decode(mended, vector))) return false;
  CAULK_ASSERT(vector.cardinality() == 0 || vector.Contains(vector.max_position()));
  DeletionVector again;
  CAULK_ASSERT(DeletionVector::Decode(vector.Encode(), again) == formats::VectorState::kSound);
  again.UnionWith(vector);
  CAULK_ASSERT(again.cardinality() == vector.cardinality());
  return true;
}

bool Manifest(std::string_view input) {
  OneFile file(input);
  const iceberg::ManifestFile manifest{.path = "file", .sequence_number = 1, .first_row_id = 9};
  iceberg::ManifestReader reader;
  const auto visit = [&](const iceberg::ManifestEntry& entry) {
    const iceberg::ContentFile copy = entry.file;
    CAULK_ASSERT(copy == entry.file);
    iceberg::FirstRowId(manifest, entry);
    entry.file.SingleTarget();
    return Status::Ok();
  };
  return reader.Open(file, manifest).ok() && reader.ForEachLive(visit).ok();
}

bool ManifestList(std::string_view input) {
  OneFile file(input);
  return iceberg::ReadManifestList(file, "file").ok();
}

/// A store with one block under every name.
class OneBlock : public checkpoint::BlockStore {
 public:
  explicit OneBlock(std::string_view bytes) : bytes_(bytes) {}

  Result<checkpoint::Bytes> Read(std::string_view /*block*/, std::optional<int64_t> offset,
                                 int64_t length) override {
    const int64_t size = std::ssize(bytes_);
    return checkpoint::Bytes{
        bytes_.substr(std::clamp<int64_t>(offset.value_or(size - length), 0, size), length)};
  }

  const std::string& location() const override { return refusal_.message; }
  Result<std::unique_ptr<FileWriter>> Create(std::string_view) override { return refusal_; }
  Status Drop(std::string_view) override { return refusal_; }
  Result<std::vector<std::string>> List(std::optional<int64_t>) override { return refusal_; }

 private:
  std::string_view bytes_;
  Error refusal_{ErrorKind::kUnsupported, "one block"};
};

/// `input`, with the CRC-32C at `end` made right for the bytes from `begin` to there.
std::string WithCrc(std::string_view input, size_t begin, size_t end) {
  std::string mended(input);
  const uint32_t crc = checkpoint::Crc32c(input.substr(begin, end - begin));
  std::memcpy(mended.data() + end, &crc, sizeof crc);
  return mended;
}

bool Block(std::string_view input) {
  if (std::ssize(input) < checkpoint::kFooterBytes) return checkpoint::DecodeFooter(input).ok();
  const std::string block =
      WithCrc(input, input.size() - checkpoint::kFooterBytes, input.size() - 16);
  const auto reader = checkpoint::CopyReader::Open(std::make_shared<OneBlock>(block),
                                                   "0-0123456789abcdef", "", std::nullopt);
  if (!reader.ok()) return false;
  for (int64_t i = 0; i < reader->footer().frame_count; ++i) {
    const auto frame = reader->ReadFrame(i);
    if (!frame.ok()) return false;
    // A checksum vouches for this size in real use, and the sanitizer is slow to allocate it.
    if (frame->entry.raw_bytes > 1 << 20) continue;
    if (frame->entry.raw_bytes == frame->entry.stored_bytes) continue;  // Not compressed.
    const auto compression = reader->footer().encoding.compression;
    if (!checkpoint::Decompress(compression, frame->bytes.view, frame->entry.raw_bytes).ok()) {
      return false;
    }
  }
  return true;
}

bool Seal(std::string_view input) {
  const std::string message =
      input.size() < 4 ? std::string(input) : WithCrc(input, 0, input.size() - 4);
  const auto seal = checkpoint::DecodeSeal(message);
  if (!seal.ok()) return checkpoint::DecodeReceipt(message).ok();
  const auto again = checkpoint::DecodeSeal(checkpoint::EncodeSeal(*seal));
  CAULK_ASSERT(again.ok() && *again == *seal);
  return true;
}

}  // namespace

bool Avro(std::string_view input) {
  return Manifest(input) || ManifestList(input) || AvroData(input);
}

bool Checkpoint(std::string_view input) { return Block(input) || Seal(input); }

bool Orc(std::string_view input) {
  if (!ReadFooter(FileFormat::kOrc, input)) return false;
  OneFile file(input);
  const FileTail tail = file.Tail(300);
  return ScanAll([&](formats::Scan& scan) { return ScanOrc({file, "file", tail}, scan); });
}

bool Parquet(std::string_view input) { return ReadFooter(FileFormat::kParquet, input); }

/// One column's chunks in a row. Those that are known by their shape must read as when parsed.
bool ParquetChunks(std::string_view input) {
  formats::ChunkReader reader;
  ByteReader in(input);
  ByteReader parsed(input);
  do {
    formats::ParquetChunk chunk;
    reader.Read(0, in, chunk);
    const formats::ParquetChunk expected = formats::ReadParquetChunk(parsed);
    CAULK_ASSERT(chunk == expected && in.ok() == parsed.ok() && in.position() == parsed.position());
    CAULK_ASSERT(chunk.statistics.min.data() == expected.statistics.min.data() &&
                 chunk.statistics.max.data() == expected.statistics.max.data());
  } while (in.remaining() > 0);
  return in.ok();
}

bool Puffin(std::string_view input) {
  OneFile file(input);
  const auto blobs = formats::ReadPuffinFooter(file, "file", file.Tail(20));
  if (!blobs.ok()) return DecodeVector(input);
  return std::ranges::all_of(*blobs, [&](const auto& blob) {
    return DecodeVector(input.substr(blob.offset, blob.length));
  });
}

bool TableMetadata(std::string_view input) {
  OneFile file(input);
  const auto metadata = iceberg::ReadTableMetadata(file, "file");
  if (!metadata.ok()) return false;
  const iceberg::TableModel model(*metadata);
  const auto ancestry = model.metadata().Ancestry(model.metadata().Head("main"));
  CAULK_ASSERT(ancestry.size() <= model.metadata().snapshots.size());
  return true;
}

}  // namespace caulk::fuzz
