#include <arrow/adapters/orc/adapter.h>
#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "formats/arrow_file.h"
#include "formats/orc/footer.h"
#include "formats/scan_parts.h"

namespace caulk::formats {
namespace {

constexpr int64_t kMaxWholeStripeBytes = 128 << 20;

bool Bit(const uint8_t* bits, int64_t index) { return (bits[index / 8] >> (index % 8) & 1) != 0; }

/// Tallies and delivers the columns of Arrow's batches.
class BatchScanner {
 public:
  /// `skipped` marks the columns that Arrow must not see.
  BatchScanner(Scan& scan, const FileSchema& schema, const std::vector<bool>& skipped)
      : scan_(scan), columns_(schema.columns), children_(columns_.size()) {
    std::vector<bool> wanted(columns_.size());
    for (int i = static_cast<int>(columns_.size()) - 1; i >= 0; --i) {
      wanted[i] = !skipped[i] && (wanted[i] || scan.Decodes(i));
      if (wanted[i] && columns_[i].parent >= 0) wanted[columns_[i].parent] = true;
    }
    for (int i = 0; i < std::ssize(columns_); ++i) {
      if (columns_[i].parent >= 0) {
        children_[columns_[i].parent].push_back(i);
      } else if (wanted[i]) {
        top_.push_back(i);
      } else {
        wants_all_ = false;
      }
    }
  }

  bool wants_nothing() const { return top_.empty(); }

  /// The top-level fields that each batch must hold. To Arrow, none means all.
  std::vector<std::string> FieldNames() const {
    std::vector<std::string> names;
    for (const int column : top_) {
      if (!wants_all_) names.push_back(columns_[column].name);
    }
    return names;
  }

  Status Add(const arrow::RecordBatch& batch) {
    CAULK_TRY(AddColumns(top_, batch.column_data(), batch.num_rows()));
    return scan_.Deliver();
  }

 private:
  static Error Mismatch() {
    return Fail(ErrorKind::kUnsupported, "Arrow reads this ORC file with another schema");
  }

  Status AddColumns(const std::vector<int>& columns, const arrow::ArrayDataVector& arrays,
                    int64_t row_count) {
    if (arrays.size() != columns.size()) return Mismatch();
    for (size_t i = 0; i < columns.size(); ++i) {
      const StoredKind kind = columns_[columns[i]].kind;
      const arrow::ArrayData& array = *arrays[i];
      if (array.length != row_count || array.offset != 0) return Mismatch();
      // The fields of a null struct come back as nulls.
      if (kind == StoredKind::kStruct) {
        CAULK_TRY(AddColumns(children_[columns[i]], array.child_data, row_count));
      } else if (kind > StoredKind::kMap && kind != StoredKind::kOther) {
        CAULK_TRY(AddPrimitive(columns[i], array));
      }
    }
    return Status::Ok();
  }

  Status AddPrimitive(int column, const arrow::ArrayData& array) {
    if (columns_[column].ambiguous) {
      scan_.TallyOf(column).AddNulls(array.GetNullCount());
      return Status::Ok();
    }
    using arrow::Type;
    switch (array.type->id()) {
      case Type::BOOL:
        return AddValues(column, array,
                         [bits = array.GetValues<uint8_t>(1)](int64_t i) { return Bit(bits, i); });
      case Type::INT8:
        return AddNumbers<int8_t>(column, array);
      case Type::INT16:
        return AddNumbers<int16_t>(column, array);
      case Type::INT32:
      case Type::DATE32:
        return AddNumbers<int32_t>(column, array);
      case Type::INT64:
        return AddNumbers<int64_t>(column, array);
      case Type::FLOAT:
        return AddNumbers<float>(column, array);
      case Type::DOUBLE:
        return AddNumbers<double>(column, array);
      case Type::DECIMAL128:
        return AddNumbers<Int128>(column, array);
      case Type::TIMESTAMP:
        return AddTimestamps(column, array);
      case Type::STRING:
      case Type::BINARY:
        return AddValues(
            column, array,
            [ends = array.GetValues<int32_t>(1), bytes = array.GetValues<char>(2)](int64_t i) {
              return std::string_view(bytes + ends[i], bytes + ends[i + 1]);
            });
      default:
        return Mismatch();
    }
  }

  template <typename T>
  Status AddNumbers(int column, const arrow::ArrayData& array) {
    return AddValues(column, array,
                     [values = array.GetValues<T>(1)](int64_t i) { return values[i]; });
  }

  /// The tally is in nanoseconds, which the rules for early times need.
  Status AddTimestamps(int column, const arrow::ArrayData& array) {
    CAULK_TRY(AddNumbers<int64_t>(column, array));
    auto* batch = scan_.BatchOf(column);
    if (batch == nullptr) return Status::Ok();
    for (Scalar& value : *batch) {
      if (auto* time = std::get_if<Int128>(&value))
        *time = NanosToUnit(*time, columns_[column].scale);
    }
    return Status::Ok();
  }

  template <typename Get>
  Status AddValues(int column, const arrow::ArrayData& array, Get get) {
    const auto is_present = [bits = array.GetValues<uint8_t>(0)](int64_t i) {
      return bits == nullptr || Bit(bits, i);
    };
    scan_.TallyOf(column).AddNulls(array.GetNullCount());
    scan_.TallyOf(column).AddValues(array.length, get, is_present);
    if (auto* batch = scan_.BatchOf(column)) {
      for (int64_t i = 0; i < array.length; ++i) {
        batch->push_back(is_present(i) ? ToScalar(get(i)) : Scalar());
      }
    }
    return Status::Ok();
  }

  Scan& scan_;
  const std::vector<FileColumn>& columns_;
  std::vector<std::vector<int>> children_;
  std::vector<int> top_;
  bool wants_all_ = true;
};

/// Fetches a stripe in one request, since the ORC library makes many small reads, and vets it.
Status PrepareStripe(const TailedFile& file, ArrowFile& source, OrcFooterDecoder& footer,
                     const OrcFooterDecoder::Stripe& stripe) {
  if (stripe.length > kMaxWholeStripeBytes) return footer.CheckStreams(file, stripe);
  CAULK_TRY(source.Prefetch(stripe.offset, stripe.length));
  const auto bytes = source.ReadAt(stripe.offset, stripe.length);
  if (!bytes.ok()) return source.Explain(bytes.status(), "ORC");
  const FileTail up_to_its_end{{stripe.offset + stripe.length}, std::string_view(**bytes)};
  return footer.CheckStreams({file.storage, file.path, up_to_its_end}, stripe);
}

Status ScanStripes(const TailedFile& file, const std::shared_ptr<ArrowFile>& source,
                   OrcFooterDecoder& footer, BatchScanner& scanner) {
  auto reader = arrow::adapters::orc::ORCFileReader::Open(source, arrow::default_memory_pool());
  if (!reader.ok()) {
    // The footer has decoded once, so a refusal by the ORC library proves no damage.
    Error error = source->Explain(reader.status(), "ORC");
    if (error.kind == ErrorKind::kCorrupt) error.kind = ErrorKind::kUnsupported;
    return error;
  }
  // Arrow's stripe readers seek through the row index, and crash on a damaged one.
  const auto batches = (*reader)->GetRecordBatchReader(kBatchRows, scanner.FieldNames());
  if (!batches.ok()) return source->Explain(batches.status(), "ORC");
  for (const auto& stripe : footer.stripes()) {
    CAULK_TRY(PrepareStripe(file, *source, footer, stripe));
    for (int64_t left = stripe.row_count; left > 0;) {
      std::shared_ptr<arrow::RecordBatch> batch;
      const arrow::Status status = (*batches)->ReadNext(&batch);
      if (!status.ok()) return source->Explain(status, "ORC");
      if (batch == nullptr || batch->num_rows() == 0) {
        return Fail(ErrorKind::kUnsupported, "Arrow stops short in the stripe at byte {}",
                    stripe.offset);
      }
      CAULK_TRY(scanner.Add(*batch));
      left -= batch->num_rows();
    }
  }
  return Status::Ok();
}

/// Arrow refuses timestamps outside the years 1677 to 2262. Marks each column of the top-level
/// fields that hold one.
std::vector<bool> FindUnreadable(const OrcFooterDecoder& footer, const FileSchema& schema) {
  std::vector<bool> marked(schema.columns.size());
  for (int column : footer.wide_timestamps()) {
    while (schema.columns[column].parent >= 0) column = schema.columns[column].parent;
    marked[column] = true;
  }
  for (size_t i = 0; i < marked.size(); ++i) {
    if (const int parent = schema.columns[i].parent; parent >= 0) marked[i] = marked[parent];
  }
  return marked;
}

/// The schema for choosing columns. Besides those skipped, it rules out dates and timestamps that
/// may be so early that readers differ on them.
std::shared_ptr<const FileSchema> SchemaOfValues(const FileEvidence& evidence,
                                                 const std::vector<bool>& skipped) {
  auto schema = std::make_shared<FileSchema>(*evidence.schema);
  for (size_t i = 0; i < schema->columns.size(); ++i) {
    FileColumn& column = schema->columns[i];
    const ColumnEvidence& stated = evidence.columns[i];
    const bool temporal = column.kind == StoredKind::kDate || column.kind == StoredKind::kTimestamp;
    column.ambiguous |= skipped[i] || (temporal && !IsPresent(stated.min.outer) &&
                                       stated.null_count != evidence.row_count);
  }
  return schema;
}

void KeepAgreedTimes(const FileColumn& column, Extreme& extreme) {
  const auto* value = std::get_if<Int128>(&extreme.outer);
  if (value == nullptr) return;
  if (column.kind == StoredKind::kDate) extreme.outer = OrcDate(static_cast<int64_t>(*value));
  if (column.kind == StoredKind::kTimestamp) extreme.outer = OrcTimestamp(*value, column.scale);
  extreme.inner = extreme.outer;
}

}  // namespace

Status ScanOrc(const TailedFile& file, Scan& scan) {
  OrcFooterDecoder footer;
  FileEvidence& evidence = scan.evidence();
  CAULK_TRY(footer.Decode(file, /*want_columns=*/true, evidence));
  if (evidence.partly_encrypted) return Fail(ErrorKind::kUnavailable, "some columns are encrypted");
  if (const char* type = footer.unscannable())
    return Fail(ErrorKind::kUnsupported, "ORC {} cannot be scanned", type);
  const FileSchema& schema = *evidence.schema;
  const std::vector<bool> skipped = FindUnreadable(footer, schema);
  CAULK_TRY(scan.Begin(SchemaOfValues(evidence, skipped)));
  const auto source = std::make_shared<ArrowFile>(file, 0);
  try {
    BatchScanner scanner(scan, schema, skipped);
    if (!scanner.wants_nothing()) CAULK_TRY(ScanStripes(file, source, footer, scanner));
  } catch (const std::exception& error) {
    return source->Explain(arrow::Status::IOError(error.what()), "ORC");
  }
  const std::vector<ColumnEvidence> stated = evidence.columns;
  int64_t row_count = 0;
  for (const auto& stripe : footer.stripes()) row_count += stripe.row_count;
  scan.Finish(row_count);
  for (size_t i = 0; i < stated.size(); ++i) {
    ColumnEvidence& found = evidence.columns[i];
    KeepAgreedTimes(schema.columns[i], found.min);
    KeepAgreedTimes(schema.columns[i], found.max);
    if (!skipped[i]) continue;
    found = stated[i];
    // Their bytes go away with the footer.
    if (schema.columns[i].kind == StoredKind::kString) found.min = found.max = {};
  }
  return Status::Ok();
}

}  // namespace caulk::formats
