// The one commit loop. Each round prepares a snapshot on the current head and tries one
// compare-and-swap. All rounds share a snapshot id, so that a reload shows whether any landed.
//
//   success   done
//   conflict  reload; if our snapshot is there, something on the way sent the request twice and we
//             are done; else remove the staged file and go round again
//   failure   look once, for the same reason; then remove the staged file and stop
//   unknown   reload a few times; finding our snapshot is success, and anything else stays unknown,
//             since the request may yet land. Nothing is removed or sent again

#include <algorithm>

#include "base/error.h"
#include "base/scalar.h"
#include "base/system.h"
#include "base/text.h"
#include "catalog/backend.h"
#include "catalog/next_metadata.h"
#include "iceberg/manifest_list.h"
#include "storage/wait.h"

namespace caulk::catalog {
namespace {

constexpr int64_t kMaxClockSkewMs = 60 * 60 * 1000;
constexpr int kMaxAttempts = 1000;

// Waits after a conflict stay short: beside a writer that never pauses, only trying often wins.
constexpr int64_t kFirstWaitMs = 4;
constexpr int64_t kLongestWaitMs = 200;

int64_t IntProperty(const LoadedTable& table, std::string_view key, int64_t fallback) {
  const int64_t value = ParseInt(table.metadata->Property(key)).value_or(fallback);
  return std::clamp<int64_t>(value, 0, INT32_MAX);
}

/// Guards the table against an update that was not made for this head.
Status CheckFits(const iceberg::TableMetadata& head, const TableUpdate& update) {
  if (!update.snapshot) return {};
  const iceberg::Snapshot& snapshot = *update.snapshot;
  const auto ref = head.refs.find(update.branch);
  if (ref != head.refs.end() && !ref->second.is_branch) {
    return Fail(ErrorKind::kUsage, "{} is a tag, and only a branch takes commits", update.branch);
  }
  const auto unfit = [](std::string_view problem) {
    return Fail(ErrorKind::kCommitFailed, "the new snapshot does not fit the table: {}", problem);
  };
  if (head.FindSnapshot(snapshot.id) != nullptr) return unfit("its id is taken");
  if (update.tag && head.refs.contains(update.tag->name)) return unfit("its tag's name is taken");
  if (head.format_version >= 2 && snapshot.sequence_number <= head.last_sequence_number) {
    return unfit("its sequence number is stale");
  }
  if (head.format_version >= 3 && snapshot.first_row_id < head.next_row_id.value_or(0)) {
    return unfit("its first row id is stale");
  }
  return {};
}

class CommitLoop {
 public:
  CommitLoop(TableHandle& table, const LoadedTable& base, int64_t snapshot_id,
             const std::function<bool()>& cancelled)
      : table_(table), base_(base), head_(base), snapshot_id_(snapshot_id), cancelled_(cancelled) {}

  Result<Committed> Run(const Prepare& prepare) {
    const int64_t deadline_ms =
        storage::SteadyMs() + IntProperty(base_, "commit.retry.total-timeout-ms", 1'800'000);
    // A conflict on a head that stands still is no race, and will not pass by itself.
    int64_t idle_retries = IntProperty(base_, "commit.retry.num-retries", 4);
    while (true) {
      CAULK_TRY(TryOnce(prepare));
      if (attempt_.status.ok()) return Landed(attempt_.metadata_location);
      if (attempt_.status.Is(ErrorKind::kCommitUnknown)) return Settle();
      if (!attempt_.status.Is(ErrorKind::kConflict)) return GiveUp();

      // Waiting comes before the reload, so that the head is fresh when it is built on.
      storage::Sleep(storage::BackoffMs(attempts_ - 1, kFirstWaitMs, kLongestWaitMs), cancelled_);
      Result<LoadedTable> now = Reload();
      if (now.Is(ErrorKind::kUsage)) {  // The table was dropped.
        RemoveStaged();
        return Error{ErrorKind::kConflict, now.error().message};
      }
      if (!now.ok()) return Settle();
      if (HasLanded(*now)) return LandedIn(*now);
      RemoveStaged();
      if (now->metadata->uuid != base_.metadata->uuid && !base_.metadata->uuid.empty()) {
        return Fail(ErrorKind::kConflict, "{} was dropped and made anew", table_.name());
      }
      const bool moved = now->metadata_location != head_.metadata_location;
      if ((!moved && idle_retries-- == 0) || attempts_ == kMaxAttempts ||
          storage::SteadyMs() > deadline_ms) {
        return attempt_.status.error().While("gave up after", Plural(attempts_, "attempt"));
      }
      head_ = *std::move(now);
    }
  }

 private:
  Status TryOnce(const Prepare& prepare) {
    CAULK_TRY(CheckCancelled());
    CAULK_TRY(table_.CheckWritable(head_));
    CAULK_ASSIGN(update_, prepare(head_, attempts_));
    CAULK_ASSERT(update_.snapshot ? update_.snapshot->id == snapshot_id_
                                  : update_.edited != nullptr);
    const iceberg::TableMetadata& onto = update_.Onto(*head_.metadata);
    CAULK_TRY(CheckFits(onto, update_));
    CAULK_TRY(CheckCancelled());
    // Strictly later, so that travel to a time finds one snapshot.
    update_.timestamp_ms = std::max(NowMs(), WrappingAdd(LatestTimeMs(onto), 1));
    if (update_.snapshot) update_.snapshot->timestamp_ms = update_.timestamp_ms;
    ++attempts_;
    attempt_ = table_.TryCommit(head_, update_);
    return {};
  }

  Status CheckCancelled() const {
    if (!cancelled_ || !cancelled_()) return {};
    return Fail(ErrorKind::kInterrupted, "interrupted before the commit");
  }

  /// Where the catalog shows only the newest snapshot, that one's list tells whether ours is behind
  /// it.
  Result<LoadedTable> Reload() {
    CAULK_ASSIGN(LoadedTable now, table_.Load());
    const iceberg::Snapshot* newest = now.metadata->Head(update_.branch);
    if (table_.keeps_history() || !update_.snapshot || newest == nullptr ||
        newest->id == snapshot_id_ || head_.metadata->FindSnapshot(newest->id) != nullptr) {
      return now;
    }
    CAULK_ASSIGN(iceberg::ManifestList list, iceberg::ReadManifestsOf(*table_.storage(), *newest));
    is_built_on_ = ParseInt(list.header["parent-snapshot-id"]) == snapshot_id_ ||
                   std::ranges::any_of(list.manifests, [&](const iceberg::ManifestFile& manifest) {
                     return manifest.added_snapshot_id == snapshot_id_;
                   });
    return now;
  }

  /// The snapshot itself may have been expired already, but not without a trace.
  bool HasLanded(const LoadedTable& now) const {
    if (is_built_on_) return true;
    const iceberg::TableMetadata& metadata = *now.metadata;
    if (attempt_.staged &&
        (now.metadata_location == attempt_.metadata_location ||
         std::ranges::count(metadata.metadata_log, attempt_.metadata_location) > 0)) {
      return true;
    }
    if (!update_.snapshot)
      return metadata.Property(kRepairProperty) == update_.edited->Property(kRepairProperty);
    return std::ranges::any_of(metadata.snapshots, [&](const iceberg::Snapshot& snapshot) {
      return snapshot.id == snapshot_id_ || snapshot.parent_id == snapshot_id_;
    });
  }

  Committed Landed(const std::string& metadata_location) const {
    return {metadata_location, update_.snapshot ? update_.snapshot->manifest_list : "",
            table_.detached(), attempts_};
  }

  Committed LandedIn(const LoadedTable& now) const {
    Committed committed = Landed(attempt_.metadata_location.empty() ? now.metadata_location
                                                                    : attempt_.metadata_location);
    const iceberg::Snapshot* ours = now.metadata->FindSnapshot(snapshot_id_);
    if (ours != nullptr && ours->manifest_list != committed.manifest_list) {  // An earlier attempt.
      committed.manifest_list = ours->manifest_list;
      committed.metadata_location = now.metadata_location;
    }
    return committed;
  }

  void RemoveStaged() const {
    if (attempt_.staged) std::ignore = table_.storage()->Delete(attempt_.metadata_location);
  }

  Result<Committed> GiveUp() {
    const Result<LoadedTable> now = Reload();
    if (now.ok() && HasLanded(*now)) return LandedIn(*now);
    RemoveStaged();
    const Error& error = attempt_.status.error();
    if (error.kind == ErrorKind::kInterrupted || error.kind == ErrorKind::kUnsupported)
      return error;
    return Fail(ErrorKind::kCommitFailed, "the commit failed: {}", error.message);
  }

  Result<Committed> Settle() {
    const int64_t retries = IntProperty(base_, "commit.status-check.num-retries", 3);
    const int64_t first_ms = IntProperty(base_, "commit.status-check.min-wait-ms", 500);
    const int64_t most_ms = IntProperty(base_, "commit.status-check.max-wait-ms", 60'000);
    std::string known;
    for (int retry = 0;; ++retry) {
      const Result<LoadedTable> now = Reload();
      if (now.ok() && HasLanded(*now)) return LandedIn(*now);
      if (now.ok() && attempt_.status.Is(ErrorKind::kConflict)) {
        RemoveStaged();
        return attempt_.status.error();
      }
      known = now.ok() ? "The table does not have it now, but the request may yet land"
                       : "The table could not be reloaded: " + now.error().message;
      if (retry >= retries) break;
      if (!storage::Sleep(storage::BackoffMs(retry, first_ms, most_ms), cancelled_)) break;
    }
    return Fail(ErrorKind::kCommitUnknown,
                "it is not known whether {} was committed to {}: {}. {}. Nothing was "
                "deleted; check the table again to see",
                update_.snapshot ? fmt::format("snapshot {}", snapshot_id_) : "the new metadata",
                table_.name(), attempt_.status.error().message, known);
  }

  TableHandle& table_;
  const LoadedTable& base_;
  LoadedTable head_;
  int64_t snapshot_id_;
  const std::function<bool()>& cancelled_;
  TableUpdate update_;
  Attempt attempt_;
  int attempts_ = 0;
  bool is_built_on_ = false;
};

}  // namespace

Status CheckClock(const LoadedTable& head) {
  const int64_t latest_ms = LatestTimeMs(*head.metadata);
  const int64_t now_ms = NowMs();
  if (latest_ms <= now_ms + kMaxClockSkewMs) return {};
  return Fail(ErrorKind::kConfig,
              "{} is dated {} ahead of this machine's clock. Correct the clock that is wrong "
              "before committing",
              head.metadata_location, Plural((latest_ms - now_ms) / 60'000, "minute"));
}

Result<Committed> CommitUpdate(TableHandle& table, const LoadedTable& base, int64_t snapshot_id,
                               const Prepare& prepare, const std::function<bool()>& cancelled) {
  return CommitLoop(table, base, snapshot_id, cancelled).Run(prepare);
}

}  // namespace caulk::catalog
