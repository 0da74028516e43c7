#include "iceberg/manifest.h"

#include <tuple>

#include "base/text.h"
#include "iceberg/table_model.h"
#include "iceberg/value.h"

namespace caulk::iceberg {

bool ContentFile::IsDeletionVector() const {
  return content == Content::kPositionDeletes && EqualsIgnoreCase(format, "puffin");
}

std::optional<std::string_view> ContentFile::SingleTarget() const {
  if (content != Content::kPositionDeletes) return std::nullopt;
  if (referenced_data_file) return referenced_data_file;
  const auto lower = lower_bounds.Find(kDeletePathId);
  return lower == upper_bounds.Find(kDeletePathId) ? lower : std::nullopt;
}

bool ContentFile::operator==(const ContentFile& other) const {
  const auto plain_fields = [](const ContentFile& f) {
    return std::tie(f.content, f.path, f.format, f.spec_id, f.record_count, f.size_bytes,
                    f.column_sizes, f.value_counts, f.null_counts, f.nan_counts, f.lower_bounds,
                    f.upper_bounds, f.key_metadata, f.split_offsets, f.equality_ids,
                    f.sort_order_id, f.first_row_id, f.referenced_data_file, f.content_offset,
                    f.content_size_bytes, f.is_misfiled);
  };
  return plain_fields(*this) == plain_fields(other) &&
         std::ranges::equal(partition, other.partition, SameValue);
}

std::optional<int64_t> FirstRowId(const ManifestFile& manifest, const ManifestEntry& entry) {
  // Java discards even an explicit id where the manifest has none.
  if (!manifest.first_row_id || entry.file.content != Content::kData) return std::nullopt;
  return entry.file.first_row_id.value_or(
      WrappingAdd(*manifest.first_row_id, entry.inherited_rows_before));
}

}  // namespace caulk::iceberg
