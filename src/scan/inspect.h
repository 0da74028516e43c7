#pragma once

// The first stage: each entry of a unit beside its file.

#include <memory>

#include "rules/path/partition_load.h"
#include "scan/run_stage.h"
#include "scan/units.h"

namespace caulk {
namespace rules {
inline auto Members(BroadDelete& v) {
  return std::tie(v.sequence_number, v.rows, v.by_equality, v.rows_are_known);
}
inline auto Members(PartitionLoad& v) { return std::tie(v.oldest_data, v.deletes); }
}  // namespace rules

namespace scan {

class Inspector {
 public:
  static constexpr StageId kId = StageId::kInspect;
  using Input = ScanInput;
  using Task = Unit;
  struct Output {
    checkpoint::Receipt records;
    checkpoint::Receipt facts;
    std::vector<findings::ManifestContents> slices;
    rules::PartitionLoads partitions;
    bool needs_settling = false;
  };

  /// Blocks of one run share a store, so each kind has its own run of partition numbers.
  enum class Block { kRecords, kFacts, kOutput };
  static int64_t PartitionOf(const ScanInput& input, Block block, uint32_t unit) {
    return static_cast<int64_t>(block) * input.units + unit;
  }

  Inspector(const evidence::TableAccess& access, const Runtime& runtime, const Input& input);
  ~Inspector();
  Result<Output> Run(const Unit& unit);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

inline auto Members(Inspector::Output& v) {
  return std::tie(v.records, v.facts, v.slices, v.partitions, v.needs_settling);
}

}  // namespace scan
}  // namespace caulk
