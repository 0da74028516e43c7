#include "findings/row_ids.h"

namespace caulk::findings {

RowIdRange RowIdRange::From(int64_t base) const {
  if (!inherited) return *this;
  return {true, WrappingAdd(first, base), WrappingAdd(end, base), WrappingAdd(recorded_end, base)};
}

void RowIdRanges::Add(const iceberg::ManifestEntry& entry, std::optional<int64_t> true_rows) {
  const iceberg::ContentFile& file = entry.file;
  const int64_t first = file.first_row_id.value_or(inherited_rows);
  if (true_rows > 0)
    Add({!file.first_row_id, first, WrappingAdd(first, *true_rows),
         WrappingAdd(first, file.record_count)});
  if (!file.first_row_id) inherited_rows = WrappingAdd(inherited_rows, file.record_count);
}

void RowIdRanges::Add(const RowIdRange& range) {
  if (!ranges.empty() && ranges.back().inherited == range.inherited &&
      ranges.back().end == range.first) {
    ranges.back().end = range.end;
    ranges.back().recorded_end = range.recorded_end;
  } else {
    ranges.push_back(range);
  }
}

void RowIdRanges::Append(const RowIdRanges& next_slice) {
  for (const RowIdRange& range : next_slice.ranges) Add(range.From(inherited_rows));
  inherited_rows = WrappingAdd(inherited_rows, next_slice.inherited_rows);
}

}  // namespace caulk::findings
