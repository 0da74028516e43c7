#include "commands/check_again.h"

#include "commands/fill_report.h"
#include "scan/table_check.h"

namespace caulk::commands {
namespace {

using findings::Scope;
using scan::SnapshotCheck;

constexpr int kMaxTries = 5;

Result<catalog::LoadedTable> LoadFile(const Session& session, const std::string& location) {
  CAULK_ASSIGN(auto metadata, iceberg::ReadTableMetadata(*session.handle->storage(), location));
  return catalog::LoadedTable{std::move(metadata), location};
}

Result<int64_t> CountErrors(const SnapshotCheck& check) {
  int64_t errors = 0;
  std::optional<std::string> unanswered;
  const auto count = [&](const Finding& finding) {
    errors += finding.severity == Severity::kError ? 1 : 0;
    if (finding.kind == FindingKind::kFileUnchecked) unanswered = finding.message;
  };
  for (const findings::TableFault& fault : check.faults) count(fault.finding);
  CAULK_TRY(check.ForEachRecord([&](const findings::EntryRecord& record) {
    for (const findings::Fault& fault : record.faults) count(fault.finding);
    return Status::Ok();
  }));
  if (unanswered && errors == 0) return Error{ErrorKind::kUnavailable, *unanswered};
  return errors;
}

/// Checks the snapshot with that id, or the branch's head if that has expired or is not given.
Result<int64_t> CountErrors(Session& session, const std::string& location,
                            std::optional<int64_t> snapshot_id, scan::CheckRequest request) {
  for (int tries = 1;; ++tries) {
    const bool is_detached = session.handle->detached() && !location.empty();
    CAULK_ASSIGN(catalog::LoadedTable table,
                 is_detached ? LoadFile(session, location) : session.handle->Load());
    const iceberg::Snapshot* snapshot = table.metadata->FindSnapshot(snapshot_id.value_or(0));
    if (snapshot == nullptr) {
      snapshot = table.metadata->Head(session.branch);
      request.only_manifests.reset();
    }
    if (snapshot == nullptr && session.branch != "main")
      return Fail(ErrorKind::kConflict, "it no longer has a branch named {}", session.branch);
    const Result<SnapshotCheck> check = scan::CheckTable(*session.handle, table, snapshot, request);
    if (!is_detached && snapshot != nullptr && tries < kMaxTries &&
        (check.Is(ErrorKind::kNotFound) || (check.ok() && check->FoundMissing()))) {
      CAULK_ASSIGN(const bool expired, session.HasExpired(snapshot->id));
      if (expired) continue;
    }
    CAULK_TRY(check);
    return CountErrors(*check);
  }
}

Status Fill(Session& session, const Result<int64_t>& errors, bool saw_all) {
  if (!errors.ok() && session.progress->Cancelled())
    return Fail(ErrorKind::kInterrupted, "interrupted while checking what was committed");
  FillCheckedAgain(errors, saw_all, session.report);
  return {};
}

scan::CheckRequest RequestLike(const SnapshotCheck& first) {
  scan::CheckRequest request{first.scope, first.runtime.progress, first.runtime.threads,
                             first.runtime.engine};
  request.scope.backfill = request.scope.for_repair = false;
  return request;
}

Result<std::vector<uint64_t>> PathsToOpen(const plan::Plan& plan) {
  std::vector<uint64_t> paths;
  CAULK_TRY(plan.check->ForEachRecord([&](const findings::EntryRecord& record) {
    if (std::ranges::any_of(record.faults, [&](const findings::Fault& fault) {
          return fault.finding.severity == Severity::kError || plan.selection.Takes(fault.finding);
        })) {
      paths.push_back(Scope::HashPath(record.key.path));
    }
    return Status::Ok();
  }));
  std::ranges::sort(paths);
  return paths;
}

std::set<std::string> ChangedManifests(const plan::Revision& revision) {
  std::set<std::string> paths;
  for (const plan::Change& change : revision.changes) {
    if (change.relisted) paths.insert(change.relisted->path);
    if (change.written) paths.insert(change.written->files.begin(), change.written->files.end());
  }
  return paths;
}

}  // namespace

Status CheckCommitted(Session& session, const plan::Plan& plan, const commit::Outcome& outcome) {
  const plan::Revision& revision = outcome.draft.revision;
  scan::CheckRequest request = RequestLike(*plan.check);
  // The first check has seen the entries that stand in for those of a whole manifest.
  const bool has_loss = std::ranges::any_of(revision.premises.lost, [&](const auto& lost) {
    return lost.second.may_lose_files || plan.check->stand_ins == 0;
  });
  const bool sees_all = revision.snapshot_id != plan.check->snapshot_id || revision.pinned ||
                        has_loss || !outcome.draft.declaration.difference.shapes.empty();
  // The entries of an older snapshot have not been checked at all.
  if (!revision.goes_back()) {
    Result<std::vector<uint64_t>> paths = PathsToOpen(plan);
    if (!paths.ok()) return Fill(session, paths.error(), false);
    request.scope.only_paths = *std::move(paths);
    request.scope.opens_deletes = sees_all;
  }
  if (!sees_all) request.only_manifests = ChangedManifests(revision);
  const auto& committed = outcome.committed;
  return Fill(
      session,
      CountErrors(session, committed ? committed->metadata_location : "",
                  committed ? outcome.snapshot_id : revision.snapshot_id, std::move(request)),
      sees_all);
}

Status CheckRestored(Session& session, const plan::Plan& plan) {
  scan::CheckRequest request = RequestLike(*plan.check);
  if (!plan.leaves_work) {
    Result<std::vector<uint64_t>> paths = PathsToOpen(plan);
    if (!paths.ok()) return Fill(session, paths.error(), false);
    request.scope.only_paths = *std::move(paths);
    request.scope.opens_deletes = true;
  }
  return Fill(session, CountErrors(session, "", plan.check->snapshot_id, std::move(request)), true);
}

Status CheckEdited(Session& session, const SnapshotCheck& first, const std::string& location) {
  scan::CheckRequest request = RequestLike(first);
  request.only_manifests.emplace();
  return Fill(session, CountErrors(session, location, first.snapshot_id, request), false);
}

Status CheckRepointed(Session& session, const SnapshotCheck& first, const std::string& location) {
  return Fill(session, CountErrors(session, location, std::nullopt, RequestLike(first)), true);
}

}  // namespace caulk::commands
