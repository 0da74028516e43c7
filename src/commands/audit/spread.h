#pragma once

// Has many tables examined side by side under one budget, on threads or on an engine.

#include "caulk/engine.h"
#include "commands/audit/examine.h"

namespace caulk::commands {

/// Passes on an interrupt, and adds one when the time is up. Progress is by tables, so it passes on
/// none of theirs.
class Stopper final : public Monitor {
 public:
  explicit Stopper(Monitor* user) : user_(user) {}

  /// Only while no other thread asks.
  void SetDeadline(std::optional<int64_t> deadline_ms) { deadline_ms_ = deadline_ms; }
  bool Cancelled() override;

 private:
  Monitor* user_;
  std::optional<int64_t> deadline_ms_;
};

/// Takes the tables in their order, and gives a result for each. `options.monitor` is a Stopper.
Result<std::vector<Examined>> ExamineAll(std::span<const catalog::Target> targets,
                                         const AuditOptions& options, catalog::Catalog* catalog,
                                         const audit::State& state, const audit::Limits& limits,
                                         int64_t now_ms, Progress& progress);

/// An executor's side.
bool IsAuditJob(std::string_view job);
Result<std::vector<std::string>> RunAuditTasks(std::string_view job,
                                               std::span<const std::string> tasks);

/// With the settings of the catalog's stores, if the folder is in one.
Result<audit::State> OpenState(const std::string& folder, const TableOptions& options);

}  // namespace caulk::commands
