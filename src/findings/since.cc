#include "findings/since.h"

#include <set>

#include "base/error.h"

namespace caulk::findings {
namespace {

using iceberg::Snapshot;
using iceberg::TableMetadata;
using Ids = std::set<int64_t>;

/// A snapshot and its ancestors, with the newest of those that have expired.
Ids HistoryOf(const TableMetadata& table, const Snapshot* snapshot) {
  Ids ids;
  for (const Snapshot* ancestor : table.Ancestry(snapshot)) {
    ids.insert(ancestor->id);
    if (ancestor->parent_id) ids.insert(*ancestor->parent_id);
  }
  return ids;
}

/// The commits of a branch that are not `old`.
struct Later {
  std::vector<int64_t> ids;
  bool met_old = false;
  bool has_gap = false;  ///< There may be more, which have expired.

  Later(const TableMetadata& table, std::string_view branch, const Ids& old) {
    for (const Snapshot* snapshot : table.Ancestry(table.Head(branch))) {
      if (!old.contains(snapshot->id)) ids.push_back(snapshot->id);
      met_old =
          old.contains(snapshot->id) || (snapshot->parent_id && old.contains(*snapshot->parent_id));
      // Some writers drop the parent's id along with the parent.
      has_gap = !met_old && (snapshot->parent_id || !IsFirstCommit(*snapshot));
      if (met_old) break;
    }
  }

  static bool IsFirstCommit(const Snapshot& snapshot) {
    return snapshot.sequence_number == 1 ||
           (!snapshot.Summary("total-data-files").empty() &&
            snapshot.Summary("total-data-files") == snapshot.Summary("added-data-files"));
  }
};

/// What the branch held at that time. The log of main tells when commits were published, which can
/// be long after they were made.
Ids HistoryAt(const TableMetadata& table, std::string_view branch, int64_t time_ms) {
  const std::vector<const Snapshot*> line = table.Ancestry(table.Head(branch));
  const bool has_log = branch == "main" && !table.snapshot_log.empty();
  std::optional<int64_t> current;
  for (const iceberg::SnapshotLogEntry& entry : table.snapshot_log) {
    if (entry.timestamp_ms > time_ms) break;
    current = entry.snapshot_id;
  }
  const Ids published = HistoryOf(table, current ? table.FindSnapshot(*current) : nullptr);
  Ids old;
  // From the oldest on, since a writer's clock may be behind.
  for (auto snapshot = line.rbegin(); snapshot != line.rend(); ++snapshot) {
    if ((*snapshot)->timestamp_ms > time_ms || (has_log && !published.contains((*snapshot)->id)))
      break;
    old.insert((*snapshot)->id);
  }
  return old;
}

Ids OldSnapshots(const CheckOptions& options, const TableMetadata& table) {
  if (options.since) return Ids{*options.since};
  if (options.since_ms) return HistoryAt(table, options.branch, *options.since_ms);
  return HistoryOf(table, table.Head(options.since_branch));
}

}  // namespace

Status ResolveSince(const CheckOptions& options, const TableMetadata& table, bool is_one_of_many,
                    Scope& scope) {
  const bool given[] = {options.since.has_value(), options.since_ms.has_value(),
                        !options.since_branch.empty()};
  if (std::ranges::count(given, true) == 0) return {};
  if (std::ranges::count(given, true) > 1)
    return Fail(ErrorKind::kUsage, "--since takes only one of a snapshot, a time and a branch");
  // A gate that forgets --branch must not pass with no file opened.
  if (options.since_branch == options.branch) {
    scope.since_ignored = fmt::format(
        "--since left no file out, because {} is the branch that is checked: name the newer one "
        "with --branch",
        options.branch);
    return {};
  }
  if (const std::string& other = options.since_branch;
      !other.empty() && other != "main" && table.Head(other) == nullptr) {
    if (!is_one_of_many)
      return Fail(ErrorKind::kUsage, "--since: the table has no branch or tag named {}", other);
    scope.since_ignored = "--since left no file out of a table that has no branch " + other;
    return {};
  }
  Later later(table, options.branch, OldSnapshots(options, table));
  if (options.since && !later.met_old) {
    return Fail(ErrorKind::kUsage, "--since: snapshot {} is not in the history of {}",
                *options.since, options.branch);
  }
  if (later.has_gap) {
    scope.since_ignored =
        "--since left no file out where the snapshots that would tell their age have expired";
    return {};
  }
  for (const Snapshot& snapshot : table.snapshots) {
    if (options.since_ms && snapshot.timestamp_ms > *options.since_ms)
      later.ids.push_back(snapshot.id);  // Those of other branches, for --all-snapshots.
  }
  std::ranges::sort(later.ids);
  scope.snapshots_since = std::move(later.ids);
  scope.since = options.since;
  scope.since_ms = options.since_ms;
  scope.since_branch = options.since_branch;
  return {};
}

}  // namespace caulk::findings
