#include "base/error.h"
#include "caulk/caulk.h"
#include "commands/fill_report.h"
#include "commands/session.h"
#include "recovery/recovery.h"

namespace caulk {
namespace commands {
namespace {

Status CheckInto(Session& session, const TableOptions& options, Depth depth, Report& report) {
  CheckOptions check{options};
  check.depth = depth;
  CAULK_ASSIGN(
      const std::shared_ptr<scan::SnapshotCheck> found,
      session.CheckBranch(check, /*for_repair=*/false, [](auto&, auto&) { return Status::Ok(); }));
  return FillFindings(found, {}, report);
}

Status RunRecover(Session& session, const RecoverOptions& options) {
  const recovery::Site site{*session.handle, session.progress, options};
  CAULK_ASSIGN(const recovery::Recovery recovery, recovery::PlanRecovery(site));
  for (const std::string& warning : recovery.warnings) AddWarning(warning, session.report);
  if (recovery.step == recovery::Step::kNone) {
    if (!options.dry_run) CAULK_TRY(FinishEarlierRun(site, recovery));
    return CheckInto(session, options, Depth::kFooters, session.report);
  }

  // The files that matter are those of the table as it will be.
  if (!recovery.expected.empty())
    CAULK_TRY(CheckInto(session, options, Depth::kMetadata, session.report));
  FillRecovery(recovery, session.report);
  if (options.dry_run) return {};
  if (recovery.is_unsafe() && !options.unsafe_fixes) {
    return Fail(ErrorKind::kUsage,
                "this can lose rows or history: pass --unsafe-fixes to carry it out");
  }
  CAULK_TRY(session.Approve());
  const recovery::Recovered recovered = CarryOut(site, recovery);
  FillRepointed(recovered.location, /*detached=*/false, session.report);
  CAULK_TRY(recovered.location);

  Report after;
  const Status checked = CheckInto(session, options, Depth::kFooters, after);
  if (checked.ok()) {
    FillRecovered(after, recovered.new_snapshot_id, session.report);
  } else if (session.progress->Cancelled()) {
    return Fail(ErrorKind::kInterrupted, "interrupted while checking what was recovered");
  } else {
    FillCheckedAgain(checked.error(), /*saw_all=*/false, session.report);
  }
  return {};
}

}  // namespace
}  // namespace commands

Report Recover(std::string_view table, const RecoverOptions& options) {
  return commands::Session::Run(
      Command::kRecover, table, options, [&](commands::Session& session) -> Status {
        commands::FillRequest(Depth::kFooters, options.dry_run, session.report);
        CAULK_TRY(session.Open(table, options, /*detached=*/false));
        return commands::RunRecover(session, options);
      });
}

}  // namespace caulk
