#pragma once

#include "catalog/catalog.h"
#include "plan/plan.h"

namespace caulk::recovery {

/// Carries out a plan of restores, and counts them in `restored`. Each file appears whole or not at
/// all, and the metadata file last. A file that is back already is left as it is, so the same plan
/// finishes what an interrupted run began.
Status RestoreFiles(catalog::TableHandle& handle, const plan::Plan& plan, int64_t& restored);

}  // namespace caulk::recovery
