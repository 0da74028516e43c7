// libFuzzer's entry point, for the target that CAULK_FUZZ_TARGET names.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "base/error.h"
#include "targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using caulk::fuzz::kTargets;
  using caulk::fuzz::Target;
  static const Target target = [] {
    const char* name = std::getenv("CAULK_FUZZ_TARGET");
    CAULK_ASSERT(name != nullptr);
    const auto* found = std::ranges::find(kTargets, std::string_view(name), &Target::name);
    CAULK_ASSERT(found != std::end(kTargets));
    return *found;
  }();
  target.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
