#include "commands/audit/spread.h"

#include "base/parallel.h"
#include "base/system.h"
#include "caulk/caulk.h"
#include "commands/fill_report.h"
#include "storage/path.h"

namespace caulk {

// These pass only between processes of one release.
auto Members(Counts& v) {
  return std::tie(v.entries_checked, v.entries_unchecked, v.entries_skipped, v.entries_incorrect,
                  v.manifests_checked, v.total_rows, v.total_bytes, v.files_opened);
}
auto Members(Report& v) {
  return std::tie(v.command, v.table, v.catalog, v.branch, v.format_version, v.snapshot_id, v.depth,
                  v.counts, v.not_checked, v.warnings, v.metadata_location, v.traffic,
                  v.elapsed_seconds, v.error, v.rests_on, v.coverage, v.coverage.is_cut);
}
auto Members(AuditOptions& v) {
  return std::tie(v.catalog, v.uri, v.warehouse, v.properties, v.branch, v.map_prefix, v.max_rate,
                  v.threads, v.depth, v.column_metrics, v.files, v.partition, v.sample_percent,
                  v.since, v.restore_from, v.since_ms, v.since_branch, v.state, v.refresh_ms,
                  v.estimate);
}
namespace audit {
auto Members(Limits& v) { return std::tie(v.requests, v.bytes, v.deadline_ms); }
auto Members(Backlog& v) {
  return std::tie(v.has_unread, v.has_due, v.has_overdue, v.has_advanced, v.files, v.bytes);
}
}  // namespace audit
namespace catalog {
auto Members(Identifier& v) { return std::tie(v.name_space, v.table); }
auto Members(Target& v) { return std::tie(v.name, v.id); }
}  // namespace catalog

namespace commands {

auto Members(Examined& v) {
  return std::tie(v.report, v.findings, v.uuid, v.location, v.cache_id, v.paths, v.backlog, v.spent,
                  v.was_reached, v.is_whole, v.lacks_entries, v.warnings, v.failures);
}

namespace {

using catalog::Target;

constexpr std::string_view kJobStart = "caulk audit job\n";
constexpr int64_t kGraceMs = 2000;   // For the reads that are under way when the time is up.
constexpr int kLeastSideBySide = 8;  // Most of a small table's time is waiting.
constexpr int64_t kMaxTasks = 256;

using Job = std::tuple<std::string, AuditOptions, int64_t>;
using Task = std::tuple<std::vector<Target>, audit::Limits>;

/// Into how many parts a budget can be split, so that each is enough to get somewhere.
int64_t SharesOf(const audit::Limits& limits) {
  constexpr int64_t kRequestsToAShare = 2000;
  constexpr int64_t kBytesToAShare = int64_t{256} << 20;
  return std::max<int64_t>(std::min(limits.requests.value_or(INT64_MAX) / kRequestsToAShare,
                                    limits.bytes.value_or(INT64_MAX) / kBytesToAShare),
                           1);
}

int SideBySide(const AuditOptions& options, const audit::Limits& limits) {
  if (options.max_rate > 0) return 1;  // Each table's store keeps to the rate by itself.
  const int wanted = options.threads > 0             ? options.threads
                     : options.depth == Depth::kData ? AvailableCores()
                                                     : std::max(AvailableCores(), kLeastSideBySide);
  return static_cast<int>(std::min<int64_t>(wanted, SharesOf(limits)));
}

/// What a look that did not finish has found is as true as any.
Status AddFindings(const Examined& partial, Examined& whole) {
  std::unordered_set<uint64_t> keys;
  CAULK_TRY(whole.findings.ForEach([&](const audit::Entry& entry) { keys.insert(entry.key); }));
  return partial.findings.ForEach([&](const audit::Entry& entry) {
    if (!keys.contains(entry.key)) whole.findings.Add(entry);
  });
}

/// Under a budget, what is new in any table comes first, and then the oldest proofs.
Status Refresh(std::span<const Target> targets, const Workshop& shop, int threads,
               std::vector<Examined>& results) {
  std::vector<size_t> due;
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].backlog.has_due && !results[i].report.error) due.push_back(i);
  }
  std::ranges::stable_sort(due, {},
                           [&](size_t i) { return results[i].report.coverage.oldest_proof_ms; });
  return ParallelFor(due.size(), threads, [&](size_t n, int) -> Status {
    Examined& first = results[due[n]];
    Examined again = Examine(targets[due[n]], shop);
    if (again.was_reached && !again.report.coverage.is_cut && !again.report.error) {
      std::swap(first, again);
    } else {
      CAULK_TRY(AddFindings(again, first));
    }
    first.backlog.has_advanced |= again.backlog.has_advanced;
    audit::Add(first.spent, again.spent);
    FillOtherPass(again.report, first.report);
    first.warnings.insert(first.warnings.end(), again.warnings.begin(), again.warnings.end());
    first.failures.insert(first.failures.end(), again.failures.begin(), again.failures.end());
    return Status::Ok();
  });
}

Result<std::vector<Examined>> ExamineHere(std::span<const Target> targets,
                                          const AuditOptions& options, catalog::Catalog* catalog,
                                          const audit::State& state, const audit::Limits& limits,
                                          int64_t now_ms, Progress& progress) {
  audit::Budget budget(limits);
  Workshop shop{options,
                catalog,
                state,
                budget,
                {now_ms, options.refresh_ms, !limits.any(), options.estimate}};
  const int threads = SideBySide(options, limits);
  std::vector<Examined> results(targets.size());
  CAULK_TRY(ParallelFor(targets.size(), threads, [&](size_t i, int) {
    results[i] = Examine(targets[i], shop);
    std::ignore = progress.Advance(1);  // After an interrupt, the others are not reached.
    return Status::Ok();
  }));
  if (!std::exchange(shop.schedule.refreshes, true))
    CAULK_TRY(Refresh(targets, shop, threads, results));
  return results;
}

Result<std::vector<Examined>> ExamineElsewhere(std::span<const Target> targets,
                                               AuditOptions options,
                                               const catalog::Catalog* catalog,
                                               audit::Limits limits, int64_t now_ms) {
  if (catalog != nullptr) {  // Executors have no .pyiceberg.yaml.
    options.catalog = catalog->config().name;
    options.properties = catalog->config().properties;
    options.uri = options.warehouse = "";
  }
  options.state = catalog::AbsolutePath(options.state);
  const int64_t count = std::min({std::ssize(targets), kMaxTasks, SharesOf(limits)});
  if (limits.requests) *limits.requests /= count;
  if (limits.bytes) *limits.bytes /= count;
  std::vector<Task> shares(count, Task(std::vector<Target>(), limits));
  for (size_t i = 0; i < targets.size(); ++i) std::get<0>(shares[i % count]).push_back(targets[i]);
  std::vector<std::string> tasks;
  tasks.reserve(shares.size());
  for (const Task& share : shares) tasks.push_back(archive::Encode(share));
  const std::string job = archive::Encode(Job(Version(), options, now_ms));
  CAULK_ASSIGN(const std::vector<std::string> replies,
               options.engine->Run(std::string(kJobStart) + job, tasks));
  std::vector<Examined> results(targets.size());
  for (size_t task = 0; task < tasks.size(); ++task) {
    CAULK_ASSIGN(auto reply, archive::Decode<std::tuple<std::vector<Examined>>>(
                                 task < replies.size() ? replies[task] : ""));
    std::vector<Examined>& share = std::get<0>(reply);
    if (share.size() != std::get<0>(shares[task]).size())
      return Fail(ErrorKind::kUsage, "the engine gave no result for some tables");
    for (size_t n = 0; n < share.size(); ++n) results[task + n * count] = std::move(share[n]);
  }
  return results;
}

}  // namespace

bool Stopper::Cancelled() {
  return (user_ != nullptr && user_->Cancelled()) ||
         (deadline_ms_ && NowMs() - kGraceMs >= *deadline_ms_);
}

Result<std::vector<Examined>> ExamineAll(std::span<const Target> targets,
                                         const AuditOptions& options, catalog::Catalog* catalog,
                                         const audit::State& state, const audit::Limits& limits,
                                         int64_t now_ms, Progress& progress) {
  progress.Begin("auditing tables", std::ssize(targets));
  return options.engine != nullptr
             ? ExamineElsewhere(targets, options, catalog, limits, now_ms)
             : ExamineHere(targets, options, catalog, state, limits, now_ms, progress);
}

bool IsAuditJob(std::string_view job) { return job.starts_with(kJobStart); }

Result<std::vector<std::string>> RunAuditTasks(std::string_view job,
                                               std::span<const std::string> tasks) {
  job.remove_prefix(kJobStart.size());
  CAULK_ASSIGN(const auto version, archive::Decode<std::tuple<std::string>>(job));
  if (std::get<0>(version) != Version()) {
    return Fail(ErrorKind::kConfig, "the driver has caulk {}, but this executor has {}",
                std::get<0>(version), Version());
  }
  CAULK_ASSIGN(Job decoded, archive::Decode<Job>(job));
  AuditOptions& options = std::get<1>(decoded);
  if (options.threads == 0) options.threads = 1;  // The engine has a task for each core.
  CAULK_ASSIGN(const audit::State state, OpenState(options.state, options));
  Stopper stopper(nullptr);
  options.monitor = &stopper;
  std::shared_ptr<catalog::Catalog> catalog;
  std::vector<std::string> replies;
  for (const std::string& bytes : tasks) {
    CAULK_ASSIGN(const Task task, archive::Decode<Task>(bytes));
    const auto& [targets, limits] = task;
    if (!catalog &&
        std::ranges::any_of(targets, [](const Target& t) { return t.id.has_value(); })) {
      CAULK_ASSIGN(catalog, catalog::OpenCatalog(options));
    }
    stopper.SetDeadline(limits.deadline_ms);
    Progress quiet(nullptr);
    CAULK_ASSIGN(std::vector<Examined> results, ExamineHere(targets, options, catalog.get(), state,
                                                            limits, std::get<2>(decoded), quiet));
    replies.push_back(archive::Encode(std::tie(results)));
  }
  return replies;
}

Result<audit::State> OpenState(const std::string& folder, const TableOptions& options) {
  if (storage::RemoteScheme(folder).empty()) return audit::State::Open(folder, {});
  CAULK_ASSIGN(const catalog::CatalogConfig config, catalog::ReadConfig(options));
  // With no way to cancel, since an interrupted run still saves what it has proven.
  return audit::State::Open(folder, {config.ForStorage().properties});
}

}  // namespace commands
}  // namespace caulk
