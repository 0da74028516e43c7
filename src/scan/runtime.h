#pragma once

#include <memory>
#include <string>

#include "base/progress.h"
#include "caulk/engine.h"

namespace caulk::scan {

class Carryover;
class Memo;

/// The means of this process to do work.
struct Runtime {
  TaskBlocks blocks;
  std::shared_ptr<Progress> progress;
  int threads = 1;
  Engine* engine = nullptr;  ///< Null to run tasks on those threads.
  std::string witness;       ///< A file of the table that an engine's executors must see too.
  Memo* memo = nullptr;
  Carryover* carryover = nullptr;  ///< It then holds the facts and loads, in place of blocks.

  /// With blocks of its own. `threads` is 0 for every core.
  static Runtime Make(std::shared_ptr<Progress> progress, int threads, Engine* engine = nullptr);
};

}  // namespace caulk::scan
