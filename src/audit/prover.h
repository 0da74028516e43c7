#pragma once

// An audit's memo for one table. A proof stands in for a read while the entry is the same, the
// file's stamp is the same, and the proof is not due to be refreshed.

#include <atomic>
#include <unordered_set>

#include "audit/proofs.h"
#include "audit/stamps.h"
#include "caulk/report.h"

namespace caulk::audit {

/// The failure of a manifest that the budget left unread.
inline constexpr std::string_view kOutOfBudget = "the audit's budget ran out";

struct Schedule {
  int64_t now_ms = 0;
  int64_t refresh_ms = 0;
  bool refreshes = true;   ///< If not, what is due is only counted.
  bool estimates = false;  ///< No file is read, and what would be is counted.
};

/// What a run has left to do.
struct Backlog {
  bool has_unread = false;    ///< Files or manifests with no proof.
  bool has_due = false;       ///< Proofs that a refresh would take.
  bool has_overdue = false;   ///< Those past `refresh_ms`.
  bool has_advanced = false;  ///< The next run has less to do.
  int64_t files = 0;          ///< Of an estimate, as is `bytes`.
  int64_t bytes = 0;
};

class Prover final : public scan::Memo {
 public:
  /// All but the schedule must outlive it.
  Prover(Storage& storage, std::span<const PrefixMapping> map_prefix, const findings::Scope& scope,
         const Schedule& schedule, Account& account)
      : storage_(storage),
        map_prefix_(map_prefix),
        scope_(scope),
        schedule_(schedule),
        account_(account) {}

  /// Takes the proofs of earlier runs. After an error it has none.
  Status Load(Cache cache);

  /// Lists the table's folders, unless that would spare nothing. After an error, each file is asked
  /// for by itself.
  Status Survey(const iceberg::TableMetadata& table, const iceberg::Snapshot& head);

  Result<std::unique_ptr<scan::SliceMemo>> Begin(const Subject& slice) override;

  // These are for when the check has ended.

  /// What to keep, or nothing if that is as it was loaded. Proofs that the run did not come to are
  /// dropped only if it `is_whole`.
  std::optional<Cache> Save(std::string context, bool is_whole) const;
  Backlog backlog() const { return backlog_; }
  void Cover(Coverage& coverage) const;
  /// The hashes of the live paths, sorted, without those that only a stand-in names.
  std::vector<uint64_t> TakePaths();

 private:
  class Reading;
  class Replay;
  using Slice = std::shared_ptr<const ProvenSlice>;

  struct Place {
    uint64_t key;
    uint32_t slice;
    uint32_t index;
  };

  bool IsRemote(std::string_view path) const;
  const Place* Find(uint64_t key);
  bool IsDue(int64_t proven_ms, uint64_t slice_key) const;
  /// The time of its oldest proof, or nothing if one of its files has changed.
  std::optional<int64_t> OldestIfUnchanged(const ProvenSlice& slice) const;
  void Postpone(int64_t proven_ms);
  void Keep(Slice slice, std::string_view facts);

  Storage& storage_;
  const std::span<const PrefixMapping> map_prefix_;
  const findings::Scope& scope_;
  const Schedule schedule_;
  Account& account_;
  Stamps stamps_;

  std::vector<Slice> old_;
  std::unordered_map<uint64_t, size_t> old_by_key_;
  std::optional<int64_t> refreshing_since_ms_;
  std::once_flag indexed_;
  std::vector<Place> index_;  // By key.

  std::mutex mutex_;
  std::map<uint64_t, Slice> kept_;
  std::unordered_set<uint64_t> refuted_;  // Keys of files that were read, and gave no proof.
  std::vector<uint64_t> paths_;
  Backlog backlog_;
};

}  // namespace caulk::audit
