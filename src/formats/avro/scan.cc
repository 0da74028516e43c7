#include <utility>

#include "formats/avro/columns.h"
#include "formats/scan_parts.h"

namespace caulk::formats {
namespace {

/// Reads a value of a primitive type. Bad bytes fail the reader.
Scalar ReadValue(const AvroNode& type, StoredKind kind, ByteReader& in) {
  switch (type.type) {
    case AvroType::kBoolean:
      return Int128{in.Byte() != 0};
    case AvroType::kInt:
    case AvroType::kLong: {
      const int64_t value = in.ZigZag();
      if (type.type == AvroType::kInt && !std::in_range<int32_t>(value)) in.Fail();
      return Int128{value};
    }
    case AvroType::kFloat:
      return double{in.LittleEndian<float>()};
    case AvroType::kDouble:
      return in.LittleEndian<double>();
    default:
      break;
  }
  const auto bytes = type.type == AvroType::kFixed ? in.Bytes(type.size) : ReadAvroBytes(in);
  if (kind != StoredKind::kDecimal) return bytes;
  const auto unscaled = DecodeBigEndian(bytes);
  if (!unscaled) in.Fail();
  return unscaled.value_or(0);
}

class RowDecoder {
 public:
  RowDecoder(const AvroColumns& layout, Scan& scan)
      : columns_(layout.schema->columns), types_(layout.types), scan_(scan), ends_(types_.size()) {
    for (int i = static_cast<int>(ends_.size()) - 1; i >= 0; --i) {
      ends_[i] = std::max(ends_[i], i + 1);
      const int parent = columns_[i].parent;
      if (parent >= 0) ends_[parent] = std::max(ends_[parent], ends_[i]);
    }
  }

  /// Columns are listed in the order of their bytes, so a row is one walk along the list.
  void ReadRow(ByteReader& in) {
    for (int i = 0; i < std::ssize(columns_) && in.ok();) {
      const StoredKind kind = columns_[i].kind;
      const AvroNode* type = types_[i];
      if (kind == StoredKind::kList || kind == StoredKind::kMap || kind == StoredKind::kOther) {
        SkipValue(*type, in);
        i = ends_[i];
        continue;
      }
      if (type->type == AvroType::kUnion) {
        const auto branch = static_cast<uint64_t>(in.ZigZag());
        if (branch >= type->children.size()) return in.Fail();
        type = type->children[branch].type;
      }
      if (type->type == AvroType::kNull) {
        for (const int end = ends_[i]; i < end; ++i) Add(i, {});
        continue;
      }
      if (kind != StoredKind::kStruct) Add(i, ReadValue(*type, kind, in));
      ++i;
    }
  }

 private:
  void Add(int column, const Scalar& value) {
    ColumnTally& tally = scan_.TallyOf(column);
    IsPresent(value) ? tally.Add(value) : tally.AddNulls(1);
    if (auto* batch = scan_.BatchOf(column)) batch->push_back(value);
  }

  const std::vector<FileColumn>& columns_;
  const std::vector<const AvroNode*>& types_;
  Scan& scan_;
  std::vector<int> ends_;  ///< For each column, the first one after it that is not within it.
};

}  // namespace

Status ScanAvro(AvroReader& reader, Scan& scan) {
  CAULK_ASSIGN(const auto layout, AvroColumns::Parse(reader.header()->schema_json()));
  if (layout->avro->root().zero_width) {
    return Fail(ErrorKind::kUnsupported, "the rows of this Avro file hold no values");
  }
  FileEvidence& evidence = scan.evidence();
  evidence.schema = layout->schema;
  evidence.row_count = 0;
  CAULK_TRY(scan.Begin(layout->schema));
  RowDecoder decoder(*layout, scan);
  for (AvroBlock block;;) {
    CAULK_ASSIGN(const bool found, reader.Next(block));
    if (!found) break;
    CAULK_TRY(CountAvroBlock(block, evidence));
    ByteReader in(block.bytes);
    for (int64_t left = block.row_count; left > 0 && in.ok();) {
      for (int64_t row = 0; row < kBatchRows && left > 0; ++row, --left) decoder.ReadRow(in);
      if (in.ok()) CAULK_TRY(scan.Deliver());
    }
    if (!in.ok() || in.remaining() > 0) {
      return Corrupt("the Avro block at byte {} does not hold the {} rows that it claims",
                     block.offset, block.row_count);
    }
  }
  scan.Finish(*evidence.row_count);
  return Status::Ok();
}

}  // namespace caulk::formats
