#include "commands/audit/books.h"

#include <atomic>

#include "base/parallel.h"
#include "base/system.h"
#include "commands/fill_report.h"

namespace caulk::commands {
namespace {

using audit::Standing;

constexpr int kThreads = 8;

std::string SeriesOf(const AuditOptions& options) {
  const bool has_since = options.since || options.since_ms || !options.since_branch.empty();
  return audit::NameFor(
      {archive::Encode(std::tuple(options.patterns, options.branch, options.depth, has_since))});
}

}  // namespace

Books::Books(const audit::State& state, const AuditOptions& options, AuditReport& audit)
    : state_(state), options_(options), audit_(audit), series_(SeriesOf(options)) {
  history_ = ReadHistory(/*warns=*/true);
  for (const audit::Run& run : history_.runs) {
    if (run.series == series_) audit_.earlier.push_back(run.totals);
  }
  for (const auto& [key, standing] : history_.tables)
    names_by_cache_[standing.cache_id] = key.first;
}

void Books::Order(std::vector<catalog::Target>& targets, bool has_budget) const {
  std::ranges::stable_sort(targets, {}, [&](const catalog::Target& target) {
    const Standing standing = StandingOf(target.name);
    return has_budget ? standing.turn_ms : -standing.coverage.files;
  });
}

void Books::Reconcile(std::span<Examined> tables, bool saw_catalog) {
  acceptances_ = audit::Acceptances::Read(state_, audit_.totals.started_ms, audit_.warnings);
  if (const auto names = state_.Names(audit::kLedgerFolder); names.ok())
    ledgers_.emplace(names->begin(), names->end());
  std::map<std::string, bool> is_whole;
  for (const Examined& table : tables)
    is_whole[table.report.table] = table.is_whole && !table.lacks_entries;
  const auto is_gone = [&](const std::string& name) {
    return saw_catalog && !is_whole.contains(name) && catalog::Selects(options_, name);
  };
  const auto has_seen = [&](const std::string& name) {
    return is_gone(name) || (is_whole.contains(name) && is_whole.at(name));
  };
  for (const auto& [key, standing] : history_.tables) {
    if (key.second == options_.branch && is_gone(key.first)) gone_.push_back(key.first);
  }

  const bool has_advanced =
      std::ranges::any_of(tables, [](const Examined& table) { return table.backlog.has_advanced; });
  std::atomic_flag warned;
  std::ignore = ParallelFor(tables.size(), kThreads, [&](size_t i, int) {
    Examined& table = tables[i];
    const bool is_cut = table.report.coverage.is_cut;
    Standing standing = StandingOf(table.report.table);
    if (!table.cache_id.empty() && table.cache_id != standing.cache_id)
      standing = {table.cache_id, standing.turn_ms};
    Coverage coverage = table.cache_id.empty() ? standing.coverage : table.report.coverage;
    coverage.is_cut = is_cut;
    coverage.last_whole_ms =
        table.is_whole ? audit_.totals.started_ms : standing.coverage.last_whole_ms;
    // One that had the whole budget and got nowhere must not hold up the others for ever.
    const bool is_stuck = i == 0 && is_cut && !table.backlog.has_advanced;
    if (is_stuck || (table.backlog.has_overdue && !has_advanced && !warned.test_and_set()))
      Warn(fmt::format("the budget was too small to get further with {}", table.report.table));
    if (!is_cut || is_stuck) standing.turn_ms = audit_.totals.started_ms;
    standing.coverage = coverage;
    FillCoverage(coverage, table.backlog.has_overdue, table.report);

    const Status status =
        table.report.error
            ? Status()
            : Reconcile(table, {options_.depth, table.is_whole, is_cut, table.paths, has_seen});
    if (!status.ok()) FillFailure(status.error(), table.report);
    const std::scoped_lock lock(mutex_);
    standings_[table.report.table] = std::move(standing);
    return Status::Ok();
  });
}

void Books::Close() {
  // Another audit may have ended meanwhile.
  audit::History now = ReadHistory(/*warns=*/false);
  now.runs.push_back({series_, audit_.totals});
  if (now.runs.size() > audit::History::kMaxRuns) now.runs.erase(now.runs.begin());
  std::set<std::string> unused;
  for (const auto& [name, standing] : standings_)
    unused.insert(std::exchange(now.tables[{name, options_.branch}], standing).cache_id);
  for (const std::string& name : gone_) {
    const std::string& cache_id = now.tables[{name, options_.branch}].cache_id;
    unused.insert(cache_id);
    const bool is_renamed = std::ranges::any_of(
        standings_, [&](const auto& each) { return each.second.cache_id == cache_id; });
    if (!is_renamed && ledgers_ && ledgers_->contains(audit::LedgerName(name, options_.branch)))
      Warn(fmt::format("{} had findings, and is no longer in the catalog", name));
    now.tables.erase({name, options_.branch});
    std::ignore = state_.storage().Delete(state_.PathOf(audit::LedgerName(name, options_.branch)));
  }
  for (const auto& [key, standing] : now.tables) unused.erase(standing.cache_id);
  unused.erase("");
  for (const std::string& cache_id : unused) {
    for (const Depth depth : {Depth::kMetadata, Depth::kSizes, Depth::kFooters, Depth::kData})
      std::ignore =
          state_.storage().Delete(state_.PathOf(CacheName(cache_id, depth)));  // Only space.
  }
  Saved(state_.Write(audit::History::kName, now), "the history");
}

audit::History Books::ReadHistory(bool warns) {
  auto history = state_.Read<audit::History>(audit::History::kName);
  if (!history.ok() && warns) Warn("the trend starts afresh: " + history.error().message);
  return history.ok() && *history ? **std::move(history) : audit::History();
}

Standing Books::StandingOf(const std::string& table) const {
  const auto found = history_.tables.find({table, options_.branch});
  return found == history_.tables.end() ? Standing() : found->second;
}

/// `is_in_place` says that the table's own file holds just this, or that there is no need for one.
audit::Ledger Books::ReadLedger(const Examined& table, bool& is_in_place) {
  std::string name = table.report.table;
  is_in_place = true;
  if (const auto earlier = names_by_cache_.find(table.cache_id);
      !table.cache_id.empty() && earlier != names_by_cache_.end() &&
      std::ranges::count(gone_, earlier->second) > 0) {
    name = earlier->second;  // It was renamed.
    is_in_place = false;
  }
  const std::string file = audit::LedgerName(name, options_.branch);
  if (ledgers_ && !ledgers_->contains(file)) return {table.uuid};
  auto ledger = audit::ReadLedger(state_, file);
  if (!ledger.ok())
    Warn(fmt::format("all findings of {} count as new: {}", name, ledger.error().message));
  // A table whose metadata is lost, or was, has no UUID to tell it by.
  if (ledger.ok() && *ledger &&
      (table.uuid.empty() || (*ledger)->uuid.empty() || (*ledger)->uuid == table.uuid)) {
    return **std::move(ledger);
  }
  is_in_place = ledger.ok() && !*ledger;
  return {table.uuid};
}

Status Books::Reconcile(Examined& table, audit::Sight sight) {
  const std::string& name = table.report.table;
  bool is_in_place = false;
  audit::Ledger ledger = ReadLedger(table, is_in_place);
  const int64_t started_ms = audit_.totals.started_ms;
  // An audit that began later has ended first, and knows better.
  const bool is_overtaken = ledger.started_ms > started_ms && ledger.started_ms <= NowMs();
  sight.is_whole &= !is_overtaken;
  CAULK_ASSIGN(audit::Reconciled result,
               audit::Reconcile(ledger.entries, std::exchange(table.findings, {}), sight,
                                acceptances_.Of(name, ledger.uuid, options_.branch)));
  if (!result.ended.empty()) {
    Saved(audit::Record(state_, {name, ledger.uuid, options_.branch, result.ended, true}).status(),
          "the end of an acceptance");
  }
  if (!table.uuid.empty()) ledger.uuid = table.uuid;
  if (result.kept) ledger.entries = *std::move(result.kept);
  ledger.started_ms = started_ms;
  if ((result.kept || !is_in_place) && !is_overtaken) {
    const std::string file = audit::LedgerName(name, options_.branch);
    Saved(ledger.entries.count > 0 ? state_.Write(file, ledger)
                                   : state_.storage().Delete(state_.PathOf(file)),
          "the ledger of " + name);
  }
  const int64_t resolved = result.resolved.count;
  return FillAudited(audit::ListOf(std::move(result.reported)),
                     audit::ListOf(std::move(result.resolved)), resolved, options_.fail_on,
                     table.report);
}

void Books::Warn(std::string warning) {
  const std::scoped_lock lock(mutex_);
  audit_.warnings.push_back(std::move(warning));
}

void Books::Saved(const Status& status, std::string_view what) {
  if (status.ok()) return;
  const std::scoped_lock lock(mutex_);
  audit_.failures.push_back(
      Fail(ErrorKind::kUnavailable, "{} was not saved: {}", what, status.error().message));
}

}  // namespace caulk::commands
