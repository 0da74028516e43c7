#pragma once

// The last stage: each entry of a group of units beside the others that bear on it.

#include "findings/blocks.h"
#include "iceberg/manifest_reader.h"
#include "scan/inspect.h"
#include "scan/join.h"

namespace caulk::scan {

class Peers;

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
    SnapshotFacts snapshot;
    std::vector<checkpoint::Receipt> links;  ///< By joiner.
    std::vector<checkpoint::Receipt> loads;  ///< On an engine. Threads share `partitions`.
    rules::PartitionLoads partitions;
  };
  struct Member {
    Unit unit;
    std::vector<uint8_t> needs_settling;  ///< As its inspection said.
  };
  struct Task {
    std::vector<Member> units;
    std::vector<Share> links;
  };
  struct Settled {
    uint32_t unit = 0;
    checkpoint::Receipt records;
    /// By slice, without its surplus twins. Only for those that were read again.
    std::map<uint32_t, findings::RowIdRanges> row_ids;
    RowIdsAside row_ids_aside;
  };
  using Output = std::vector<Settled>;  ///< Of the units that had anything to settle.

  Settler(const evidence::TableAccess& access, const Runtime& runtime, const Input& input)
      : access_(access), runtime_(runtime), input_(input) {}
  Result<Output> Run(const Task& task);

 private:
  Result<Settled> SettleUnit(const Member& member, std::span<const Link> links, Peers& peers);
  Result<findings::RowIdRanges> SettleSlice(uint32_t unit, const Slice& slice,
                                            std::span<const Link> links, Peers& peers,
                                            findings::RecordStream& earlier,
                                            findings::BlockSink& sink);

  const evidence::TableAccess& access_;
  const Runtime& runtime_;
  const Input& input_;
  iceberg::ManifestReader reader_;
  std::optional<rules::PartitionLoads> loads_;  ///< Of `input_.loads`.
};

inline auto Members(Settler::Input& v) {
  return std::tie(v.scan, v.records, v.failed_manifests, v.snapshot, v.links, v.loads);
}
inline auto Members(SnapshotFacts& v) {
  return std::tie(v.is_partial, v.summary_counts_true_rows, v.has_blank_identity);
}
inline auto Members(Settler::Member& v) { return std::tie(v.unit, v.needs_settling); }
inline auto Members(Settler::Task& v) { return std::tie(v.units, v.links); }
inline auto Members(Settler::Settled& v) {
  return std::tie(v.unit, v.records, v.row_ids, v.row_ids_aside);
}

}  // namespace caulk::scan
