// Selects the tables, has each examined, sets them beside each other, and keeps the books.

#include "caulk/audit.h"

#include "base/parallel.h"
#include "base/system.h"
#include "commands/audit/books.h"
#include "commands/audit/sharing.h"
#include "commands/audit/spread.h"
#include "commands/fill_report.h"
#include "storage/path.h"

namespace caulk {
namespace commands {
namespace {

double SecondsSince(int64_t start_ms) { return static_cast<double>(NowMs() - start_ms) / 1000; }

void Count(const Report& report, AuditTotals& totals) {
  ++(report.error || !report.verdict        ? totals.failed
     : *report.verdict == Verdict::kSound   ? totals.sound
     : *report.verdict == Verdict::kDamaged ? totals.damaged
                                            : totals.incomplete);
  for (const FindingGroup& group : report.groups) {
    const int64_t open = group.count - group.accepted;
    totals.errors += group.severity == Severity::kError ? open : 0;
    totals.warnings += group.severity == Severity::kWarning ? open : 0;
    totals.fresh += group.fresh;
    totals.known += open - group.fresh;
    totals.accepted += group.accepted;
  }
  totals.resolved += report.resolved_count;
  totals.files = WrappingAdd(totals.files, report.coverage.files);
  totals.files_proven += report.coverage.files_proven;
  totals.files_opened += report.counts.files_opened;
}

/// The run itself has read all but the data files.
AuditEstimate Estimate(std::span<const Examined> tables, const AuditOptions& options,
                       const AuditReport& audit) {
  constexpr int64_t kFilesThatShowAPace = 1000;
  AuditEstimate estimate{.traffic = audit.totals.spent, .basis = "a typical pace"};
  double reading = 0;
  for (const Examined& table : tables) {
    const audit::Backlog& backlog = table.backlog;
    estimate.files += backlog.files;
    audit::Add(estimate.traffic, {backlog.files, backlog.bytes});
    const bool is_local = storage::RemoteScheme(table.location).empty();
    const double cores = AvailableCores();
    const double files_a_second = is_local ? 50'000 * cores : 2'000;
    const double bytes_a_second = options.depth == Depth::kData ? 50e6 * cores
                                  : is_local                    ? 1e9 * cores
                                                                : 100e6;
    reading += std::max(static_cast<double>(backlog.files) / files_a_second,
                        static_cast<double>(backlog.bytes) / bytes_a_second);
  }
  const auto busiest = std::ranges::max_element(audit.earlier, {}, &AuditTotals::files_opened);
  if (busiest != audit.earlier.end() && busiest->files_opened >= kFilesThatShowAPace) {
    estimate.basis = "the pace of an earlier run";
    reading = busiest->elapsed_seconds * static_cast<double>(estimate.files) /
              static_cast<double>(busiest->files_opened);
  }
  if (options.max_rate > 0 && static_cast<double>(estimate.files) / options.max_rate > reading) {
    estimate.basis = "--max-rate";
    reading = static_cast<double>(estimate.files) / options.max_rate;
  }
  estimate.seconds = SecondsSince(audit.totals.started_ms) + reading;
  return estimate;
}

Status RunAudit(AuditOptions options, AuditReport& audit) {
  if (options.since) {
    return Fail(
        ErrorKind::kUsage,
        "--since: a snapshot id belongs to one table; give a time such as 24h, or a branch");
  }
  const int64_t now_ms = audit.totals.started_ms;
  audit::Limits limits;
  if (!options.estimate) limits = {options.max_requests, options.max_bytes};
  if (!options.estimate && options.max_time_ms) limits.deadline_ms = now_ms + *options.max_time_ms;
  Progress progress(options.monitor);
  Stopper stopper(options.monitor);
  options.monitor = &stopper;

  CAULK_ASSIGN(const audit::State state, OpenState(options.state, options));
  CAULK_ASSIGN(catalog::Selection selection, catalog::Select(options, options));
  if (!options.estimate) CAULK_TRY(state.Claim());
  catalog::Catalog* catalog = selection.catalog.get();
  if (catalog != nullptr) audit.catalog = catalog->config().name;
  audit.failures = selection.failures;
  Books books(state, options, audit);
  books.Order(selection.targets, limits.any());
  stopper.SetDeadline(limits.deadline_ms);
  CAULK_ASSIGN(std::vector<Examined> tables,
               ExamineAll(selection.targets, options, catalog, state, limits, now_ms, progress));
  const bool was_interrupted = progress.Cancelled();
  stopper.SetDeadline(std::nullopt);
  if (!options.estimate && !was_interrupted)
    AddSharing(selection.targets, tables, catalog, options);
  for (const Examined& table : tables) {
    audit.warnings.insert(audit.warnings.end(), table.warnings.begin(), table.warnings.end());
    audit.failures.insert(audit.failures.end(), table.failures.begin(), table.failures.end());
    audit::Add(audit.totals.spent, table.spent);
    audit::Add(audit.traffic, table.report.traffic);
    if (options.estimate && table.report.error)
      audit.failures.push_back(table.report.error->While("estimating", table.report.table));
  }
  if (was_interrupted)
    return Fail(ErrorKind::kInterrupted, "interrupted; the next audit goes on from here");
  if (options.estimate) {
    audit.estimate = Estimate(tables, options, audit);
    return {};
  }

  books.Reconcile(tables, /*saw_catalog=*/selection.failures.empty());
  for (Examined& table : tables) {
    audit.budget_ran_out |= table.report.coverage.is_cut || table.backlog.has_overdue;
    Count(table.report, audit.totals);
    audit.tables.push_back(std::move(table.report));
  }
  std::ranges::sort(audit.tables, {}, &Report::table);
  audit.totals.elapsed_seconds = SecondsSince(now_ms);
  books.Close();
  audit::Add(audit.traffic, state.storage().traffic());
  return {};
}

}  // namespace
}  // namespace commands

AuditReport Audit(const AuditOptions& options) {
  AuditReport audit{.totals = {.started_ms = NowMs()}};
  Status status;
  try {
    status = commands::RunAudit(options, audit);
  } catch (const std::bad_alloc&) {
    status = Fail(ErrorKind::kLimit, "out of memory");
  }
  if (!status.ok()) audit.error = status.error();
  audit.totals.elapsed_seconds = commands::SecondsSince(audit.totals.started_ms);
  return audit;
}

}  // namespace caulk
