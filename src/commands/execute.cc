#include "commands/execute.h"

#include "commands/check_again.h"
#include "commands/fill_report.h"
#include "findings/summary_keys.h"
#include "recovery/repoint.h"
#include "recovery/restore_files.h"
#include "recovery/restore_list.h"

namespace caulk::commands {
namespace {

using findings::Remedy;

/// A tag on a snapshot that cannot be read would keep nothing, and would make expiry fail.
bool NeedsTag(const plan::Proposed& proposed) {
  return proposed.draft && proposed.plan.tally.is_unsafe &&
         proposed.draft->revision.head_is_readable();
}

Status Repoint(Session& session, const plan::Plan& plan, const findings::TableFault& fault) {
  const Result<std::string> location =
      recovery::Repoint(*session.handle, fault.finding.file, fault.remedy.source);
  FillRepointed(location, session.handle->detached(), session.report);
  CAULK_TRY(location);
  return CheckRepointed(session, *plan.check, *location);
}

Status Restore(Session& session, const plan::Plan& plan, bool goes_on) {
  int64_t restored = 0;
  const Status status = recovery::RestoreFiles(*session.handle, plan, restored);
  FillRestored(status, restored, session.report);
  return status.ok() && !goes_on ? CheckRestored(session, plan) : status;
}

plan::Editor EditorOf(const Session& session, const plan::Plan& plan) {
  return [&](const catalog::LoadedTable& table, int64_t commit_id) {
    return plan::DraftEdits(*session.handle, table, plan.check->faults, commit_id);
  };
}

/// For a plan that needs no snapshot. A commit to a folder writes its hint too.
Status EditMetadata(Session& session, const plan::Plan& plan) {
  commit::Outcome outcome;
  if (plan.Find(Remedy::kEdit) != nullptr) {
    outcome = commit::CommitEdits(*session.handle, session.table, EditorOf(session, plan),
                                  *session.progress);
  }
  if (outcome.status.ok() && plan.Find(Remedy::kWriteHint) != nullptr) {
    const Result<std::string> newest = session.handle->WriteHint();
    if (!outcome.committed) outcome.status = newest.status();
    if (!outcome.committed && newest.ok()) outcome.committed = {*newest};
  }
  FillEdited(outcome, session.report);
  CAULK_TRY(outcome.status);
  const std::string location = outcome.committed ? outcome.committed->metadata_location : "";
  return plan.check->access.table == nullptr ? CheckRepointed(session, *plan.check, location)
                                             : CheckEdited(session, *plan.check, location);
}

}  // namespace

std::string PresentTag(Session& session, int64_t parent_id, bool keep_tag) {
  const iceberg::TableMetadata& table = *session.table.metadata;
  const std::string_view why = commit::WhyNoTag(*session.handle, table, keep_tag);
  if (why.empty()) return commit::ParentTagName(table, parent_id);
  AddWarning(fmt::format("nothing holds the table as it was, at snapshot {}, since {}: cleanup can "
                         "take the way back at any time",
                         parent_id, why),
             session.report);
  return {};
}

Status Present(Session& session, const std::shared_ptr<scan::SnapshotCheck>& check,
               const Result<plan::Proposed>& proposed, bool keep_tag) {
  Status status = proposed.status();
  if (status.ok() && proposed->draft)
    status = guard::Refusal(proposed->draft->declaration.difference);
  if (status.ok() && proposed->plan.Find(Remedy::kEdit) != nullptr)
    status = EditorOf(session, proposed->plan)(session.table, 0).status();
  if (status.Is(ErrorKind::kInterrupted)) return status;
  if (!status.ok()) {
    for (findings::TableFault& fault : check->faults) fault.finding.planned = false;
    CAULK_TRY(FillFindings(check, {}, session.report));
    return status;
  }
  CAULK_TRY(FillFindings(check, proposed->plan.selection, session.report));
  const plan::Draft* draft = proposed->draft ? &*proposed->draft : nullptr;
  FillPlan(proposed->plan, draft,
           NeedsTag(*proposed) ? PresentTag(session, draft->revision.snapshot_id, keep_tag) : "",
           session.report);
  return {};
}

Status Execute(Session& session, plan::Proposed proposed, plan::Workshop workshop,
               const Execution& execution) {
  const plan::Plan& plan = proposed.plan;
  if (plan.fixes() == 0) return {};
  if (Status approved = session.Approve(); !approved.ok()) {
    FillNotCommitted(session.report);
    return approved;
  }
  if (plan.files_to_restore > 0) return Restore(session, plan, execution.goes_on);
  if (const auto* fault = plan.Find(Remedy::kRepoint)) return Repoint(session, plan, *fault);
  if (!proposed.draft) return EditMetadata(session, plan);

  Properties summary = {{findings::kCommandKey, "repair"}};
  if (!execution.options.message.empty())
    summary[findings::kMessageKey] = execution.options.message;
  if (!execution.digest.empty()) summary[findings::kDigestKey] = execution.digest;
  const bool tag_parent =
      NeedsTag(proposed) &&
      commit::WhyNoTag(*session.handle, *session.table.metadata, execution.options.keep_tag)
          .empty();
  const commit::Outcome outcome = commit::Commit({.handle = *session.handle,
                                                  .table = session.table,
                                                  .branch = session.branch,
                                                  .draft = *std::move(proposed.draft),
                                                  .workshop = std::move(workshop),
                                                  .summary = std::move(summary),
                                                  .may_follow = execution.options.rebase,
                                                  .tag_parent = tag_parent,
                                                  .recheck_all_files = !execution.digest.empty(),
                                                  .editor = EditorOf(session, plan)});
  FillOutcome(outcome, session.report);
  CAULK_TRY(outcome.status);
  if (const auto& list = outcome.draft.revision.premises.list; list && outcome.committed) {
    const Status restored =
        recovery::RestoreList(plan.check->access, *plan.check->snapshot_id, *list);
    if (!restored.ok())
      AddWarning("the parent snapshot still lacks its list: " + restored.error().message,
                 session.report);
  }
  return CheckCommitted(session, plan, outcome);
}

}  // namespace caulk::commands
