#include "caulk/caulk.h"

namespace caulk {

std::string_view Version() { return CAULK_VERSION; }

}  // namespace caulk
