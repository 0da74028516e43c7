#pragma once

// What the last audit of a table found, beside which a finding is new, known or resolved.

#include <set>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "audit/pack.h"
#include "audit/state.h"
#include "caulk/report.h"
#include "findings/stored_form.h"

namespace caulk::audit {

struct Entry {
  uint64_t key = 0;     ///< The same for as long as the fault is, whatever is committed.
  uint32_t depths = 0;  ///< A bit for each that has shown it. Another may see the fault otherwise.
  Finding finding;
};

struct Ledger {
  std::string uuid;  ///< Empty if the table has none, or has never loaded.
  Pack<Entry> entries;
  int64_t started_ms = 0;  ///< Of the run that wrote it.
};

// As in findings/stored_form.h, add at the end.
inline auto Members(Entry& v) {
  return std::tie(v.key, v.depths, v.finding, v.finding.partition, v.finding.status);
}
inline auto Members(Ledger& v) { return std::tie(v.uuid, v.entries, v.started_ms); }

inline constexpr std::string_view kLedgerFolder = "findings";
std::string LedgerName(std::string_view table, std::string_view branch);

/// As State::Read, but fails too unless every entry can be read and shown.
Result<std::optional<Ledger>> ReadLedger(const State& state, std::string_view name);

/// Gives the findings of one check their keys.
class Keys {
 public:
  /// `passing` are paths that the next commit replaces: the metadata file and the manifest list.
  explicit Keys(std::vector<std::string> passing = {}) : passing_(std::move(passing)) {}
  uint64_t Next(const Finding& finding);

 private:
  std::vector<std::string> passing_;
  std::unordered_map<uint64_t, uint64_t> repeats_;
};

/// How far a run's silence about a finding shows that it is gone.
struct Sight {
  Depth depth{};
  bool is_whole = false;  ///< No filter or budget left anything out.
  bool is_cut = false;    ///< What it cannot speak for is then reported as it was last seen.
  std::span<const uint64_t> paths;  ///< The hashes of those that it saw live, sorted.
  /// Whether every entry of a table was seen, or the table is gone.
  std::function<bool(const std::string& table)> has_seen;
};

struct Reconciled {
  Pack<Entry> reported;  ///< With their statuses.
  Pack<Entry> resolved;
  std::optional<Pack<Entry>> kept;  ///< For the next run, if not what this one had.
  std::vector<uint64_t> ended;      ///< Keys that were accepted, and are resolved.
};

Result<Reconciled> Reconcile(const Pack<Entry>& before, const Pack<Entry>& found,
                             const Sight& sight, const std::unordered_set<uint64_t>& accepted);

std::shared_ptr<const FindingList> ListOf(Pack<Entry> entries);

}  // namespace caulk::audit
