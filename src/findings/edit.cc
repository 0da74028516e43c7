#include "findings/edit.h"

#include <fmt/format.h>

#include <set>

#include "base/bytes.h"
#include "base/text.h"
#include "findings/fields.h"

namespace caulk::findings {
namespace {

using iceberg::ContentFile;

std::optional<std::string> Text(const std::optional<int64_t>& number) {
  return number ? std::optional(std::to_string(*number)) : std::nullopt;
}

std::optional<std::string> Text(const std::optional<std::string_view>& bytes) {
  return bytes ? std::optional(std::string(*bytes)) : std::nullopt;
}

bool SetPartition(ContentFile& file, std::string_view encoded) {
  ByteReader reader(encoded);
  file.spec_id = static_cast<int32_t>(reader.ZigZag());
  file.partition.clear();
  while (reader.remaining() > 0) {
    Scalar& value = file.partition.emplace_back();
    const uint8_t kind = reader.Byte();
    if (kind == 1) value = reader.LittleEndian<Int128>();
    if (kind == 2) value = reader.LittleEndian<double>();
    if (kind == 3) value = reader.Bytes(reader.Varint());
  }
  return reader.ok();
}

bool SetOffsets(iceberg::NullableList<int64_t>& list, const std::optional<std::string>& text) {
  list = {.present = text.has_value()};
  for (std::string_view rest = text ? *text : std::string_view(); !rest.empty();) {
    const std::optional<int64_t> offset = ParseInt(Trim(TakeUntil(rest, ',')));
    if (!offset) return false;
    list.items.push_back(*offset);
  }
  return true;
}

bool SetNumber(ContentFile& file, const Edit& edit) {
  const std::optional<int64_t> number = edit.after ? ParseInt(*edit.after) : std::nullopt;
  if (edit.after && !number) return false;
  switch (edit.field) {
    case EntryField::kFileSize:
      file.size_bytes = number.value_or(0);
      return number.has_value();
    case EntryField::kRecordCount:
      file.record_count = number.value_or(0);
      return number.has_value();
    case EntryField::kColumnSize:
      file.column_sizes.Set(edit.field_id, number);
      return true;
    case EntryField::kValueCount:
      file.value_counts.Set(edit.field_id, number);
      return true;
    case EntryField::kNullCount:
      file.null_counts.Set(edit.field_id, number);
      return true;
    case EntryField::kNanCount:
      file.nan_counts.Set(edit.field_id, number);
      return true;
    case EntryField::kContentOffset:
      file.content_offset = number;
      return true;
    case EntryField::kContentSize:
      file.content_size_bytes = number;
      return true;
    case EntryField::kFirstRowId:
      file.first_row_id = number;
      return true;
    case EntryField::kMisfiled:
      file.is_misfiled = number == 1;
      return true;
    default:
      return false;
  }
}

}  // namespace

std::optional<std::string> GetField(const ContentFile& file, EntryField field, int32_t field_id) {
  switch (field) {
    case EntryField::kEntry:
    case EntryField::kFileSize:
      return std::to_string(file.size_bytes);
    case EntryField::kRecordCount:
      return std::to_string(file.record_count);
    case EntryField::kColumnSize:
    case EntryField::kValueCount:
    case EntryField::kNullCount:
    case EntryField::kNanCount:
    case EntryField::kLowerBound:
    case EntryField::kUpperBound:
      return WithStatistic(file, field, [&](const auto& map) { return Text(map.Find(field_id)); });
    case EntryField::kSplitOffsets:
      return file.split_offsets.present ? std::optional(EncodeOffsets(file.split_offsets.items))
                                        : std::nullopt;
    case EntryField::kPartition:
      return EncodePartition(file.spec_id, file.partition);
    case EntryField::kReferencedDataFile:
      return Text(file.referenced_data_file);
    case EntryField::kVector:
    case EntryField::kContentOffset:
      return Text(file.content_offset);
    case EntryField::kContentSize:
      return Text(file.content_size_bytes);
    case EntryField::kFirstRowId:
      return Text(file.first_row_id);
    case EntryField::kMisfiled:
      return file.is_misfiled ? "1" : "0";
  }
  return std::nullopt;
}

bool SetField(ContentFile& file, const Edit& edit) {
  const auto bytes = edit.after ? std::optional<std::string_view>(*edit.after) : std::nullopt;
  switch (edit.field) {
    case EntryField::kLowerBound:
      file.lower_bounds.Set(edit.field_id, bytes);
      return true;
    case EntryField::kUpperBound:
      file.upper_bounds.Set(edit.field_id, bytes);
      return true;
    case EntryField::kReferencedDataFile:
      file.referenced_data_file = bytes;
      return true;
    case EntryField::kSplitOffsets:
      return SetOffsets(file.split_offsets, edit.after);
    case EntryField::kPartition:
      return SetPartition(file, bytes.value_or(""));
    default:
      return SetNumber(file, edit);
  }
}

Edit Change(const ContentFile& file, EntryField field, int32_t field_id,
            std::optional<std::string> after) {
  return {field, field_id, GetField(file, field, field_id), std::move(after)};
}

Edit ChangeNumber(const ContentFile& file, EntryField field, int32_t field_id, int64_t after) {
  return Change(file, field, field_id, std::to_string(after));
}

Edits Difference(const ContentFile& from, const ContentFile& to) {
  Edits edits;
  FieldReader before(from);
  FieldReader after(to);
  const auto compare = [&](EntryField field, int32_t field_id) {
    Edit edit{field, field_id, before.Get(field, field_id), after.Get(field, field_id)};
    if (edit.before != edit.after) edits.push_back(std::move(edit));
  };
  const auto compare_map = [&](EntryField field, auto ContentFile::* map) {
    if (from.*map == to.*map) return;
    std::set<int32_t> ids;
    for (const ContentFile* file : {&from, &to}) {
      for (const auto& item : (file->*map).items) ids.insert(item.first);
    }
    for (const int32_t id : ids) compare(field, id);
  };
  for (const EntryField field :
       {EntryField::kFileSize, EntryField::kRecordCount, EntryField::kSplitOffsets,
        EntryField::kPartition, EntryField::kReferencedDataFile, EntryField::kContentOffset,
        EntryField::kContentSize, EntryField::kFirstRowId, EntryField::kMisfiled}) {
    compare(field, 0);
  }
  compare_map(EntryField::kColumnSize, &ContentFile::column_sizes);
  compare_map(EntryField::kValueCount, &ContentFile::value_counts);
  compare_map(EntryField::kNullCount, &ContentFile::null_counts);
  compare_map(EntryField::kNanCount, &ContentFile::nan_counts);
  compare_map(EntryField::kLowerBound, &ContentFile::lower_bounds);
  compare_map(EntryField::kUpperBound, &ContentFile::upper_bounds);
  return edits;
}

std::string EncodePartition(int32_t spec_id, std::span<const Scalar> tuple) {
  std::string out;
  AppendZigZag(out, spec_id);
  for (const Scalar& value : tuple) {
    out.push_back(static_cast<char>(value.index()));
    if (const auto* integer = std::get_if<Int128>(&value)) AppendLittleEndian(out, *integer);
    if (const auto* real = std::get_if<double>(&value)) AppendLittleEndian(out, *real);
    if (const auto* bytes = std::get_if<std::string_view>(&value)) {
      AppendVarint(out, bytes->size());
      out.append(*bytes);
    }
  }
  return out;
}

std::string EncodeOffsets(std::span<const int64_t> offsets) {
  return fmt::format("{}", fmt::join(offsets, ", "));
}

}  // namespace caulk::findings
