#include "evidence/column_facts.h"

namespace caulk::evidence {

std::span<const ColumnFacts> ColumnTable::Gather(const iceberg::TableModel& table,
                                                 const iceberg::ContentFile& file,
                                                 const EntryEvidence& seen) {
  blank_.resize(table.columns().size());
  columns_ = blank_;
  const auto scatter = [&](const auto& map, auto ColumnFacts::* member) {
    // Most writers give the columns in order, so only a break in it costs a look-up.
    const iceberg::Column* column = table.columns().data();
    const iceberg::Column* const end = std::to_address(table.columns().end());
    ColumnFacts* facts = columns_.data();
    for (const auto& [id, value] : map.items) {
      if (column == end || column->id != id) {
        const int index = table.ColumnIndex(id);
        if (index < 0) continue;
        column = &table.columns()[index];
        facts = &columns_[index];
      }
      facts->*member = &value;
      ++column;
      ++facts;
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
  const std::span<const Source> sources = seen.binding->sources;
  const formats::ColumnEvidence* const stored = seen.contents->columns.data();
  for (size_t i = 0; i < sources.size(); ++i) {
    const Source& source = sources[i];
    if (!source.fits) continue;
    columns_[i].proven = &stored[source.index];
    if (source.factor == 1) continue;
    converted_[i] = *std::exchange(columns_[i].proven, &converted_[i]);
    for (formats::Extreme* extreme : {&converted_[i].min, &converted_[i].max}) {
      *extreme = {source.Convert(extreme->outer), source.Convert(extreme->inner)};
    }
  }
  return columns_;
}

}  // namespace caulk::evidence
