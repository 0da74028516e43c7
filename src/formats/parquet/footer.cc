// Decodes a Parquet footer in one pass, with no allocation once its schema has been seen.
//
// The schema is recognised by its raw bytes. Each chunk's statistics are merged as they are read.
// How far to trust them depends on the writer and the column orders, which the footer gives last,
// so the pass assumes those of the last file with this schema, and is repeated if they differ.

#include "formats/parquet/footer.h"

#include "formats/parquet/thrift.h"

namespace caulk::formats {
namespace {

using namespace thrift;

constexpr int64_t kMagicBytes = 4;
constexpr int64_t kTrailerBytes = 8;
constexpr int64_t kLastCodec = 7;  // LZ4_RAW
constexpr size_t kMaxRowGroups = 1'000'000;

Error Damaged() { return Corrupt("the Parquet footer is damaged"); }

std::string_view Rest(const ByteReader& in) { return {in.position(), in.remaining()}; }

bool LiesWithin(const ParquetChunk& chunk, int64_t file_bytes) {
  if (chunk.value_count < 0 || chunk.size_bytes < 0 || chunk.size_bytes > file_bytes) return false;
  return chunk.value_count == 0 ||
         (chunk.offset() >= kMagicBytes && chunk.offset() <= file_bytes - chunk.size_bytes);
}

Error Misplaced(const ParquetChunk& chunk) {
  if (chunk.value_count < 0 || chunk.size_bytes < 0) {
    return chunk.encrypted ? Fail(ErrorKind::kUnavailable, "a column's metadata is encrypted")
                           : Damaged();
  }
  if (chunk.external) return Fail(ErrorKind::kUnsupported, "the columns are kept in other files");
  return Corrupt("a column chunk of {} bytes at byte {} lies outside the file", chunk.size_bytes,
                 chunk.offset());
}

std::vector<ColumnEvidence> BlankEvidence(const ParquetSchema& parsed) {
  std::vector<ColumnEvidence> columns(parsed.schema->columns.size());
  for (const ParquetLeaf& leaf : parsed.leaves) {
    ColumnEvidence& column = columns[leaf.column];
    column.size_bytes = 0;
    if (!leaf.counted) continue;
    column.null_count = 0;
    if (leaf.kind == StoredKind::kFloat || leaf.kind == StoredKind::kDouble) column.nan_count = 0;
  }
  return columns;
}

}  // namespace

struct ParquetFooterDecoder::Sections {
  std::optional<int64_t> row_count;
  std::string_view row_groups;  ///< From their start to the footer's end.
  bool row_groups_read = false;
  std::string_view created_by;
  std::string_view column_orders;
};

/// What the chunks of one row group come to.
struct ParquetFooterDecoder::Group {
  int64_t flat_value_count = -1;  ///< Of the columns outside lists and maps, if there are any.
  int64_t offset = 0;
  uint64_t size_bytes = 0;
};

Status ParquetFooterDecoder::Decode(const TailedFile& file, bool want_columns, FileEvidence& out) {
  if (file.size() < kMagicBytes + kTrailerBytes) return file.Unrecognised("Parquet");
  const int64_t trailer_offset = file.size() - kTrailerBytes;
  CAULK_ASSIGN(const auto trailer, file.Read(trailer_offset, kTrailerBytes, buffer_));
  if (trailer.ends_with("PARE")) return Fail(ErrorKind::kUnavailable, "the footer is encrypted");
  if (!trailer.ends_with("PAR1")) return file.Unrecognised("Parquet");
  const int64_t length = LoadLittleEndian<uint32_t>(trailer.data());
  if (length > trailer_offset - kMagicBytes) {
    return Corrupt("the Parquet footer claims {} bytes, more than the file has", length);
  }
  CAULK_TRY(CheckFooterSize(length));
  CAULK_ASSIGN(footer_, file.Read(trailer_offset - length, length, buffer_));
  tail_bytes_ = length + kTrailerBytes;

  layout_ = nullptr;
  out_ = &out;
  want_columns_ = want_columns;
  file_bytes_ = file.size();
  Sections sections;
  CAULK_TRY(ReadSections(footer_, sections));
  if (want_columns && (layout_->created_by != sections.created_by ||
                       layout_->column_orders != sections.column_orders)) {
    UpdateTrust(sections.created_by, sections.column_orders);
    sections.row_groups_read = false;
  }
  if (!sections.row_groups_read) {
    ByteReader in(sections.row_groups);
    CAULK_TRY(ReadRowGroups(in));
  }

  if (out.schema != layout_->parsed.schema) out.schema = layout_->parsed.schema;
  out.writer = sections.created_by;
  out.row_count =
      consistent_ && row_count_ == sections.row_count ? sections.row_count : std::nullopt;
  if (!consistent_) {
    for (ColumnEvidence& column : out.columns) column = {.size_bytes = column.size_bytes};
  }
  return Status::Ok();
}

Status ParquetFooterDecoder::ReadSections(std::string_view footer, Sections& sections) {
  ByteReader in(footer);
  for (uint32_t field = 0; NextField(in, field);) {
    const std::string_view rest = Rest(in);
    if (field == Field(2, kList)) {
      if (layout_ != nullptr) return Damaged();
      CAULK_TRY(FindLayout(in));
    } else if (field == Field(3, kI64)) {
      sections.row_count = in.ZigZag();
    } else if (field == Field(4, kList)) {
      if (!sections.row_groups.empty()) return Damaged();
      sections.row_groups = rest;
      // A schema's first file cannot be read on assumptions.
      sections.row_groups_read = layout_ != nullptr && (!layout_->trust.empty() || !want_columns_);
      if (!sections.row_groups_read) Skip(in, kList);
      if (sections.row_groups_read) CAULK_TRY(ReadRowGroups(in));
    } else if (field == Field(6, kBinary)) {
      sections.created_by = Binary(in);
    } else if (field == Field(7, kList)) {
      const std::string_view known = layout_ ? layout_->column_orders : std::string_view();
      if (!known.empty() && rest.starts_with(known)) {
        in.Bytes(known.size());
      } else {
        Skip(in, kList);
      }
      sections.column_orders = rest.substr(0, rest.size() - in.remaining());
    } else {
      Skip(in, TypeOf(field));
    }
  }
  if (!in.ok() || layout_ == nullptr || !sections.row_count || sections.row_groups.empty()) {
    return Damaged();
  }
  if (layout_->trust.empty()) UpdateTrust(sections.created_by, sections.column_orders);
  return Status::Ok();
}

Status ParquetFooterDecoder::FindLayout(ByteReader& in) {
  // A Thrift list shows where it ends, so one that starts with a known list is that list.
  const std::string_view rest = Rest(in);
  layout_ = layouts_.Find([&](const std::string& key) { return rest.starts_with(key); });
  if (layout_ != nullptr) {
    in.Bytes(layout_->key.size());
    return Status::Ok();
  }
  auto layout = std::make_unique<Layout>();
  CAULK_ASSIGN(layout->parsed, ReadParquetSchema(in));
  layout->key = rest.substr(0, rest.size() - in.remaining());
  layout->blank = BlankEvidence(layout->parsed);
  layout_ = layouts_.Add(std::move(layout));
  return Status::Ok();
}

void ParquetFooterDecoder::UpdateTrust(std::string_view created_by,
                                       std::string_view column_orders) {
  layout_->created_by = created_by;
  layout_->column_orders = column_orders;
  layout_->trust.clear();
  const auto faults = ParquetWriterFaults::Of(created_by);
  ByteReader in(column_orders);
  if (StructListHead(in) != leaves().size()) in.Fail();
  for (const ParquetLeaf& leaf : leaves()) {
    uint32_t order = 0;
    while (NextField(in, order)) Skip(in, TypeOf(order));
    layout_->trust.push_back(ParquetTrust::Of(leaf, IdOf(order), faults));
  }
}

Status ParquetFooterDecoder::ReadRowGroups(ByteReader& in) {
  row_count_ = largest_chunk_bytes_ = 0;
  consistent_ = true;
  unknown_codec_.reset();
  out_->partly_encrypted = false;
  out_->row_groups.clear();
  out_->columns.clear();
  if (want_columns_) {
    out_->columns = layout_->blank;
    mergers_.clear();
    mergers_.resize(leaves().size());
  }
  for (size_t count = StructListHead(in); count > 0; --count) CAULK_TRY(ReadRowGroup(in));
  return in.ok() ? Status::Ok() : Damaged();
}

Status ParquetFooterDecoder::ReadRowGroup(ByteReader& in) {
  int64_t row_count = -1;
  size_t chunk_count = 0;
  Group group;
  for (uint32_t field = 0; NextField(in, field);) {
    if (field == Field(3, kI64)) {
      row_count = in.ZigZag();
    } else if (field == Field(1, kList) && chunk_count == 0) {
      chunk_count = StructListHead(in);
      if (chunk_count > leaves().size()) return Damaged();
      CAULK_TRY(ReadChunks(in, chunk_count, group));
    } else {
      Skip(in, TypeOf(field));
    }
  }
  if (row_count < 0 || __builtin_add_overflow(row_count_, row_count, &row_count_)) return Damaged();
  consistent_ &= group.flat_value_count < 0 || group.flat_value_count == row_count;
  if (row_count == 0) return Status::Ok();
  if (chunk_count != leaves().size()) return Corrupt("a row group lacks some of the columns");
  if (out_->row_groups.size() == kMaxRowGroups) {
    return Fail(ErrorKind::kLimit, "the file has more than {} row groups", kMaxRowGroups);
  }
  out_->row_groups.push_back(
      {group.offset, static_cast<int64_t>(group.offset + group.size_bytes / 2)});
  return Status::Ok();
}

// The hot loop of a check. It works on copies, which stay in registers.
[[gnu::flatten]] Status ParquetFooterDecoder::ReadChunks(ByteReader& in, size_t count, Group& out) {
  static constexpr ParquetStatistics kNone;
  const ParquetLeaf* const leaves = layout_->parsed.leaves.data();
  const ParquetTrust* const trust = layout_->trust.data();
  ColumnEvidence* const columns = want_columns_ ? out_->columns.data() : nullptr;
  RangeMerger* const mergers = mergers_.data();
  const int64_t file_bytes = file_bytes_;
  Group group;
  ParquetChunk chunk;
  for (size_t i = 0; i < count; ++i) {
    chunks_.Read(i, in, chunk);
    if (!in.ok()) return Damaged();
    if (!LiesWithin(chunk, file_bytes)) return Misplaced(chunk);
    const ParquetLeaf& leaf = leaves[i];
    if (i == 0) group.offset = chunk.offset();
    group.size_bytes += chunk.size_bytes;
    if (chunk.value_count != group.flat_value_count && !leaf.repeated) {
      consistent_ &= group.flat_value_count < 0;
      group.flat_value_count = chunk.value_count;
    }
    if (chunk.type != static_cast<int>(leaf.type)) consistent_ = false;
    if (chunk.encrypted) out_->partly_encrypted = true;
    largest_chunk_bytes_ = std::max(largest_chunk_bytes_, chunk.size_bytes);
    if (chunk.codec < 0 || chunk.codec == kLzoCodec || chunk.codec > kLastCodec)
      unknown_codec_ = chunk.codec;
    if (columns == nullptr) continue;
    ColumnEvidence& column = columns[leaf.column];
    if (__builtin_add_overflow(*column.size_bytes, chunk.size_bytes, &*column.size_bytes))
      consistent_ = false;
    if (!leaf.counted || chunk.value_count == 0) continue;
    MergeChunk(leaf, trust[i], chunk.value_count, chunk.encrypted ? kNone : chunk.statistics,
               mergers[i], column);
  }
  out = group;
  return Status::Ok();
}

}  // namespace caulk::formats
