#pragma once

#include "commands/compare/files.h"

namespace caulk::commands::compare {

/// Compares every file that a snapshot of the table reaches, each once: lists, manifests, and as
/// deep as asked, data, delete and statistics files.
Status CompareTree(const Sides& sides, Depth depth, int threads, FileComparer& files);

}  // namespace caulk::commands::compare
