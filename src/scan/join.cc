#include "scan/join.h"

#include "base/bytes.h"
#include "findings/blocks.h"

namespace caulk::scan {

Result<Joiner::Output> Joiner::Run(const Task& task) {
  facts_.clear();
  for (const checkpoint::Receipt& block : input_.facts) {
    CAULK_TRY(runtime_.progress->Advance(0));
    CAULK_TRY(findings::ForEachFrame(block, runtime_.blocks, [&](std::string_view frame) {
      for (; frame.size() >= sizeof(Fact); frame.remove_prefix(sizeof(Fact))) {
        const auto fact = LoadLittleEndian<Fact>(frame.data());
        const bool in_range = (uint64_t{fact.key} * task.ranges) >> 32 == task.range;
        if (in_range && !std::ranges::binary_search(input_.failed_manifests, fact.ref.manifest))
          facts_.push_back(fact);
      }
      return Status::Ok();
    }));
  }
  return Join(facts_);
}

}  // namespace caulk::scan
