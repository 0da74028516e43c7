#include "evidence/delete_paths.h"

namespace caulk::evidence {
namespace {

constexpr size_t kMaxPaths = 100'000;

}  // namespace

bool PathsFromFooter(const formats::ColumnEvidence* column, std::vector<std::string>& paths) {
  if (column == nullptr || !column->min.exact() || !column->max.exact()) return false;
  paths = {std::string(std::get<std::string_view>(column->min.outer))};
  if (column->min.outer == column->max.outer) return true;
  paths.emplace_back(std::get<std::string_view>(column->max.outer));
  return false;
}

std::vector<int> PathCollector::Choose(const iceberg::TableModel& table, const Binding& binding) {
  const Source& source = binding.sources[table.ColumnIndex(iceberg::kDeletePathId)];
  complete_ = source.fits && formats::CanDeliver(binding.schema->columns[source.index]);
  return complete_ ? std::vector{source.index} : std::vector<int>();
}

void PathCollector::Add(formats::RowBatch batch) {
  if (!complete_) return;
  Scalar last;
  for (const Scalar& value : batch[0]) {
    const auto* path = std::get_if<std::string_view>(&value);
    if (path != nullptr && value != last && paths_.size() < kMaxPaths) paths_.emplace(*path);
    last = value;
  }
}

bool PathCollector::Take(std::vector<std::string>& paths) const {
  paths.assign(paths_.begin(), paths_.end());
  return complete_ && paths_.size() < kMaxPaths;
}

}  // namespace caulk::evidence
