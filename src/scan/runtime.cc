#include "scan/runtime.h"

#include "base/parallel.h"
#include "findings/blocks.h"

namespace caulk::scan {

Runtime Runtime::Make(std::shared_ptr<Progress> progress, int threads, Engine* engine) {
  constexpr int kMaxThreads = 1024;
  Runtime runtime{findings::MakeScratchBlocks(), std::move(progress),
                  threads > 0 ? std::min(threads, kMaxThreads) : AvailableCores(), engine};
  if (engine != nullptr) {
    runtime.blocks.stores = engine->stores();
    runtime.blocks.stores->Add(runtime.blocks.outputs[0]);
  }
  return runtime;
}

}  // namespace caulk::scan
