#pragma once

// What partitions hold, as blocks. Every settler needs the sum of all units' loads, which can have
// an item for each entry. So on an engine one task adds them up, and the driver never sees them.

#include <span>

#include "rules/path/partition_load.h"
#include "scan/run_stage.h"

namespace caulk {
namespace rules {
inline auto Members(BroadDelete& v) {
  return std::tie(v.sequence_number, v.rows, v.by_equality, v.rows_are_known);
}
inline auto Members(PartitionLoad& v) { return std::tie(v.oldest_data, v.deletes); }
}  // namespace rules

namespace scan {

void MergeLoads(const rules::PartitionLoads& more, rules::PartitionLoads& sum);

Result<checkpoint::Receipt> StoreLoads(const TaskBlocks& blocks, int64_t partition,
                                       const rules::PartitionLoads& loads);

/// The sum of the stored loads.
Result<rules::PartitionLoads> ReadLoads(const TaskBlocks& blocks,
                                        std::span<const checkpoint::Receipt> stored);

class LoadAdder {
 public:
  static constexpr StageId kId = StageId::kAddLoads;
  using Input = std::tuple<int64_t>;  ///< The partition of the new block.
  using Task = std::vector<checkpoint::Receipt>;
  using Output = checkpoint::Receipt;

  LoadAdder(const evidence::TableAccess& /*access*/, const Runtime& runtime, const Input& input)
      : runtime_(runtime), partition_(std::get<0>(input)) {}
  Result<Output> Run(const Task& task);

 private:
  const Runtime& runtime_;
  const int64_t partition_;
};

}  // namespace scan
}  // namespace caulk
