#include "iceberg/entry_decoder.h"

#include "base/error.h"
#include "iceberg/entry_fields.h"

namespace caulk::iceberg {
namespace {

using formats::AvroNode;
using formats::AvroType;

void Read(const AvroNode& type, ByteReader& reader, int64_t& out) {
  out = ReadInteger(type, reader);
}

void Read(const AvroNode& type, ByteReader& reader, std::string_view& out) {
  out = ReadBytes(type, reader);
}

/// The slow way through one key and value, for writers that make them nullable or swap them.
template <typename V>
void ReadAnyPair(const AvroNode* type, ByteReader& reader, IdMap<V>& map) {
  type = ReadBranch(type, reader);
  if (type == nullptr) return;
  if (type->type != AvroType::kRecord) return reader.Fail();
  std::optional<int64_t> key;
  std::optional<V> value;
  for (const formats::AvroField& field : type->children) {
    const AvroNode* branch = ReadBranch(field.type, reader);
    if (branch == nullptr) continue;
    if (field.name == "key") {
      Read(*branch, reader, key.emplace());
    } else {
      Read(*branch, reader, value.emplace());
    }
  }
  if (key && value) map.items.emplace_back(static_cast<int32_t>(*key), *value);
}

template <typename V>
void ReadMap(const AvroNode& type, ByteReader& outer_reader, IdMap<V>& map) {
  constexpr bool kHoldsCounts = std::is_same_v<V, int64_t>;
  map.present = true;
  if (type.type != AvroType::kArray) return outer_reader.Fail();
  const auto& pair = type.children[0].type->children;
  if (type.children[0].type->type != AvroType::kRecord || pair.size() != 2 ||
      pair[0].type->type != AvroType::kInt ||
      !(kHoldsCounts ? IsInteger(*pair[1].type) : IsBytes(*pair[1].type))) [[unlikely]] {
    return ReadArray(type, outer_reader,
                     [&](const AvroNode* item) { ReadAnyPair(item, outer_reader, map); });
  }
  ByteReader reader = outer_reader;  // A local copy stays in registers.
  ReadArray(type, reader, [&](const AvroNode*) {
    const auto key = static_cast<int32_t>(reader.ZigZag());
    if constexpr (kHoldsCounts) {
      map.items.emplace_back(key, reader.ZigZag());
    } else {
      map.items.emplace_back(key, formats::ReadAvroBytes(reader));
    }
  });
  outer_reader = reader;
}

void ReadIntegers(const AvroNode& type, ByteReader& reader, NullableList<int64_t>& list) {
  list.present = true;
  ReadArray(type, reader, [&](const AvroNode* item) {
    item = ReadBranch(item, reader);
    if (item == nullptr) return reader.Fail();
    list.items.push_back(ReadInteger(*item, reader));
  });
}

Scalar ReadPartitionValue(const AvroNode* type, ByteReader& reader) {
  type = ReadBranch(type, reader);
  if (type == nullptr) return {};
  if (type->type == AvroType::kBoolean) return Int128{reader.Byte() != 0};
  if (IsInteger(*type)) return Int128{reader.ZigZag()};
  if (type->type == AvroType::kFloat) return double{reader.LittleEndian<float>()};
  if (type->type == AvroType::kDouble) return reader.LittleEndian<double>();
  const std::string_view bytes =
      type->type == AvroType::kFixed ? reader.Bytes(type->size) : ReadBytes(*type, reader);
  if (type->logical_type != "decimal") return bytes;
  const std::optional<Int128> unscaled = DecodeBigEndian(bytes);
  if (!unscaled) reader.Fail();
  return unscaled.value_or(0);
}

template <typename Enum>
Enum ReadEnum(const AvroNode& type, ByteReader& reader, Enum last) {
  const int64_t value = ReadInteger(type, reader);
  if (value >= 0 && value <= static_cast<int64_t>(last)) return static_cast<Enum>(value);
  reader.Fail();
  return last;
}

void Clear(ManifestEntry& entry) {
  const auto clear = [](auto&... lists) { ((lists.present = false, lists.items.clear()), ...); };
  const auto reset = [](auto&... optionals) { (optionals.reset(), ...); };
  ContentFile& f = entry.file;
  clear(f.column_sizes, f.value_counts, f.null_counts, f.nan_counts, f.lower_bounds, f.upper_bounds,
        f.split_offsets, f.equality_ids);
  reset(entry.snapshot_id, entry.sequence_number, entry.file_sequence_number, f.key_metadata,
        f.sort_order_id, f.first_row_id, f.referenced_data_file, f.content_offset,
        f.content_size_bytes);
  f.content = Content::kData;
  f.partition.clear();
  entry.has_unknown_fields = false;
}

/// Whether Avro values of this type are the Iceberg type's, in the same units.
bool Holds(const AvroNode& stored, const Type& type) {
  const bool is_decimal = stored.logical_type == "decimal";
  switch (type.id) {
    case TypeId::kBoolean:
      return stored.type == AvroType::kBoolean;
    case TypeId::kInt:
    case TypeId::kLong:
    case TypeId::kDate:
      return IsInteger(stored);
    case TypeId::kTime:
    case TypeId::kTimestamp:
      return stored.type == AvroType::kLong &&
             (stored.logical_type.empty() ||
              stored.logical_type.ends_with(type.scale == 9 ? "nanos" : "micros"));
    case TypeId::kFloat:
    case TypeId::kDouble:
      return stored.type == AvroType::kFloat || stored.type == AvroType::kDouble;
    case TypeId::kDecimal:
      return is_decimal && !IsInteger(stored) && stored.scale == type.scale;
    case TypeId::kUuid:
      return stored.type == AvroType::kFixed && stored.size == 16 && !is_decimal;
    case TypeId::kString:
    case TypeId::kFixed:
    case TypeId::kBinary:
      return (IsBytes(stored) || stored.type == AvroType::kFixed) && !is_decimal;
    default:
      return false;
  }
}

}  // namespace

Result<std::shared_ptr<const EntryDecoder>> EntryDecoder::Compile(std::string_view schema_json) {
  auto decoder = std::make_shared<EntryDecoder>();
  CAULK_ASSIGN(decoder->schema_, formats::AvroSchema::Parse(schema_json));
  decoder->entry_ = RecordPlan(&decoder->schema_->root(), kEntryFields);
  decoder->file_ = RecordPlan(decoder->entry_.TypeOf(kDataFileId), kFileFields);
  decoder->partition_ = RecordPlan(decoder->file_.TypeOf(kPartitionId), {});
  if (decoder->entry_.TypeOf(kStatusId) == nullptr)
    return Corrupt("its records are no manifest entries");
  for (const int32_t id : {kFilePathId, kFileFormatId, kRecordCountId, kFileSizeId}) {
    if (decoder->file_.TypeOf(id) == nullptr) return Corrupt("its entries lack field {}", id);
  }
  return decoder;
}

void EntryDecoder::Decode(ByteReader& reader, ManifestEntry& entry) const {
  Clear(entry);
  for (const auto& [id, declared] : entry_.steps) {
    const AvroNode* type = ReadBranch(declared, reader);
    if (type == nullptr) {
      if (id == kStatusId || id == kDataFileId) reader.Fail();
      continue;
    }
    switch (id) {
      case kStatusId:
        entry.status = ReadEnum(*type, reader, EntryStatus::kDeleted);
        break;
      case kSnapshotIdId:
        entry.snapshot_id = ReadInteger(*type, reader);
        break;
      case kSequenceNumberId:
        entry.sequence_number = ReadInteger(*type, reader);
        break;
      case kFileSequenceNumberId:
        entry.file_sequence_number = ReadInteger(*type, reader);
        break;
      case kDataFileId:
        if (type != file_.record) reader.Fail();
        DecodeFile(reader, entry);
        break;
      default:
        entry.has_unknown_fields = true;
        formats::SkipValue(*type, reader);
    }
  }
}

void EntryDecoder::DecodeFile(ByteReader& reader, ManifestEntry& entry) const {
  ContentFile& file = entry.file;
  for (const auto& [id, declared] : file_.steps) {
    const AvroNode* type = ReadBranch(declared, reader);
    if (type == nullptr) {
      if (id >= kFilePathId && id <= kFileSizeId && id != kPartitionId) reader.Fail();
      continue;
    }
    switch (id) {
      case kContentId:
        file.content = ReadEnum(*type, reader, Content::kEqualityDeletes);
        break;
      case kFilePathId:
        file.path = ReadBytes(*type, reader);
        break;
      case kFileFormatId:
        file.format = ReadBytes(*type, reader);
        break;
      case kPartitionId:
        if (type != partition_.record) reader.Fail();
        for (const auto& step : partition_.steps) {
          file.partition.push_back(ReadPartitionValue(step.type, reader));
        }
        break;
      case kRecordCountId:
        file.record_count = ReadInteger(*type, reader);
        break;
      case kFileSizeId:
        file.size_bytes = ReadInteger(*type, reader);
        break;
      case kColumnSizesId:
        ReadMap(*type, reader, file.column_sizes);
        break;
      case kValueCountsId:
        ReadMap(*type, reader, file.value_counts);
        break;
      case kNullCountsId:
        ReadMap(*type, reader, file.null_counts);
        break;
      case kNanCountsId:
        ReadMap(*type, reader, file.nan_counts);
        break;
      case kLowerBoundsId:
        ReadMap(*type, reader, file.lower_bounds);
        break;
      case kUpperBoundsId:
        ReadMap(*type, reader, file.upper_bounds);
        break;
      case kKeyMetadataId:
        file.key_metadata = ReadBytes(*type, reader);
        break;
      case kSplitOffsetsId:
        ReadIntegers(*type, reader, file.split_offsets);
        break;
      case kEqualityIdsId:
        ReadIntegers(*type, reader, file.equality_ids);
        break;
      case kSortOrderIdId:
        file.sort_order_id = ReadInteger(*type, reader);
        break;
      case kFirstRowIdId:
        file.first_row_id = ReadInteger(*type, reader);
        break;
      case kReferencedDataFileId:
        file.referenced_data_file = ReadBytes(*type, reader);
        break;
      case kContentOffsetId:
        file.content_offset = ReadInteger(*type, reader);
        break;
      case kContentSizeId:
        file.content_size_bytes = ReadInteger(*type, reader);
        break;
      default:
        entry.has_unknown_fields |= id != kBlockSizeId && id != kFileOrdinalId &&
                                    id != kSortColumnsId && id != kDistinctCountsId;
        formats::SkipValue(*type, reader);
    }
  }
  file.partition.resize(partition_.steps.size());  // A null tuple is a tuple of nulls.
}

bool EntryDecoder::has_all_field_ids() const {
  return entry_.has_all_ids && file_.has_all_ids && partition_.has_all_ids;
}

bool EntryDecoder::Fits(const BoundSpec& spec) const {
  if (partition_.steps.size() != spec.fields.size()) return false;
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    // Early v1 writers numbered each spec's fields afresh, so an equal name will do.
    const formats::AvroField& stored = partition_.record->children[i];
    if (stored.id && stored.id != spec.fields[i].field_id && stored.name != spec.fields[i].name)
      return false;
  }
  return true;
}

bool EntryDecoder::CanCompare(const BoundSpec& spec) const {
  if (!Fits(spec)) return false;
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    const Transform& transform = spec.fields[i].bound;
    if (transform.kind() != Transform::Kind::kVoid &&
        !Holds(*WithoutNull(partition_.steps[i].type), transform.ResultType())) {
      return false;
    }
  }
  return true;
}

std::optional<size_t> EntryDecoder::FirstMistyped(const BoundSpec& spec) const {
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    const Transform& transform = spec.fields[i].bound;
    const Type type = transform.ResultType();
    const AvroNode& stored = *WithoutNull(partition_.steps[i].type);
    // Readers convert other units of time, dates from before a promotion, and UUIDs as text.
    const bool is_converted = !stored.logical_type.empty() && stored.logical_type != "decimal" &&
                              (type.id == TypeId::kUuid ? stored.logical_type == "uuid"
                                                        : IsInteger(stored) && type.scale > 0 &&
                                                              type.id != TypeId::kDecimal);
    if (transform.kind() != Transform::Kind::kVoid && type.id != TypeId::kOpaque &&
        stored.type != AvroType::kNull && !is_converted && !Holds(stored, type)) {
      return i;
    }
  }
  return std::nullopt;
}

std::optional<size_t> EntryDecoder::FirstRetypable(const BoundSpec& spec) const {
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    const TypeId type = spec.fields[i].bound.ResultType().id;
    const AvroType stored = WithoutNull(partition_.steps[i].type)->type;
    if (spec.fields[i].bound.kind() != Transform::Kind::kVoid &&
        (partition_.record->children[i].id.value_or(spec.fields[i].field_id) !=
             spec.fields[i].field_id ||
         (stored == AvroType::kLong && (type == TypeId::kInt || type == TypeId::kDate)) ||
         (stored == AvroType::kDouble && type == TypeId::kFloat))) {
      return i;
    }
  }
  return std::nullopt;
}

}  // namespace caulk::iceberg
