#pragma once

// The third stage: each entry of a unit beside the others that bear on it.

#include "iceberg/manifest_reader.h"
#include "scan/inspect.h"
#include "scan/join.h"

namespace caulk::scan {

/// What inspection has shown of the snapshot as a whole. See rules::PathGroup.
struct SnapshotFacts {
  bool is_partial = false;
  bool summary_counts_true_rows = false;
  bool has_blank_identity = false;
};

class Settler {
 public:
  static constexpr StageId kId = StageId::kSettle;
  struct Input {
    ScanInput scan;
    std::vector<checkpoint::Receipt> records;  ///< Of each unit, from its inspection.
    std::vector<uint32_t> failed_manifests;    ///< Sorted.
    rules::PartitionLoads partitions;
    SnapshotFacts snapshot;
  };
  struct Task {
    Unit unit;
    int64_t partition = 0;    ///< Of the new block.
    std::vector<Link> links;  ///< By entry.
  };
  struct Output {
    checkpoint::Receipt records;
    std::vector<findings::RowIdRanges> row_ids;  ///< For each slice, without its surplus twins.
  };

  Settler(const evidence::TableAccess& access, const Runtime& runtime, const Input& input)
      : access_(access), runtime_(runtime), input_(input) {}
  Result<Output> Run(const Task& task);

 private:
  const evidence::TableAccess& access_;
  const Runtime& runtime_;
  const Input& input_;
  iceberg::ManifestReader reader_;
};

inline auto Members(Settler::Input& v) {
  return std::tie(v.scan, v.records, v.failed_manifests, v.partitions, v.snapshot);
}
inline auto Members(SnapshotFacts& v) {
  return std::tie(v.is_partial, v.summary_counts_true_rows, v.has_blank_identity);
}
inline auto Members(Settler::Task& v) { return std::tie(v.unit, v.partition, v.links); }
inline auto Members(Settler::Output& v) { return std::tie(v.records, v.row_ids); }

}  // namespace caulk::scan
