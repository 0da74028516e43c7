#pragma once

// audit, accept and list. Each prints its result and returns the exit status.

#include "options/request.h"

namespace caulk::cli {

Result<int> RunAudit(const options::Request& request);
Result<int> RunAccept(const options::Request& request);
Result<int> RunList(const options::Request& request);

}  // namespace caulk::cli
