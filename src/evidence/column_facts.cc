#include "evidence/column_facts.h"

namespace caulk::evidence {

std::span<const ColumnFacts> ColumnTable::Gather(const iceberg::TableModel& table,
                                                 const iceberg::ContentFile& file,
                                                 const EntryEvidence& seen) {
  columns_.assign(table.columns().size(), {});
  const auto scatter = [&](const auto& map, auto ColumnFacts::* member) {
    for (const auto& [id, value] : map.items) {
      if (const int index = table.ColumnIndex(id); index >= 0) columns_[index].*member = &value;
    }
  };
  scatter(file.column_sizes, &ColumnFacts::size_bytes);
  scatter(file.value_counts, &ColumnFacts::values);
  scatter(file.null_counts, &ColumnFacts::nulls);
  scatter(file.nan_counts, &ColumnFacts::nans);
  scatter(file.lower_bounds, &ColumnFacts::lower);
  scatter(file.upper_bounds, &ColumnFacts::upper);
  if (seen.binding == nullptr) return columns_;

  converted_.resize(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Source& source = seen.binding->sources[i];
    if (!source.fits) continue;
    columns_[i].proven = &seen.contents->columns[source.index];
    if (source.factor == 1) continue;
    converted_[i] = *std::exchange(columns_[i].proven, &converted_[i]);
    for (formats::Extreme* extreme : {&converted_[i].min, &converted_[i].max}) {
      *extreme = {source.Convert(extreme->outer), source.Convert(extreme->inner)};
    }
  }
  return columns_;
}

}  // namespace caulk::evidence
