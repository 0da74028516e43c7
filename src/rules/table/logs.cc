// The snapshot log, the metadata log and last-updated-ms.

#include <fmt/format.h>

#include <unordered_set>

#include "base/text.h"
#include "rules/table/table.h"

namespace caulk::rules {

const FindingInfo kLogWrong = {
    .kind = FindingKind::kLogWrong,
    .code = "TAB006",
    .name = "log-wrong",
    .severity = Severity::kError,
    .summary = "a log of the metadata file runs backwards, or disagrees with the snapshots",
    .impact =
        "Java cannot load a table whose times run backwards by more than a minute. A log that only "
        "disagrees is a warning: travel to a time fails, or finds the wrong snapshot.",
    .cause = "A writer's clock was wrong, or it logged a rollback with the old snapshot's time.",
    .remedy = "Put the entries in order, and make the log end at the current snapshot."};

namespace {

using iceberg::SnapshotLogEntry;
using SnapshotLog = std::vector<SnapshotLogEntry>;

constexpr int64_t kToleratedMs = 60'000;
constexpr int64_t kMaxSkewMs = 60 * 60'000;

bool IsWellBefore(int64_t time_ms, int64_t other_ms, int64_t margin_ms = kToleratedMs) {
  return Int128{time_ms} + margin_ms < other_ms;
}

template <typename Range, typename Time = std::identity>
bool RunsBackwards(const Range& log, Time time = {}) {
  const auto falls = [](int64_t first, int64_t next) { return IsWellBefore(next, first); };
  return std::ranges::adjacent_find(log, falls, time) != log.end();
}

MetadataEdit Replace(const SnapshotLog& log) {
  std::vector<std::string> items;
  items.reserve(log.size());
  for (const auto& [time_ms, id] : log)
    items.push_back(fmt::format(R"({{"timestamp-ms":{},"snapshot-id":{}}})", time_ms, id));
  return {"/snapshot-log", fmt::format("[{}]", fmt::join(items, ","))};
}

/// The entries are shuffled if sorting makes the log end at the head. Otherwise they are in the
/// order of events, and some times are wrong.
void Order(SnapshotLog& log, const iceberg::Snapshot* head) {
  SnapshotLog sorted = log;
  std::ranges::stable_sort(sorted, {}, &SnapshotLogEntry::timestamp_ms);
  if (head != nullptr && log.back().snapshot_id != head->id &&
      sorted.back().snapshot_id == head->id)
    log = std::move(sorted);
  for (size_t i = 1; i < log.size(); ++i) {
    if (log[i].timestamp_ms < log[i - 1].timestamp_ms)
      log[i].timestamp_ms = WrappingAdd(log[i - 1].timestamp_ms, 1);
  }
}

void JudgeSnapshotLog(const TableMetadata& table, MetadataFaults& faults) {
  SnapshotLog log = table.snapshot_log;
  if (log.empty()) return;
  const iceberg::Snapshot* head = table.Head("main");
  if (RunsBackwards(log, &SnapshotLogEntry::timestamp_ms)) {
    Order(log, head);
    return faults.Mend({kLogWrong, "the times of snapshot-log run backwards"}, Harm::kUnloadable,
                       {Replace(log)}, "they are put in order");
  }
  std::unordered_set<int64_t> listed;
  for (const iceberg::Snapshot& snapshot : table.snapshots) listed.insert(snapshot.id);
  std::string problem;
  // What comes before a gap goes too, or travel to the gap's time would find the wrong snapshot.
  const auto gap = std::ranges::find_if(log.rbegin(), log.rend(), [&](const auto& entry) {
    return !listed.contains(entry.snapshot_id);
  });
  const int64_t end_ms = log.back().timestamp_ms;
  if (gap != log.rend()) {
    problem = fmt::format("snapshot-log names snapshot {}, which is not listed", gap->snapshot_id);
    log.erase(log.begin(), gap.base());
  }
  if (head != nullptr && (log.empty() || log.back().snapshot_id != head->id)) {
    if (problem.empty()) problem = "snapshot-log does not end at the current snapshot";
    log.push_back({std::max(end_ms, table.last_updated_ms), head->id});
  }
  if (problem.empty()) return;
  faults.Mend({kLogWrong, problem}, Harm::kUnwelcome, {Replace(log)},
              "it keeps what follows its last gap, and ends at the current snapshot");
}

void JudgeMetadataLog(const TableMetadata& table, MetadataFaults& faults) {
  if (!RunsBackwards(table.metadata_log_ms)) return;
  // Each file follows the one before it, so the order is right and the times are not.
  std::vector<MetadataEdit> edits;
  int64_t latest_ms = INT64_MIN;
  for (size_t i = 0; i < table.metadata_log_ms.size(); ++i) {
    latest_ms = std::max(latest_ms, table.metadata_log_ms[i]);
    if (latest_ms == table.metadata_log_ms[i]) continue;
    edits.push_back(SetNumber(fmt::format("/metadata-log/{}/timestamp-ms", i), latest_ms));
  }
  faults.Mend({kLogWrong, "the times of metadata-log run backwards"}, Harm::kUnloadable,
              std::move(edits), "each is raised to the one before it");
}

void JudgeLastUpdate(const TableSubject& subject, MetadataFaults& faults) {
  const TableMetadata& table = subject.table;
  int64_t logged_ms = table.snapshot_log.empty() ? 0 : table.snapshot_log.back().timestamp_ms;
  if (!table.metadata_log_ms.empty()) logged_ms = std::max(logged_ms, table.metadata_log_ms.back());
  const std::optional<int64_t> stated = table.stated.last_updated_ms;
  const bool is_logged = !table.snapshot_log.empty() || !table.metadata_log_ms.empty();
  if (!stated || (is_logged && IsWellBefore(*stated, logged_ms))) {
    faults.Mend({kLogWrong, stated ? "last-updated-ms is before the last entry of a log"
                                   : "last-updated-ms is absent"},
                Harm::kUnloadable, {SetNumber("/last-updated-ms", logged_ms)},
                "it becomes the time of the repair");
  } else if (IsWellBefore(subject.now_ms, *stated, kMaxSkewMs)) {
    faults.Add({kLogWrong, "last-updated-ms is over an hour ahead of this machine's clock"},
               Harm::kUnwelcome,
               TableFix::Manual("if this clock is right, Java cannot commit until that time"));
  }
}

}  // namespace

void JudgeLogs(const TableSubject& subject, MetadataFaults& faults) {
  JudgeSnapshotLog(subject.table, faults);
  JudgeMetadataLog(subject.table, faults);
  JudgeLastUpdate(subject, faults);
}

}  // namespace caulk::rules
