#pragma once

// What `recover` does: it chooses a metadata file, or makes one, and moves the pointer once.

#include <optional>

#include "base/progress.h"
#include "evidence/metadata_folder.h"

namespace caulk::recovery {

struct Replay;

enum class Step { kNone, kForward, kRegister, kGoBack, kPickSide, kRebuild };

std::string_view ToString(Step step);

struct Recovery {
  Step step = Step::kNone;
  std::string expected;  ///< The pointer to move. Empty if the catalog lacks the table.
  /// The file to point at or to build on. For a rebuild, the list and what was made from it.
  evidence::MetadataFile source;

  /// An unsafe step writes a new file, of this version and in this folder.
  std::string folder;
  int64_t version = 0;
  std::shared_ptr<const Replay> replay;
  std::string stale_hint;  ///< With no step: a hint that is still to get `version`.

  std::vector<std::string> details;
  std::vector<std::string> warnings;
  int64_t row_change = 0;
  int64_t rows_at_stake = 0;
  bool changes_rows = true;

  bool keeps_current() const { return source.path == expected; }
  bool is_unsafe() const { return step >= Step::kGoBack; }
};

struct Site {
  catalog::TableHandle& handle;
  std::shared_ptr<Progress> progress;
  const RecoverOptions& options;

  /// Whether creating the next file of a folder is what commits.
  bool is_folder() const { return handle.description().catalog.empty(); }
};

/// Chooses and proves the target. Writes nothing.
Result<Recovery> PlanRecovery(const Site& site);

/// Does what an earlier run, which was stopped after its commit, has left undone.
Status FinishEarlierRun(const Site& site, const Recovery& recovery);

struct Recovered {
  Result<std::string> location;  ///< The new pointer.
  std::optional<int64_t> new_snapshot_id;
};

/// Nothing that it writes is the table's until the pointer moves. If that definitely fails, it
/// removes what it wrote, unless the error gives steps that name it.
Recovered CarryOut(const Site& site, const Recovery& recovery);

}  // namespace caulk::recovery
