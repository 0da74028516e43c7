#include "commands/session.h"

#include "base/error.h"
#include "commands/fill_report.h"
#include "evidence/copies.h"
#include "findings/since.h"
#include "scan/neighbours.h"
#include "scan/table_check.h"
#include "storage/path.h"

namespace caulk::commands {
namespace {

using scan::SnapshotCheck;

constexpr int kMaxChecks = 20;

/// `location` is empty for a table that does not load.
Result<std::vector<PrefixMapping>> Backups(const CheckOptions& options,
                                           std::string_view metadata_location,
                                           std::string_view location) {
  const std::string root(storage::Parent(storage::Parent(metadata_location)));
  std::vector<std::string> locations = {root, storage::RecordedPath(root, options.map_prefix)};
  if (!location.empty()) locations.emplace(locations.begin(), location);
  return evidence::ParseBackups(options.restore_from, locations);
}

Status RequireMatch(const SnapshotCheck& check, const CheckOptions& options, Report& report) {
  const auto may_match = [](const findings::ManifestContents& contents) {
    return contents.failure || contents.selected > 0;
  };
  if (!check.scope.has_filter() || check.contents.empty() ||
      std::ranges::any_of(check.contents, may_match) ||
      std::ranges::any_of(check.faults, &findings::TableFault::blocks_commits)) {
    return {};
  }
  // A typing error must not pass for a sound table.
  if (!options.files.empty())
    return Fail(ErrorKind::kUsage, "--file: no live file of {} matches {}", options.branch,
                options.files[0]);
  AddWarning(
      "no live file matches --partition; values are spelled as in folder names, such as 2026-03 "
      "for a month",
      report);
  return {};
}

Status AddNeighbours(Session& session, SnapshotCheck& check) {
  const catalog::LoadedTable lost{.metadata_location = check.metadata_location};
  CAULK_ASSIGN(
      const scan::NeighbourCheck found,
      scan::CheckNeighbours(*session.handle,
                            check.access.table && !check.HasLostMetadata() ? session.table : lost));
  check.faults.insert(check.faults.begin(), found.faults.begin(), found.faults.end());
  if (found.omission) AddWarning(*found.omission, session.report);
  return {};
}

}  // namespace

Report Session::Run(Command command, std::string_view table, const TableOptions& options,
                    const std::function<Status(Session&)>& work) {
  Session session{
      .report = {.command = command, .table = std::string(table), .branch = options.branch},
      .branch = options.branch,
      .monitor = options.monitor,
      .progress = std::make_shared<Progress>(options.monitor)};
  Status status;
  try {
    status = work(session);
  } catch (const std::bad_alloc&) {
    status = Fail(ErrorKind::kLimit, "out of memory");
  }
  // A request that an interrupt cuts off looks like one that got no answer.
  if (status.Is(ErrorKind::kUnavailable) && session.progress->Cancelled())
    status = Error{ErrorKind::kInterrupted, status.error().message};
  return Finished(std::move(session.report), status, session.handle.get(), session.start);
}

Status Session::Approve() const {
  return monitor != nullptr ? monitor->Approve(Finished(report, {}, handle.get(), start))
                            : Status();
}

Status Session::Open(std::string_view name, const TableOptions& options, bool detached) {
  CAULK_ASSIGN(auto opened, catalog::OpenTable(name, options, detached));
  branch = options.branch;
  Take(std::move(opened));
  return {};
}

void Session::Take(std::unique_ptr<catalog::TableHandle> opened) {
  handle = std::move(opened);
  FillTable(*handle, branch, report);
}

Status Session::Load() {
  CAULK_ASSIGN(table, handle->Load());
  FillLoaded(table, report);
  if (head() == nullptr && branch != "main")
    return Fail(ErrorKind::kUsage, "{} has no branch or tag named {}", handle->name(), branch);
  return {};
}

Result<bool> Session::HasExpired(int64_t snapshot_id) const {
  CAULK_ASSIGN(const catalog::LoadedTable now, handle->Load());
  return now.metadata->FindSnapshot(snapshot_id) == nullptr;
}

Result<std::shared_ptr<SnapshotCheck>> Session::CheckBranch(const CheckOptions& options,
                                                            bool for_repair,
                                                            const Prepare& prepare) {
  scan::CheckRequest request{
      {.depth = options.depth, .column_metrics = options.column_metrics, .for_repair = for_repair},
      progress,
      options.threads,
      options.engine};
  request.adopts = true;
  for (int tries = 0; tries < kMaxChecks; ++tries) {
    if (const Status loaded = Load(); IsLoss(loaded)) {
      if (const Result<catalog::Pointer> pointer = handle->ReadPointer(); pointer.ok()) {
        CAULK_ASSIGN(request.scope.restore_from, Backups(options, pointer->metadata_location, ""));
      }
      // A writer that prunes old metadata files can take one between pointer and read.
      CAULK_ASSIGN(SnapshotCheck check,
                   scan::CheckLostTable(*handle, loaded.error(), branch, request));
      if (IsLoss(Load()) && handle->ReadPointer().ok() &&
          handle->ReadPointer()->metadata_location == check.metadata_location) {
        CAULK_TRY(AddNeighbours(*this, check));
        return std::make_shared<SnapshotCheck>(std::move(check));
      }
      continue;
    } else {
      CAULK_TRY(loaded);
    }
    CAULK_ASSIGN(request.scope,
                 findings::Scope::From(options, iceberg::TableModel(table.metadata)));
    CAULK_TRY(findings::ResolveSince(options, *table.metadata, is_one_of_many, request.scope));
    request.scope.for_repair = for_repair;
    CAULK_ASSIGN(request.scope.restore_from,
                 Backups(options, table.metadata_location, table.metadata->location));
    const iceberg::Snapshot* snapshot = head();
    CAULK_TRY(prepare(request, snapshot));
    Result<SnapshotCheck> check = scan::CheckTable(*handle, table, snapshot, request);
    if (snapshot != nullptr &&
        (check.Is(ErrorKind::kNotFound) || (check.ok() && check->FoundMissing()))) {
      CAULK_ASSIGN(const bool expired, HasExpired(snapshot->id));
      if (expired) continue;
    }
    CAULK_TRY(check);
    CAULK_TRY(RequireMatch(*check, options, report));
    CAULK_TRY(AddNeighbours(*this, *check));
    return std::make_shared<SnapshotCheck>(*std::move(check));
  }
  return Fail(
      ErrorKind::kUnavailable,
      "snapshots of {} expire faster than they can be checked; tag one, and check it with --branch",
      handle->name());
}

}  // namespace caulk::commands
