#pragma once

// The stages between inspection and settling. Sorters deal the facts of some units out by ranges of
// keys. A joiner judges one range, and deals its links out by groups of units.

#include "scan/facts.h"
#include "scan/run_stage.h"
#include "scan/shuffle.h"

namespace caulk::scan {

class Sorter {
 public:
  static constexpr StageId kId = StageId::kSort;
  struct Input {
    uint32_t ranges = 1;
  };
  struct Task {
    int64_t partition = 0;
    std::vector<checkpoint::Receipt> facts;
  };
  using Output = Sent;

  Sorter(const evidence::TableAccess& /*access*/, const Runtime& runtime, const Input& input)
      : runtime_(runtime), input_(input) {}
  Result<Output> Run(const Task& task);

 private:
  const Runtime& runtime_;
  const Input& input_;
};

class Joiner {
 public:
  static constexpr StageId kId = StageId::kJoin;
  struct Input {
    std::vector<checkpoint::Receipt> facts;
    std::vector<uint32_t> failed_manifests;  ///< Sorted. Their facts count for nothing.
    uint32_t groups = 1;                     ///< A unit's is its index modulo this.
  };
  struct Task {
    int64_t partition = 0;
    std::optional<std::vector<Share>> shares;  ///< Without them, every fact is in its range.
  };
  using Output = Sent;

  Joiner(const evidence::TableAccess& /*access*/, const Runtime& runtime, const Input& input)
      : runtime_(runtime), input_(input) {}
  Result<Output> Run(const Task& task);

 private:
  const Runtime& runtime_;
  const Input& input_;
  std::vector<Fact> facts_;
};

/// The driver's part of both stages. It gives the links of each group, and drops the blocks of
/// facts unless it `keeps_facts`.
Result<Shuffle> JoinFacts(const evidence::TableAccess& access, Runtime runtime, Joiner::Input input,
                          bool keeps_facts);

/// One group's links, by entry.
Result<std::vector<Link>> ReceiveLinks(const TaskBlocks& blocks,
                                       std::span<const checkpoint::Receipt> sent,
                                       std::span<const Share> shares);

inline auto Members(Link& v) { return std::tie(v.ref, v.relation, v.role, v.names, v.peer); }
inline auto Members(Sorter::Input& v) { return std::tie(v.ranges); }
inline auto Members(Sorter::Task& v) { return std::tie(v.partition, v.facts); }
inline auto Members(Joiner::Input& v) { return std::tie(v.facts, v.failed_manifests, v.groups); }
inline auto Members(Joiner::Task& v) { return std::tie(v.partition, v.shares); }

}  // namespace caulk::scan
