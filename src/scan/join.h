#pragma once

// The second stage: the facts of one range of keys, from every unit.

#include "scan/facts.h"
#include "scan/run_stage.h"

namespace caulk::scan {

class Joiner {
 public:
  static constexpr StageId kId = StageId::kJoin;
  struct Input {
    std::vector<checkpoint::Receipt> facts;
    std::vector<uint32_t> failed_manifests;  ///< Sorted. Their facts count for nothing.
  };
  struct Task {
    uint32_t range = 0;
    uint32_t ranges = 1;
  };
  using Output = std::vector<Link>;

  Joiner(const evidence::TableAccess& /*access*/, const Runtime& runtime, const Input& input)
      : runtime_(runtime), input_(input) {}
  Result<Output> Run(const Task& task);

 private:
  const Runtime& runtime_;
  const Input& input_;
  std::vector<Fact> facts_;
};

inline auto Members(Link& v) { return std::tie(v.ref, v.relation, v.role, v.names, v.peer); }
inline auto Members(Joiner::Input& v) { return std::tie(v.facts, v.failed_manifests); }
inline auto Members(Joiner::Task& v) { return std::tie(v.range, v.ranges); }

}  // namespace caulk::scan
