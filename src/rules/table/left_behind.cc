// A commit that was built on a stale parent, and so took its sibling's place on main. A rollback
// logs the snapshot that it goes back to, and a branch that is published is logged later than it
// was made: neither looks like this.

#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "findings/summary_keys.h"
#include "rules/table/table.h"

namespace caulk::rules {

const FindingInfo kCommitLeftBehind = {
    .kind = FindingKind::kCommitLeftBehind,
    .code = "SNP007",
    .name = "commit-left-behind",
    .severity = Severity::kWarning,
    .summary = "a commit on main was followed by one that does not build on it",
    .impact =
        "What it added or removed is not in the table, though its writer was told that it is. "
        "Expiry erases its files.",
    .cause =
        "A writer retried its commit on the parent of its first attempt, and the catalog took it.",
    .remedy =
        "Before it expires, bring an append back with the engine's cherry-pick, or make the change "
        "again."};

void JudgeCommitsLeftBehind(const TableMetadata& table, MetadataFaults& faults) {
  using iceberg::Snapshot;
  std::unordered_map<int64_t, const Snapshot*> by_id;
  for (const Snapshot& snapshot : table.snapshots) by_id[snapshot.id] = &snapshot;
  std::unordered_set<int64_t> kept;  // In main's history, or picked into it.
  const auto& log = table.snapshot_log;
  for (size_t i = 1; i < log.size(); ++i) {
    const Snapshot* left = by_id[log[i - 1].snapshot_id];
    const Snapshot* next = by_id[log[i].snapshot_id];
    if (left == nullptr || next == nullptr || left == next || next->parent_id == left->id ||
        !next->parent_id || next->timestamp_ms != log[i].timestamp_ms ||
        next->sequence_number < left->sequence_number || findings::IsCaulks(*next) ||
        left->Summary("operation") == "replace") {
      continue;
    }
    if (kept.empty()) {
      for (const Snapshot* ancestor : table.Ancestry(table.Head("main"))) {
        kept.insert(ancestor->id);
        kept.insert(ParseInt(ancestor->Summary("source-snapshot-id")).value_or(-1));
      }
    }
    if (kept.contains(left->id) || !kept.contains(next->id) ||
        std::ranges::count(table.Ancestry(left), *next->parent_id, &Snapshot::id) == 0) {
      continue;
    }
    faults.Leave(
        {kCommitLeftBehind,
         fmt::format("snapshot {}, which added {}, was followed by {}, which builds on {}",
                     left->id, Plural(ParseInt(left->Summary("added-records")).value_or(0), "row"),
                     next->id, *next->parent_id)},
        Harm::kUnwelcome);
  }
}

}  // namespace caulk::rules
