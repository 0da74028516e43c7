#pragma once

#include "evidence/unreferenced.h"
#include "scan/pipeline.h"

namespace caulk::scan {

/// The live paths of the manifests that could be read, as the hashes in their facts.
Result<std::unique_ptr<evidence::LivePaths>> GatherLivePaths(const Inspection& inspection,
                                                             const TaskBlocks& blocks);

}  // namespace caulk::scan
