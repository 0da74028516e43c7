// Proves fixes that rest on other entries again, with a new check that opens only their own files
// and the delete files.

#include "plan/proof.h"

#include <deque>
#include <ranges>
#include <set>

namespace caulk::plan {
namespace {

using findings::EntryKey;
using findings::EntryRecord;
using findings::Fault;
using findings::TableFault;
using scan::SnapshotCheck;

/// A fix that needs proof, and what the new check says of it.
struct Approved {
  uint64_t slot = 0;  // Of its record.
  uint32_t fault = 0;
  bool found = false;   // The new check has a fault of this kind for the entry.
  bool proven = false;  // And the same fix for it, no less safe and with no more at stake.
  uint64_t joint_key = 0;
};

using Approvals = std::deque<Approved>;  // By slot, and then by fault.

auto Of(Approvals& approvals, uint64_t slot) {
  return std::ranges::equal_range(approvals, slot, {}, &Approved::slot);
}

/// Gives the hashes of their paths too.
Result<Approvals> ListApprovals(Shelf& records, const findings::Selection& selection,
                                std::vector<uint64_t>& paths) {
  Approvals approvals;
  CAULK_TRY(records.ForEach([&](const Shelf::Item& item) -> Status {
    CAULK_ASSIGN(const EntryRecord record, archive::Decode<EntryRecord>(item.bytes));
    for (uint32_t i = 0; i < record.faults.size(); ++i) {
      if (!record.faults[i].rests_on_peers || !selection.Takes(record.faults[i].finding)) continue;
      approvals.push_back({item.slot, i});
      paths.push_back(findings::Scope::HashPath(record.key.path));
    }
    return {};
  }));
  std::ranges::sort(approvals, {}, [](const Approved& a) { return std::pair(a.slot, a.fault); });
  std::ranges::sort(paths);
  return approvals;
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

/// The approved records of one key, with their slots, the latest first.
using Namesakes = std::vector<std::pair<uint64_t, EntryRecord>>;

Result<Namesakes> FindNamesakes(Shelf& records, const EntryKey& key) {
  Namesakes found;
  CAULK_TRY(records.Search(key, [&](const Shelf::Item& item) -> Result<bool> {
    CAULK_ASSIGN(EntryRecord record, archive::Decode<EntryRecord>(item.bytes));
    if (record.key == key) found.emplace_back(item.slot, std::move(record));
    return true;
  }));
  return found;
}

/// Whether a fault of the new check is one that was approved.
bool Match(const Fault& fault, const Namesakes& namesakes, Approvals& approvals) {
  for (const auto& [slot, record] : std::views::reverse(namesakes)) {
    for (Approved& approved : Of(approvals, slot)) {
      const Fault& then = record.faults[approved.fault];
      if (approved.proven || then.finding.kind != fault.finding.kind) continue;
      approved.found = true;
      approved.joint_key = fault.joint_key;
      approved.proven = then.edits == fault.edits && fault.finding.fix >= then.finding.fix &&
                        fault.finding.rows_at_stake <= then.finding.rows_at_stake;
      if (approved.proven) return true;
    }
  }
  return false;
}

/// Leaves `proven` set for just the fixes that may stay.
Status Prove(Approvals& approvals, Shelf& records, const scan::CheckRequest& request,
             const Head& head, const SnapshotCheck& first) {
  CAULK_ASSIGN(const SnapshotCheck check,
               scan::CheckSnapshot(head.handle, head.table, &head.snapshot, request));
  const Finding* obstacle = NewObstacle(check, first);
  if (obstacle != nullptr && obstacle->kind != FindingKind::kManifestListIncomplete) {
    return Fail(ErrorKind::kStalePlan, "snapshot {} cannot be checked: {}{}: {}", head.snapshot.id,
                obstacle->file, obstacle->manifest, obstacle->message);
  }
  std::set<uint64_t> incomplete;
  CAULK_TRY(check.ForEachRecord([&](const EntryRecord& record) -> Status {
    CAULK_ASSIGN(const Namesakes namesakes, FindNamesakes(records, record.key));
    for (const Fault& fault : record.faults) {
      if (!Match(fault, namesakes, approvals) && fault.joint_key != 0)
        incomplete.insert(fault.joint_key);
    }
    return {};
  }));
  // A list that lacks files proves nothing of any entry's peers.
  for (Approved& approved : approvals)
    approved.proven &= obstacle == nullptr && !incomplete.contains(approved.joint_key);
  return {};
}

}  // namespace

Status ProveAgain(std::unique_ptr<Shelf>& records, const scan::Runtime& runtime, const Head& head,
                  Revision& revision) {
  scan::CheckRequest request{revision.check->scope, runtime.progress, runtime.threads};
  request.scope.opens_deletes = true;
  CAULK_ASSIGN(Approvals approvals,
               ListApprovals(*records, revision.selection, request.scope.only_paths.emplace()));
  if (approvals.empty()) return {};
  CAULK_TRY(Prove(approvals, *records, request, head, *revision.check));
  if (std::ranges::all_of(approvals, &Approved::proven)) return {};
  auto revised = std::make_unique<Shelf>();
  CAULK_TRY(records->ForEach([&](const Shelf::Item& item) -> Status {
    CAULK_ASSIGN(EntryRecord record, archive::Decode<EntryRecord>(item.bytes));
    std::vector<Withdrawal> unproven;
    for (const Approved& approved : Of(approvals, item.slot)) {
      if (!approved.proven) unproven.push_back({approved.fault, approved.found});
    }
    Withdraw(record, unproven, revision);
    return revised->Put(record.key, archive::Encode(record));
  }));
  records = std::move(revised);
  return records->Close();
}

void Withdraw(EntryRecord& record, std::span<const Withdrawal> withdrawals, Revision& revision) {
  if (withdrawals.empty()) return;
  const findings::Selection& selection = revision.selection;
  const bool was_repaired = selection.Repairs(record);
  const bool was_dropped = was_repaired && selection.Drops(record);
  Skipped& skipped = revision.skipped;
  for (const auto& [fault, still_wrong] : withdrawals) {
    Finding& finding = record.faults[fault].finding;
    if (!selection.Takes(finding)) continue;
    finding.fix = FixSafety::kManual;
    --revision.fixes[finding.kind];
    ++skipped.fixes;
    skipped.errors += still_wrong && finding.severity == Severity::kError ? 1 : 0;
  }
  skipped.repaired += was_repaired && !selection.Repairs(record) ? 1 : 0;
  skipped.dropped += was_dropped && !selection.Drops(record) ? 1 : 0;
}

}  // namespace caulk::plan
