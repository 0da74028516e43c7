#include "commands/repair.h"

#include "caulk/caulk.h"
#include "commands/execute.h"
#include "commands/fill_report.h"
#include "commands/plan_text.h"
#include "plan/saved_plan.h"

namespace caulk {
namespace commands {

Status RunRepair(Session& session, const RepairOptions& options) {
  if (options.all_snapshots)
    return Fail(ErrorKind::kUsage, "a repair moves one branch: only check takes --all-snapshots");
  const bool dry_run = options.dry_run || !options.save_plan.empty();
  FillRequest(options.depth, dry_run, session.report);
  std::optional<plan::PlanFolder> folder;
  if (!options.save_plan.empty()) {
    CAULK_ASSIGN(folder, plan::PlanFolder::Open(options.save_plan, options));
  }
  const auto prepare = [&](scan::CheckRequest& request, const iceberg::Snapshot*& snapshot) {
    request.scope.for_repair = true;
    request.scope.backfill = options.backfill;
    if (!dry_run) return commit::CheckWritable(*session.handle, session.table, session.branch);
    if (!folder) return Status::Ok();
    return folder->Resume(*session.handle, *session.table.metadata, session.branch, request,
                          snapshot);
  };
  CAULK_ASSIGN(const std::shared_ptr<scan::SnapshotCheck> check,
               session.CheckBranch(options, prepare));
  const plan::Workshop workshop(check->access, check->runtime);
  Result<plan::Proposed> proposed = plan::Propose(check,
                                                  {.errors = true,
                                                   .warnings = options.fix_warnings,
                                                   .notes = options.backfill,
                                                   .unsafe = options.unsafe_fixes,
                                                   .only = options.only},
                                                  workshop);
  CAULK_TRY(Present(session, check, proposed));
  if (!dry_run) return Execute(session, *std::move(proposed), workshop, {options});
  FillNotCommitted(session.report);
  if (!folder) return {};
  CAULK_ASSIGN(std::string text, PlanText(session.report));
  CAULK_ASSIGN(std::string digest, folder->Save(proposed->plan.selection, *check, *session.handle,
                                                options, std::move(text)));
  FillSavedPlan(options.save_plan, std::move(digest), session.report);
  return {};
}

}  // namespace commands

Report Repair(std::string_view table, const RepairOptions& options) {
  return commands::Session::Run(Command::kRepair, table, options,
                                [&](commands::Session& session) -> Status {
                                  CAULK_TRY(session.Open(table, options, options.detached));
                                  return commands::RunRepair(session, options);
                                });
}

}  // namespace caulk
