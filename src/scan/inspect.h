#pragma once

// The first stage: each entry of a unit beside its file.

#include <memory>

#include "scan/loads.h"
#include "scan/row_ids.h"
#include "scan/run_stage.h"
#include "scan/units.h"

namespace caulk::scan {

struct SliceResult;

class Inspector {
 public:
  static constexpr StageId kId = StageId::kInspect;
  using Input = ScanInput;
  using Task = Unit;
  struct Output {
    checkpoint::Receipt records;
    checkpoint::Receipt facts;
    std::vector<findings::ManifestContents> slices;
    std::vector<uint8_t> needs_settling;       ///< For each slice: whether it does without links.
    std::optional<checkpoint::Receipt> loads;  ///< Unless it has none.
    RowIdsAside row_ids;
    std::vector<std::shared_ptr<const SliceResult>> carried;  ///< With a Carryover, each slice.
  };

  /// Blocks of one run share a store, so each kind has its own run of partition numbers.
  enum class Block { kRecords, kFacts, kOutput, kLoads, kRowIds };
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
  return std::tie(v.records, v.facts, v.slices, archive::kRetired, archive::kRetired,
                  v.needs_settling, v.loads, v.row_ids);
}

}  // namespace caulk::scan
