// Dashboards and alerts depend on these: add metrics, and never rename or remove one.

#include <fmt/core.h>

#include "base/escape.h"
#include "base/text.h"
#include "report/audit.h"
#include "report/audit_phrases.h"

namespace caulk::report {
namespace {

std::string Label(std::string_view name, std::string_view value) {
  std::string text = IsUtf8(value) ? std::string(value) : ForTerminal(value);
  text = ReplaceAll(ReplaceAll(ReplaceAll(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n");
  return fmt::format(",{}=\"{}\"", name, text);
}

std::string TableLabel(const Report& table) { return Label("table", WithoutSecrets(table.table)); }

std::optional<double> Seconds(std::optional<int64_t> time_ms) {
  return time_ms ? std::optional(static_cast<double>(*time_ms) / 1000) : std::nullopt;
}

class Gauges {
 public:
  explicit Gauges(const AuditReport& audit)
      : audit_(audit), catalog_(Label("catalog", audit.catalog).substr(1)) {}

  void Begin(std::string_view name, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP caulk_{0} {1}\n# TYPE caulk_{0} gauge\n", name, help);
  }

  template <typename Number>
  void Add(const std::string& labels, Number value) {
    text_ += fmt::format("caulk_{}{{{}{}}} {}\n", name_, catalog_, labels, value);
  }

  template <typename Number>
  void Add(const std::string& labels, std::optional<Number> value) {
    if (value) Add(labels, *value);
  }

  template <typename Number>
  void OfRun(std::string_view name, std::string_view help, Number value) {
    Begin(name, help);
    Add("", value);
  }

  template <typename Measure>
  void OfTables(std::string_view name, std::string_view help, const Measure& measure) {
    Begin(name, help);
    for (const Report& table : audit_.tables) Add(TableLabel(table), measure(table));
  }

  const std::string& text() const { return text_; }

 private:
  const AuditReport& audit_;
  const std::string catalog_;
  std::string_view name_;
  std::string text_;
};

void AddFindings(const Report& table, Gauges& gauges) {
  for (const Severity severity : {Severity::kError, Severity::kWarning}) {
    FindingGroup sum;
    for (const FindingGroup& group : table.groups) {
      if (group.severity != severity) continue;
      sum.count += group.count;
      sum.fresh += group.fresh;
      sum.accepted += group.accepted;
    }
    const std::string labels = TableLabel(table) + Label("severity", ToString(severity));
    gauges.Add(labels + Label("status", "new"), sum.fresh);
    gauges.Add(labels + Label("status", "known"), sum.count - sum.fresh - sum.accepted);
    gauges.Add(labels + Label("status", "accepted"), sum.accepted);
  }
}

}  // namespace

std::string AuditMetrics(const AuditReport& audit) {
  const AuditTotals& totals = audit.totals;
  Gauges gauges(audit);
  gauges.OfRun("audit_exit_status", "The exit status of the run.", ExitStatus(audit));
  gauges.OfRun("audit_start_time_seconds", "When the run began.", Seconds(totals.started_ms));
  gauges.OfRun("audit_duration_seconds", "How long it took.", totals.elapsed_seconds);
  gauges.OfRun("audit_files_opened", "Data and delete files that it read.", totals.files_opened);
  gauges.OfRun("audit_requests", "Its requests to remote stores.", audit.traffic.requests);
  gauges.OfRun("audit_read_bytes", "What those read.", audit.traffic.bytes_read);
  gauges.OfRun("audit_budget_ran_out", "1 if its budget ended it.", audit.budget_ran_out ? 1 : 0);
  gauges.Begin("audit_tables", "Tables by their verdict.");
  gauges.Add(Label("verdict", "sound"), totals.sound);
  gauges.Add(Label("verdict", "damaged"), totals.damaged);
  gauges.Add(Label("verdict", "incomplete"), totals.incomplete);
  gauges.Add(Label("verdict", "failed"), totals.failed);
  gauges.Begin("writer_findings", "Errors and warnings by the engine that brought them.");
  for (const WriterSummary& writer : WritersOf(audit))
    gauges.Add(Label("engine", writer.engine) + Label("version", writer.version), writer.findings);

  gauges.OfTables("table_exit_status", "The exit status for this table alone.",
                  [](const Report& table) { return ExitStatus(table); });
  gauges.Begin("table_findings", "Findings by severity and status. A failed table has no sample.");
  for (const Report& table : audit.tables) {
    if (!table.error) AddFindings(table, gauges);
  }
  gauges.OfTables("table_files", "Live data and delete files.",
                  [](const Report& table) { return table.coverage.files; });
  gauges.OfTables("table_files_proven", "Those that were read, and have not changed since.",
                  [](const Report& table) { return table.coverage.files_proven; });
  gauges.OfTables("table_oldest_proof_time_seconds", "When the earliest of those was read.",
                  [](const Report& table) { return Seconds(table.coverage.oldest_proof_ms); });
  gauges.OfTables("table_last_whole_time_seconds", "When an audit last covered the whole table.",
                  [](const Report& table) { return Seconds(table.coverage.last_whole_ms); });
  return gauges.text();
}

}  // namespace caulk::report
