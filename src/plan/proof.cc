// Proves fixes that rest on other entries again, with a new check that opens only their own files
// and the delete files.

#include "plan/proof.h"

#include <set>

namespace caulk::plan {
namespace {

using findings::EntryKey;
using findings::EntryRecord;
using findings::Fault;
using findings::TableFault;
using scan::SnapshotCheck;

struct Approved {
  EntryRecord* record;
  Fault* fault;
  bool found = false;   // The new check has a fault of this kind for the entry.
  bool proven = false;  // And the same fix for it, no less safe and with no more at stake.
  uint64_t joint_key = 0;
};

using Approvals = std::multimap<EntryKey, Approved>;

Result<SnapshotCheck> CheckAgain(const Approvals& approvals, const scan::Runtime& runtime,
                                 const Head& head, const SnapshotCheck& first) {
  scan::CheckRequest request{first.scope, runtime.progress, runtime.threads};
  std::vector<uint64_t>& paths = request.scope.only_paths.emplace();
  for (const auto& [key, approved] : approvals)
    paths.push_back(findings::Scope::HashPath(key.path));
  std::ranges::sort(paths);
  request.scope.opens_deletes = true;
  return scan::CheckSnapshot(head.handle, head.table, &head.snapshot, request);
}

/// A fault that forbids commits, if the new check has more of them than the first.
const Finding* NewObstacle(const SnapshotCheck& check, const SnapshotCheck& first) {
  const auto obstacles = [](const SnapshotCheck& c) {
    return std::ranges::count_if(c.faults, [](const TableFault& fault) {
      return fault.blocks_commits && fault.remedy.needs_snapshot();
    });
  };
  if (obstacles(check) <= obstacles(first)) return nullptr;
  return &std::ranges::find(check.faults, true, &TableFault::blocks_commits)->finding;
}

/// Whether a fault of the new check is one that was approved.
bool Match(const EntryKey& key, const Fault& fault, Approvals& approvals) {
  const auto [first, end] = approvals.equal_range(key);
  for (auto& [same_key, approved] : std::ranges::subrange(first, end)) {
    const Finding& then = approved.fault->finding;
    if (approved.proven || then.kind != fault.finding.kind) continue;
    approved.found = true;
    approved.joint_key = fault.joint_key;
    approved.proven = approved.fault->edits == fault.edits && fault.finding.fix >= then.fix &&
                      fault.finding.rows_at_stake <= then.rows_at_stake;
    if (approved.proven) return true;
  }
  return false;
}

}  // namespace

Status ProveAgain(std::vector<EntryRecord>& records, const scan::Runtime& runtime, const Head& head,
                  Revision& revision) {
  Approvals approvals;
  for (EntryRecord& record : records) {
    for (Fault& fault : record.faults) {
      if (fault.rests_on_peers && revision.selection.Takes(fault.finding))
        approvals.emplace(record.key, Approved{&record, &fault});
    }
  }
  if (approvals.empty()) return {};
  CAULK_ASSIGN(const SnapshotCheck check, CheckAgain(approvals, runtime, head, *revision.check));
  const Finding* obstacle = NewObstacle(check, *revision.check);
  if (obstacle != nullptr && obstacle->kind != FindingKind::kManifestListIncomplete) {
    return Fail(ErrorKind::kStalePlan, "snapshot {} cannot be checked: {}{}: {}", head.snapshot.id,
                obstacle->file, obstacle->manifest, obstacle->message);
  }
  std::set<uint64_t> incomplete;
  CAULK_TRY(check.ForEachRecord([&](const EntryRecord& record) {
    for (const Fault& fault : record.faults) {
      if (!Match(record.key, fault, approvals) && fault.joint_key != 0)
        incomplete.insert(fault.joint_key);
    }
    return Status::Ok();
  }));
  for (auto& [key, approved] : approvals) {
    // A list that lacks files proves nothing of any entry's peers.
    if (obstacle != nullptr || !approved.proven || incomplete.contains(approved.joint_key))
      Withdraw(*approved.record, *approved.fault, approved.found, revision);
  }
  return {};
}

void Withdraw(EntryRecord& record, Fault& fault, bool still_wrong, Revision& revision) {
  const findings::Selection& selection = revision.selection;
  if (!selection.Takes(fault.finding)) return;
  const bool was_repaired = selection.Repairs(record);
  const bool was_dropped = was_repaired && selection.Drops(record);
  fault.finding.fix = FixSafety::kManual;
  --revision.fixes[fault.finding.kind];
  Skipped& skipped = revision.skipped;
  ++skipped.fixes;
  skipped.errors += still_wrong && fault.finding.severity == Severity::kError ? 1 : 0;
  skipped.repaired += was_repaired && !selection.Repairs(record) ? 1 : 0;
  skipped.dropped += was_dropped && !selection.Drops(record) ? 1 : 0;
}

}  // namespace caulk::plan
