#include "commands/check.h"

#include <xxhash.h>

#include <unordered_set>

#include "base/error.h"
#include "caulk/caulk.h"
#include "commands/fill_report.h"
#include "commands/session.h"
#include "findings/origin.h"
#include "rules/snapshot/removal.h"
#include "scan/carryover.h"
#include "scan/removals.h"

namespace caulk {
namespace commands {
namespace {

using findings::EntryRecord;
using scan::SnapshotCheck;

/// The branch's findings, then those that only other snapshots have.
class HistoryFindings : public FindingList {
 public:
  HistoryFindings(std::shared_ptr<const FindingList> own, TaskBlocks blocks,
                  checkpoint::Receipt others)
      : own_(std::move(own)), blocks_(std::move(blocks)), others_(std::move(others)) {}

  Status ForEach(const std::function<void(const Finding&)>& visit) const override {
    CAULK_TRY(own_->ForEach(visit));
    return findings::ForEachRecord(others_, blocks_, [&](EntryRecord& record) {
      record.faults[0].finding.partition = record.partition;
      visit(record.faults[0].finding);
      return Status::Ok();
    });
  }

 private:
  std::shared_ptr<const FindingList> own_;
  TaskBlocks blocks_;
  checkpoint::Receipt others_;
};

/// Checks every other snapshot, and reports each fault once.
class HistoryCheck {
 public:
  HistoryCheck(Session& session, scan::CheckRequest request)
      : session_(session), report_(session.report), request_(std::move(request)) {
    request_.carryover = &carryover_;
  }

  /// Gives the findings of all.
  Result<std::shared_ptr<const FindingList>> Run(const SnapshotCheck& head) {
    const iceberg::TableMetadata& table = *session_.table.metadata;
    CAULK_TRY(report_.findings->ForEach([&](const Finding& finding) { IsNew(finding); }));
    for (const iceberg::Snapshot& commit : table.snapshots) {
      if (rules::MayRemoveByStatistics(commit)) parents_of_removals_.insert(commit.parent_id);
    }
    const Report own = report_;
    for (auto snapshot = table.snapshots.rbegin(); snapshot != table.snapshots.rend(); ++snapshot) {
      if (snapshot->id == own.snapshot_id) {
        AddHealth(table, *snapshot, own, report_);
        CAULK_TRY(AddRemovals(head));
      } else {
        CAULK_TRY(CheckOther(*snapshot));
      }
    }
    CAULK_ASSIGN(checkpoint::Receipt others, sink_.Finish());
    return std::make_shared<HistoryFindings>(report_.findings, blocks_, std::move(others));
  }

 private:
  /// A file's fault is the same in whichever manifest its entry is.
  static uint64_t KeyOf(const Finding& finding) {
    const std::string key = archive::Encode(
        std::tuple(finding.kind, finding.file, finding.file.empty() ? finding.manifest : "",
                   finding.field_id, finding.recorded, finding.actual));
    return XXH3_64bits(key.data(), key.size());
  }

  bool IsNew(const Finding& finding) { return seen_.insert(KeyOf(finding)).second; }

  /// A loss is damage if the snapshot was still in the table after the loss was seen. So the last
  /// load will do for losses that were seen before it, and for as long as the table is unchanged.
  Result<bool> HasExpired(int64_t snapshot_id, const FindingList& findings) {
    bool is_stale = !loaded_from_;
    CAULK_TRY(findings.ForEach(
        [&](const Finding& finding) { is_stale |= !seen_.contains(KeyOf(finding)); }));
    if (is_stale && loaded_from_) {
      const Result<catalog::Pointer> pointer = session_.handle->ReadPointer();
      is_stale = !pointer.ok() || pointer->metadata_location != *loaded_from_;
    }
    if (is_stale) {
      CAULK_ASSIGN(const catalog::LoadedTable now, session_.handle->Load());
      loaded_from_ = now.metadata_location;
      unexpired_.clear();
      for (const iceberg::Snapshot& kept : now.metadata->snapshots) unexpired_.insert(kept.id);
    }
    return !unexpired_.contains(snapshot_id);
  }

  Status CheckOther(const iceberg::Snapshot& snapshot) {
    CAULK_ASSIGN(SnapshotCheck found,
                 scan::CheckSnapshot(*session_.handle, session_.table, &snapshot, request_));
    const auto check = std::make_shared<const SnapshotCheck>(std::move(found));
    Report other;
    CAULK_TRY(FillFindings(check, {}, other));
    if (check->FoundMissing()) {
      CAULK_ASSIGN(const bool expired, HasExpired(snapshot.id, *other.findings));
      if (expired) return {};
    }
    CAULK_TRY(AddRemovals(*check));
    const SnapshotHealth& health = AddHealth(*session_.table.metadata, snapshot, other, report_);
    // It never says to expire them: they may hold the last copy of rows that the faults cost.
    const std::string advice =
        health.refs.empty()
            ? fmt::format(
                  "only in older snapshots, such as {}, which cannot be changed: do not travel or "
                  "roll back to them",
                  snapshot.id)
            : fmt::format("in {}: repair a branch with --branch; a tag cannot be changed",
                          health.refs[0]);
    return other.findings->ForEach([&](Finding finding) {
      if (!IsNew(finding)) return;
      if (finding.fix != FixSafety::kNone) finding.fix = FixSafety::kManual;
      finding.advice = advice;
      Add(finding);
    });
  }

  Status AddRemovals(const SnapshotCheck& parent) {
    if (!parents_of_removals_.contains(parent.snapshot_id)) return {};
    CAULK_ASSIGN(const findings::TableFaults faults,
                 scan::CheckRemovals(parent, *session_.progress));
    findings::Origins origins(session_.table.metadata.get());
    for (findings::TableFault fault : faults) {
      fault.finding.origin = origins.Of(fault);
      Add(fault.finding);
    }
    return {};
  }

  void Add(const Finding& finding) {
    AddOlderFinding(finding, report_);
    sink_.Add(EntryRecord{.partition = finding.partition, .faults = {{finding}}});
  }

  Session& session_;
  Report& report_;
  scan::CheckRequest request_;
  scan::Carryover carryover_;
  std::unordered_set<std::optional<int64_t>> parents_of_removals_;
  const TaskBlocks blocks_ = findings::MakeScratchBlocks();
  findings::BlockSink sink_{blocks_, 0};
  std::unordered_set<uint64_t> seen_;
  std::optional<std::string> loaded_from_;  // These two are of the last load by HasExpired.
  std::unordered_set<int64_t> unexpired_;
};

Status RunCheck(Session& session, std::string_view table, const CheckOptions& options) {
  CAULK_TRY(session.Open(table, options, /*detached=*/false));
  FillRequest(options.depth, /*dry_run=*/false, session.report);
  FillGate(options.fail_on, session.report);
  scan::RunMemo memo;
  scan::CheckRequest used;
  CAULK_ASSIGN(const std::shared_ptr<SnapshotCheck> check,
               session.CheckBranch(options, /*for_repair=*/false,
                                   [&](scan::CheckRequest& request, const iceberg::Snapshot*&) {
                                     if (options.all_snapshots) request.memo = &memo;
                                     used = request;
                                     used.adopts = false;
                                     return Status::Ok();
                                   }));
  CAULK_TRY(FillFindings(check, {}, session.report));
  if (!options.all_snapshots || check->HasLostMetadata() || check->access.table == nullptr)
    return {};
  const Result<std::shared_ptr<const FindingList>> all = HistoryCheck(session, used).Run(*check);
  FinishHistory(all, session.report);
  return all.status();
}

}  // namespace

Report CheckOneOfMany(std::string_view table, const CheckOptions& options) {
  return Session::Run(Command::kCheck, table, options, [&](Session& session) {
    session.is_one_of_many = true;
    return RunCheck(session, table, options);
  });
}

}  // namespace commands

Report Check(std::string_view table, const CheckOptions& options) {
  return commands::Session::Run(Command::kCheck, table, options, [&](commands::Session& session) {
    return commands::RunCheck(session, table, options);
  });
}

}  // namespace caulk
