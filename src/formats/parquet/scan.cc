// Row group by row group: the chosen columns are read side by side, a batch at a time, and then
// each other column alone, so that memory holds few pages however wide the file is.

#include <arrow/memory_pool.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "formats/arrow_file.h"
#include "formats/parquet/footer.h"
#include "formats/parquet/nesting.h"
#include "formats/scan_parts.h"

namespace caulk::formats {
namespace {

constexpr int64_t kReadBytes = 4 << 20;
constexpr int64_t kMaxWholeChunkBytes = 32 << 20;

/// Decodes one column chunk.
class ChunkScanner {
 public:
  virtual ~ChunkScanner() = default;

  /// Reads up to `count` levels, which for a column outside lists are rows. A page's end cuts this
  /// short, and 0 is the chunk's end. Pending values are valid until the next call.
  virtual int64_t Read(int64_t count) = 0;

  int64_t row_count = 0;
  bool bad_value = false;
  bool bad_nesting = false;
  std::optional<NestingCheck> nesting;  ///< For a column inside a list or map.
  /// Read, but not yet delivered; only for a chosen column.
  std::vector<Scalar> pending;
  size_t delivered = 0;
};

std::string_view View(const uint8_t* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

template <typename Physical>
class TypedScanner final : public ChunkScanner {
 public:
  TypedScanner(std::shared_ptr<parquet::ColumnReader> reader, const ParquetLeaf& leaf, Scan& scan)
      : reader_(std::static_pointer_cast<parquet::TypedColumnReader<Physical>>(std::move(reader))),
        leaf_(leaf),
        tally_(scan.TallyOf(leaf.column)),
        chosen_(scan.BatchOf(leaf.column) != nullptr),
        present_level_(reader_->descr()->max_definition_level()),
        repeats_(reader_->descr()->max_repetition_level() > 0) {
    if (repeats_) nesting.emplace(*reader_->descr());
  }

  int64_t Read(int64_t count) override {
    int64_t value_count = 0;
    const int64_t levels =
        reader_->ReadBatch(count, definitions_, repetitions_, values_, &value_count);
    row_count += repeats_ ? std::count(repetitions_, repetitions_ + levels, 0) : levels;
    const auto size = static_cast<size_t>(levels);
    bad_nesting |= repeats_ && !nesting->Add({repetitions_, size}, {definitions_, size});
    if (!leaf_.counted) return levels;
    tally_.AddNulls(levels - value_count);
    const auto add = [&](auto get) { Add(levels, value_count, get); };
    if constexpr (std::is_same_v<Value, parquet::ByteArray>) {
      AddBytes(add, [&](int64_t i) { return View(values_[i].ptr, values_[i].len); });
    } else if constexpr (std::is_same_v<Value, parquet::FixedLenByteArray>) {
      AddBytes(add, [&](int64_t i) { return View(values_[i].ptr, leaf_.width_bytes); });
    } else if constexpr (std::is_same_v<Value, parquet::Int96>) {
      add([&](int64_t i) { return Int96Nanos(reinterpret_cast<const char*>(&values_[i])); });
    } else if (std::is_same_v<Value, int32_t> && leaf_.is_unsigned) {
      add([&](int64_t i) { return static_cast<uint32_t>(values_[i]); });
    } else {
      add([&](int64_t i) { return values_[i]; });
    }
    return levels;
  }

 private:
  using Value = typename Physical::c_type;

  template <typename AddAll, typename Get>
  void AddBytes(AddAll add, Get get) {
    if (leaf_.kind != StoredKind::kDecimal) return add(get);
    add([&](int64_t i) {
      const auto unscaled = DecodeBigEndian(get(i));
      bad_value |= !unscaled;
      return unscaled.value_or(0);
    });
  }

  template <typename Get>
  void Add(int64_t levels, int64_t value_count, Get get) {
    tally_.AddValues(value_count, get, [](int64_t) { return true; });
    if (!chosen_) return;
    for (int64_t level = 0, next = 0; level < levels; ++level) {
      const bool present = present_level_ == 0 || definitions_[level] == present_level_;
      bad_value |= present && next == value_count;
      pending.push_back(present && next < value_count ? ToScalar(get(next++)) : Scalar());
    }
  }

  std::shared_ptr<parquet::TypedColumnReader<Physical>> reader_;
  const ParquetLeaf& leaf_;
  ColumnTally& tally_;
  bool chosen_;
  int16_t present_level_;
  bool repeats_;
  int16_t definitions_[kBatchRows];
  int16_t repetitions_[kBatchRows];
  Value values_[kBatchRows];
};

template <typename Physical>
std::unique_ptr<ChunkScanner> MakeScanner(std::shared_ptr<parquet::ColumnReader> reader,
                                          const ParquetLeaf& leaf, Scan& scan) {
  return std::make_unique<TypedScanner<Physical>>(std::move(reader), leaf, scan);
}

class GroupScanner {
 public:
  GroupScanner(parquet::RowGroupReader& group, const std::vector<ParquetLeaf>& leaves, Scan& scan)
      : group_(group), leaves_(leaves), scan_(scan) {}

  Status Run() {
    std::vector<Open> chosen;
    for (int i = 0; i < std::ssize(leaves_); ++i) {
      if (scan_.BatchOf(leaves_[i].column) == nullptr) continue;
      CAULK_ASSIGN(chosen.emplace_back(), OpenChunk(i));
    }
    if (!chosen.empty()) CAULK_TRY(DeliverRows(chosen));
    for (const Open& open : chosen) CAULK_TRY(Drain(open));
    chosen.clear();
    for (int i = 0; i < std::ssize(leaves_); ++i) {
      if (!scan_.Decodes(leaves_[i].column) || scan_.BatchOf(leaves_[i].column)) continue;
      CAULK_ASSIGN(const Open open, OpenChunk(i));
      CAULK_TRY(Drain(open));
    }
    return Status::Ok();
  }

 private:
  struct Open {
    int column = 0;
    std::unique_ptr<ChunkScanner> scanner;
  };

  Result<Open> OpenChunk(int index) {
    static constexpr std::array kMakers = {
        MakeScanner<parquet::BooleanType>,   MakeScanner<parquet::Int32Type>,
        MakeScanner<parquet::Int64Type>,     MakeScanner<parquet::Int96Type>,
        MakeScanner<parquet::FloatType>,     MakeScanner<parquet::DoubleType>,
        MakeScanner<parquet::ByteArrayType>, MakeScanner<parquet::FLBAType>};
    const ParquetLeaf& leaf = leaves_[index];
    auto reader = group_.Column(index);
    const bool fixed = leaf.type == ParquetType::kFixed;
    if (static_cast<int>(reader->type()) != static_cast<int>(leaf.type) ||
        (fixed && reader->descr()->type_length() != leaf.width_bytes)) {
      return Corrupt("the Parquet schema is malformed");
    }
    return Open{leaf.column, kMakers[static_cast<int>(leaf.type)](std::move(reader), leaf, scan_)};
  }

  /// Pages of different columns end at different rows, so each batch is what all have at hand.
  Status DeliverRows(const std::vector<Open>& chosen) {
    while (true) {
      size_t count = kBatchRows;
      for (const auto& [column, scanner] : chosen) {
        if (scanner->delivered == scanner->pending.size()) {
          scanner->pending.clear();
          scanner->delivered = 0;
          scanner->Read(kBatchRows);
        }
        count =
            scanner->bad_value ? 0 : std::min(count, scanner->pending.size() - scanner->delivered);
      }
      if (count == 0) return Status::Ok();
      for (const auto& [column, scanner] : chosen) {
        const Scalar* first = &scanner->pending[scanner->delivered];
        scan_.BatchOf(column)->assign(first, first + count);
        scanner->delivered += count;
      }
      CAULK_TRY(scan_.Deliver());
    }
  }

  /// Reads to the chunk's end, and checks its number of rows.
  Status Drain(const Open& open) {
    ChunkScanner& scanner = *open.scanner;
    while (scanner.Read(kBatchRows) > 0) {
      scanner.pending.clear();
      CAULK_TRY(scan_.CheckCancelled());
    }
    const std::string& name = scan_.evidence().schema->columns[open.column].name;
    if (scanner.bad_value) return Corrupt("column '{:.80}' holds a malformed value", name);
    if (scanner.row_count != group_.metadata()->num_rows()) {
      return Corrupt("column '{:.80}' holds {} rows in a row group of {}", name, scanner.row_count,
                     group_.metadata()->num_rows());
    }
    if (scanner.bad_nesting || (scanner.nesting && !scanner.nesting->AgreesWith(shapes_)))
      return Corrupt("the levels of column '{:.80}' do not describe its lists", name);
    return Status::Ok();
  }

  parquet::RowGroupReader& group_;
  const std::vector<ParquetLeaf>& leaves_;
  ListShapes shapes_;
  Scan& scan_;
};

/// libparquet takes a codec that it does not know for no compression at all.
Status CheckReadable(const ParquetFooterDecoder& footer, const FileEvidence& evidence) {
  if (evidence.partly_encrypted) return Fail(ErrorKind::kUnavailable, "some columns are encrypted");
  if (const auto codec = footer.unknown_codec()) {
    return Fail(ErrorKind::kUnsupported, "the Parquet codec {} is not supported",
                *codec == kLzoCodec ? "LZO" : std::to_string(*codec));
  }
  return Status::Ok();
}

/// The footer has decoded once, so a refusal by libparquet proves no damage.
Result<std::shared_ptr<parquet::FileMetaData>> ReadMetadata(
    std::string footer, const parquet::ReaderProperties& properties) {
  RetypeUnknownGroups(footer);
  try {
    return parquet::FileMetaData::Make(footer.data(), std::ssize(footer), properties);
  } catch (const parquet::ParquetException& error) {
    return Fail(ErrorKind::kUnsupported, "Arrow declines the footer: {:.300}", error.what());
  }
}

Status ScanGroups(const std::shared_ptr<ArrowFile>& source, const ParquetFooterDecoder& footer,
                  Scan& scan) {
  arrow::ProxyMemoryPool counted(arrow::default_memory_pool());
  arrow::CappedMemoryPool pool(&counted, kMaxPageMemoryBytes);
  parquet::ReaderProperties properties(&pool);
  properties.set_page_checksum_verification(true);
  properties.set_schema_depth_limit(kMaxNesting);
  if (footer.largest_chunk_bytes() > kMaxWholeChunkBytes) {
    properties.enable_buffered_stream();
    properties.set_buffer_size(kReadBytes);
  }
  CAULK_ASSIGN(auto metadata, ReadMetadata(std::string(footer.footer()), properties));
  const auto reader = parquet::ParquetFileReader::Open(source, properties, std::move(metadata));
  if (reader->metadata()->num_columns() != std::ssize(footer.leaves())) {
    return Fail(ErrorKind::kUnsupported, "Arrow finds other columns in the schema");
  }
  int64_t row_count = 0;
  for (int i = 0; i < reader->metadata()->num_row_groups(); ++i) {
    const auto group = reader->RowGroup(i);
    if (group->metadata()->num_rows() == 0) continue;
    CAULK_TRY(GroupScanner(*group, footer.leaves(), scan).Run());
    row_count += group->metadata()->num_rows();
  }
  scan.Finish(row_count);
  return Status::Ok();
}

}  // namespace

Status ScanParquet(const TailedFile& file, Scan& scan) {
  ParquetFooterDecoder footer;
  FileEvidence& evidence = scan.evidence();
  CAULK_TRY(footer.Decode(file, /*want_columns=*/true, evidence));
  CAULK_TRY(CheckReadable(footer, evidence));
  CAULK_TRY(scan.Begin(evidence.schema));
  const auto source = std::make_shared<ArrowFile>(file, kReadBytes);
  try {
    CAULK_TRY(ScanGroups(source, footer, scan));
  } catch (const parquet::ParquetStatusException& error) {
    return source->Explain(error.status(), "Parquet");
  } catch (const std::exception& error) {
    return source->Explain(arrow::Status::IOError(error.what()), "Parquet");
  }
  for (const ParquetLeaf& leaf : footer.leaves()) {
    ColumnEvidence& column = evidence.columns[leaf.column];
    if (IsSignAmbiguous(leaf, column.max.outer)) column.min = column.max = {};
  }
  return Status::Ok();
}

}  // namespace caulk::formats
