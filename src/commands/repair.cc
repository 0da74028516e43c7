#include "commands/repair.h"

#include "base/escape.h"
#include "base/text.h"
#include "caulk/caulk.h"
#include "commands/execute.h"
#include "commands/fill_report.h"
#include "commands/plan_text.h"
#include "plan/saved_plan.h"

namespace caulk {
namespace commands {

namespace {

/// Each can bring back one level of files that could not be read before.
constexpr size_t kMaxRounds = 8;
constexpr int64_t kMaxListBytes = 256 << 20;

Result<std::vector<std::string>> ReadNames(Storage& storage, const std::string& list) {
  const Result<std::string> text = storage.ReadAll(list, kMaxListBytes);
  if (!text.ok()) return Fail(ErrorKind::kUsage, "--adopt: {}", text.error().message);
  if (!IsUtf8(*text) || text->find('\0') != std::string::npos)
    return Fail(ErrorKind::kUsage, "--adopt: {} is not UTF-8 text", WithoutSecrets(list));
  std::vector<std::string> names;
  const std::string lines = ReplaceAll(std::string(WithoutBom(*text)), "\r", "\n");
  for (std::string_view rest = lines; !rest.empty();) {
    if (const std::string_view name = Trim(TakeUntil(rest, '\n')); !name.empty())
      names.emplace_back(name);
  }
  if (names.empty())
    return Fail(ErrorKind::kUsage, "--adopt: {} names no file", WithoutSecrets(list));
  return names;
}

/// One check, and its plan. Sets `goes_on` if that restores files and leaves more to do.
Status RunRound(Session& session, const RepairOptions& options, bool may_go_on, bool& goes_on) {
  const bool dry_run = options.dry_run || !options.save_plan.empty();
  FillRequest(options.depth, dry_run, session.report);
  std::optional<plan::PlanFolder> folder;
  if (!options.save_plan.empty()) {
    CAULK_ASSIGN(folder, plan::PlanFolder::Open(options.save_plan, options));
  }
  const auto prepare = [&](scan::CheckRequest& request,
                           const iceberg::Snapshot*& snapshot) -> Status {
    if (!options.adopt.empty()) {
      CAULK_ASSIGN(request.named_files, ReadNames(*session.handle->storage(), options.adopt));
    }
    request.scope.backfill = options.backfill;
    if (!dry_run) return commit::CheckWritable(*session.handle, session.table, session.branch);
    if (!folder) return Status::Ok();
    return folder->Resume(*session.handle, *session.table.metadata, session.branch, request,
                          snapshot);
  };
  CAULK_ASSIGN(const std::shared_ptr<scan::SnapshotCheck> check,
               session.CheckBranch(options, /*for_repair=*/true, prepare));
  const plan::Workshop workshop(check->access, check->runtime);
  Result<plan::Proposed> proposed = plan::Propose(check,
                                                  {.errors = true,
                                                   .warnings = options.fix_warnings,
                                                   .notes = options.backfill,
                                                   .unsafe = options.unsafe_fixes,
                                                   .only = options.only},
                                                  workshop);
  CAULK_TRY(Present(session, check, proposed, options.keep_tag));
  goes_on = may_go_on && !dry_run && proposed->plan.leaves_work;
  if (!dry_run) return Execute(session, *std::move(proposed), workshop, {options, "", goes_on});
  FillNotCommitted(session.report);
  if (!folder) return {};
  CAULK_ASSIGN(std::string text, PlanText(session.report));
  CAULK_ASSIGN(std::string digest, folder->Save(proposed->plan.selection, *check, *session.handle,
                                                options, std::move(text)));
  FillSavedPlan(options.save_plan, std::move(digest), session.report);
  return {};
}

}  // namespace

Status RunRepair(Session& session, const RepairOptions& options) {
  if (options.all_snapshots)
    return Fail(ErrorKind::kUsage, "a repair moves one branch: only check takes --all-snapshots");
  if (!options.adopt.empty() && !options.unsafe_fixes)
    return Fail(ErrorKind::kUsage, "--adopt needs --unsafe-fixes: no metadata proves those files");
  const Report blank = session.report;
  std::vector<Report> earlier;
  while (true) {
    bool goes_on = false;
    Status status = RunRound(session, options, earlier.size() < kMaxRounds, goes_on);
    if (status.ok() && goes_on) {
      earlier.push_back(std::exchange(session.report, blank));
      continue;
    }
    for (; !earlier.empty(); earlier.pop_back())
      FillEarlierRound(earlier.back(), status.ok(), session.report);
    return status;
  }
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
