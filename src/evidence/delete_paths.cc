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
  if (!complete_) return {};
  const Source& positions = binding.sources[table.ColumnIndex(iceberg::kDeletePositionId)];
  if (!positions.fits || !formats::CanDeliver(binding.schema->columns[positions.index]))
    return {source.index};
  return {source.index, positions.index};
}

void PathCollector::Add(formats::RowBatch batch) {
  if (!complete_) return;
  for (size_t row = 0; row < batch[0].size(); ++row) {
    const auto* path = std::get_if<std::string_view>(&batch[0][row]);
    if (path == nullptr) continue;
    const Scalar position = batch.size() > 1 ? batch[1][row] : Scalar();
    if (*path != last_path_ || paths_.empty()) {
      is_unsorted_ |= *path < last_path_;
      last_path_ = *path;
      if (paths_.size() < kMaxPaths) paths_.insert(last_path_);
    } else {
      is_unsorted_ |= Less(position, last_position_);
    }
    last_position_ = position;
  }
}

bool PathCollector::Take(std::vector<std::string>& paths) const {
  paths.assign(paths_.begin(), paths_.end());
  return complete_ && paths_.size() < kMaxPaths;
}

}  // namespace caulk::evidence
