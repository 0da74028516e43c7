#include "iceberg/manifest_writer.h"

#include "base/error.h"
#include "iceberg/entry_fields.h"
#include "iceberg/manifest_header.h"

namespace caulk::iceberg {
namespace {

using formats::AvroNode;
using formats::AvroType;

constexpr int64_t kV1BlockSizeBytes = 64 << 20;  // Required in v1, and read by nobody.

template <typename T>
void AppendList(std::string& out, const NullableList<T>& list) {
  if (!AppendPresence(out, list.present)) return;
  if (!list.items.empty()) AppendZigZag(out, std::ssize(list.items));
  for (const T& item : list.items) {
    if constexpr (std::is_integral_v<T>) {
      AppendValue(out, item);
    } else {
      AppendValue(out, item.first);
      AppendValue(out, item.second);
    }
  }
  out.push_back(0);
}

bool AppendBytes(std::string& out, const AvroNode& type, std::string_view bytes) {
  if (IsBytes(type)) AppendZigZag(out, std::ssize(bytes));
  out.append(bytes);
  return IsBytes(type) || (type.type == AvroType::kFixed && type.size == std::ssize(bytes));
}

bool AppendInteger(std::string& out, const AvroNode& type, Int128 value) {
  if (type.type == AvroType::kBoolean) {
    out.push_back(value != 0 ? 1 : 0);
    return true;
  }
  if (IsInteger(type)) {
    AppendZigZag(out, static_cast<int64_t>(value));
    return value == (type.type == AvroType::kInt ? static_cast<int32_t>(value)
                                                 : static_cast<int64_t>(value));
  }
  std::string bytes = EncodeBigEndian(value);
  if (type.size > std::ssize(bytes))
    bytes.insert(0, type.size - bytes.size(), value < 0 ? '\xff' : '\0');
  return AppendBytes(out, type, bytes);
}

/// False if the type cannot hold the value.
bool AppendPartitionValue(std::string& out, const AvroNode* type, const Scalar& value) {
  if (type->type == AvroType::kUnion) {
    const auto branch = std::ranges::find_if(type->children, [&](const formats::AvroField& field) {
      return (field.type->type != AvroType::kNull) == IsPresent(value);
    });
    if (branch == type->children.end()) return false;
    AppendZigZag(out, branch - type->children.begin());
    type = branch->type;
  }
  if (const auto* integer = std::get_if<Int128>(&value)) return AppendInteger(out, *type, *integer);
  if (const auto* bytes = std::get_if<std::string_view>(&value))
    return AppendBytes(out, *type, *bytes);
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr) return type->type == AvroType::kNull;
  if (type->type == AvroType::kFloat) AppendLittleEndian(out, static_cast<float>(*real));
  if (type->type == AvroType::kDouble) AppendLittleEndian(out, *real);
  return type->type == AvroType::kFloat || type->type == AvroType::kDouble;
}

}  // namespace

Result<std::unique_ptr<ManifestWriter>> ManifestWriter::Open(Storage& storage, std::string path,
                                                             const TableModel& table,
                                                             const BoundSpec& spec,
                                                             bool holds_deletes,
                                                             const ManifestReader* source) {
  const formats::AvroHeader* old_header = source ? &source->header() : nullptr;
  auto writer = std::make_unique<ManifestWriter>();
  writer->version_ = table.metadata().format_version;
  writer->manifest_ = {.path = std::move(path), .spec_id = spec.id, .holds_deletes = holds_deletes};
  writer->spec_ = &spec;
  writer->comparable_ = source == nullptr || source->decoder().CanCompare(spec);
  CAULK_ASSIGN(const std::string partition, PartitionRecordJson(spec, old_header));
  CAULK_ASSIGN(writer->partition_, formats::AvroSchema::Parse(partition));
  const std::string file = RecordJson("r2", kFileFields, writer->version_, partition);
  CAULK_ASSIGN(writer->file_, storage.Create(writer->manifest_.path, WriteMode::kCreate));
  writer->avro_ = std::make_unique<formats::AvroWriter>(
      *writer->file_, RecordJson("manifest_entry", kEntryFields, writer->version_, file),
      ManifestMetadata(table.metadata(), spec, holds_deletes, old_header));
  return writer;
}

Status ManifestWriter::Append(const ManifestEntry& entry) {
  row_.clear();
  AppendZigZag(row_, static_cast<int64_t>(entry.status));
  AppendOptional(row_, entry.snapshot_id);
  if (version_ >= 2) {
    AppendOptional(row_, entry.sequence_number);
    AppendOptional(row_, entry.file_sequence_number);
  }
  if (!AppendFile(entry.file)) {
    return Fail(ErrorKind::kUnsupported, "the partition of {} does not fit its manifest's types",
                entry.file.path);
  }
  stats_.Add(entry, comparable_ ? spec_ : nullptr);
  return avro_->Append(row_);
}

bool ManifestWriter::AppendFile(const ContentFile& file) {
  if (version_ >= 2) AppendZigZag(row_, static_cast<int64_t>(file.content));
  AppendValue(row_, file.path);
  AppendValue(row_, file.format);
  const std::vector<formats::AvroField>& fields = partition_->root().children;
  if (fields.size() != file.partition.size()) return false;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!AppendPartitionValue(row_, fields[i].type, file.partition[i])) return false;
  }
  AppendZigZag(row_, file.record_count);
  AppendZigZag(row_, file.size_bytes);
  if (version_ == 1) AppendZigZag(row_, kV1BlockSizeBytes);
  for (const auto* counts :
       {&file.column_sizes, &file.value_counts, &file.null_counts, &file.nan_counts}) {
    AppendList(row_, *counts);
  }
  AppendList(row_, file.lower_bounds);
  AppendList(row_, file.upper_bounds);
  AppendOptional(row_, file.key_metadata);
  AppendList(row_, file.split_offsets);
  if (version_ >= 2) AppendList(row_, file.equality_ids);
  AppendOptional(row_, file.sort_order_id);
  if (version_ >= 3) AppendOptional(row_, file.first_row_id);
  if (version_ >= 2) AppendOptional(row_, file.referenced_data_file);
  if (version_ >= 3) {
    AppendOptional(row_, file.content_offset);
    AppendOptional(row_, file.content_size_bytes);
  }
  return true;
}

Result<ManifestFile> ManifestWriter::Finish() {
  CAULK_TRY(avro_->Finish());
  CAULK_TRY(file_->Finish());
  manifest_.length_bytes = avro_->size_bytes();
  manifest_.min_sequence_number = stats_.min_sequence_number;
  manifest_.partitions = stats_.Summaries(*spec_);
  stats_.SetCounts(manifest_);
  return manifest_;
}

}  // namespace caulk::iceberg
