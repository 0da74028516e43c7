#include "commands/apply.h"

#include "base/text.h"
#include "caulk/caulk.h"
#include "commands/execute.h"
#include "commands/fill_report.h"
#include "findings/summary_keys.h"
#include "scan/neighbours.h"

namespace caulk {
namespace commands {
namespace {

using plan::PlanHeader;
using scan::SnapshotCheck;

/// The plan's way to its table, and over that the caller's.
Result<TableOptions> Merge(const PlanHeader& header, TableOptions options) {
  if (options.branch != "main" && options.branch != header.branch) {
    return Fail(ErrorKind::kUsage, "the plan is for the branch {}, not {}", header.branch,
                options.branch);
  }
  options.branch = header.branch;
  if (options.catalog.empty()) options.catalog = header.description.catalog;
  if (options.uri.empty()) options.uri = header.description.uri;
  if (options.warehouse.empty()) options.warehouse = header.description.warehouse;
  if (options.map_prefix.empty()) options.map_prefix = header.map_prefix;
  options.properties.insert(header.description.properties.begin(),
                            header.description.properties.end());
  return options;
}

/// The check that a saved plan was made from, on the table as it is now.
Result<std::shared_ptr<SnapshotCheck>> Reopen(Session& session, plan::SavedPlan& saved,
                                              const TableOptions& options) {
  PlanHeader& header = saved.header;
  const bool table_was_lost = header.table_format_version == 0;
  if (!table_was_lost) {
    CAULK_TRY(session.Load());
    const iceberg::TableMetadata& table = *session.table.metadata;
    if (!header.table_uuid.empty() && table.uuid != header.table_uuid) {
      return Fail(ErrorKind::kStalePlan, "the plan is for the table with UUID {}, but {} has {}",
                  header.table_uuid, session.handle->name(), table.uuid);
    }
    if (table.format_version != header.table_format_version) {
      return Fail(ErrorKind::kStalePlan,
                  "the table was upgraded to format version {} since the plan was made",
                  table.format_version);
    }
    CAULK_TRY(commit::CheckWritable(*session.handle, session.table, session.branch));
    CAULK_TRY(scan::RequireNotBehind(*session.handle, session.table));
  }
  auto check = std::make_shared<SnapshotCheck>(
      SnapshotCheck{.access = scan::AccessTo(*session.handle, session.table.metadata),
                    .runtime = scan::Runtime::Make(session.progress, options.threads),
                    .scope = std::move(header.scope),
                    .metadata_location = std::move(header.metadata_location),
                    .snapshot_id = header.snapshot_id,
                    .manifests = std::move(header.manifests),
                    .stand_ins = header.stand_ins,
                    .contents = std::move(header.contents),
                    .records = std::move(saved.records),
                    .faults = std::move(header.faults),
                    .row_id_end = header.row_id_end});
  check->runtime.blocks = saved.blocks;
  for (const findings::TableFault& fault : check->faults) {
    for (const findings::Salvage& salvage : fault.remedy.salvage) {
      if (!salvage.bytes.empty()) check->access.storage->Hold(salvage.manifest.path, salvage.bytes);
    }
  }
  return check;
}

/// Another repair may have given up the files that a plan restores.
Status RequireNoRepairSince(const Session& session, const SnapshotCheck& check) {
  for (const iceberg::Snapshot* snapshot : session.table.metadata->Ancestry(session.head())) {
    if (snapshot->id == check.snapshot_id) return {};
    if (findings::IsCaulks(*snapshot)) break;
    if (snapshot->parent_id == check.snapshot_id) return {};
  }
  return Fail(
      ErrorKind::kStalePlan,
      "the branch has been repaired, or has left the snapshot that was checked: make a new plan");
}

/// The plan as it was saved. Its draft is for the snapshot that was checked, or for the head if
/// that snapshot's manifests have expired.
Result<plan::Proposed> Redraft(const Session& session, const std::shared_ptr<SnapshotCheck>& check,
                               const findings::Selection& selection, const plan::Workshop& workshop,
                               bool may_follow) {
  CAULK_ASSIGN(plan::Plan plan, plan::MakePlan(check, selection));
  if (plan.files_to_restore > 0 && check->access.table != nullptr)
    CAULK_TRY(RequireNoRepairSince(session, *check));
  if (!plan.needs_snapshot) return plan::Proposed{std::move(plan)};
  CAULK_ASSIGN(const plan::Revision revision, plan::MakeRevision(plan));
  Result<plan::Draft> draft = plan::Declare(revision, workshop);
  const iceberg::Snapshot* head = session.head();
  if (IsLoss(draft.status()) && head != nullptr && head->id != revision.snapshot_id)
    draft =
        Rebase(revision, nullptr, workshop, {*session.handle, session.table, *head}, may_follow);
  if (IsLoss(draft.status())) {
    return Fail(ErrorKind::kStalePlan, "the table has been damaged since the plan was made: {}",
                draft.error().message);
  }
  CAULK_TRY(draft);
  return plan::Proposed{std::move(plan), *std::move(draft)};
}

}  // namespace

Result<plan::SavedPlan> OpenPlan(Session& session, std::string_view folder,
                                 const ApplyOptions& given) {
  CAULK_ASSIGN(plan::SavedPlan saved, plan::LoadPlan(folder, given));
  if (!given.expect_digest.empty() && !EqualsIgnoreCase(Trim(given.expect_digest), saved.digest)) {
    return Fail(ErrorKind::kStalePlan,
                "the plan has the digest {}, and not the one that was expected", saved.digest);
  }
  CAULK_ASSIGN(const TableOptions options, Merge(saved.header, given));
  CAULK_TRY(session.Open(saved.header.description.table, options,
                         given.detached || saved.header.detached));
  return saved;
}

Status RunApply(Session& session, plan::SavedPlan saved, std::string_view folder,
                const ApplyOptions& given) {
  CommitOptions commit = given;
  commit.detached |= saved.header.detached;
  if (commit.message.empty()) commit.message = saved.header.message;
  CAULK_ASSIGN(const std::shared_ptr<SnapshotCheck> check, Reopen(session, saved, given));
  const plan::Workshop workshop(check->access, check->runtime);
  Result<plan::Proposed> proposed =
      Redraft(session, check, saved.header.selection, workshop, commit.rebase);
  FillSavedPlan(folder, saved.digest, session.report);
  CAULK_TRY(Present(session, check, proposed, commit.keep_tag));
  if (proposed->plan.tally.is_unsafe && !commit.unsafe_fixes) {
    FillNotCommitted(session.report);
    return Fail(
        ErrorKind::kUsage,
        "the plan has fixes that can lose rows or history: pass --unsafe-fixes to commit it");
  }
  return Execute(session, *std::move(proposed), workshop, {commit, saved.digest});
}

}  // namespace commands

Report Apply(std::string_view plan_folder, const ApplyOptions& options) {
  return commands::Session::Run(
      Command::kApply, plan_folder, options, [&](commands::Session& session) -> Status {
        CAULK_ASSIGN(plan::SavedPlan saved, commands::OpenPlan(session, plan_folder, options));
        return commands::RunApply(session, std::move(saved), plan_folder, options);
      });
}

}  // namespace caulk
