// As in json.cc: add fields, and never rename or remove one.

#include "base/error.h"
#include "report/audit.h"
#include "report/audit_phrases.h"
#include "report/blame.h"
#include "report/json_parts.h"

namespace caulk::report {
namespace {

JsonWriter Begin(std::string_view command, std::string_view table) {
  JsonWriter json;
  json.Open('{');
  json.Field("version", 1);
  json.Field("command", command);
  json.Field("table", OrNull(WithoutSecrets(table)));
  return json;
}

std::string End(JsonWriter& json) {
  json.Close('}');
  return json.text() + '\n';
}

void WriteTotals(const AuditReport& audit, JsonWriter& json) {
  const AuditTotals& totals = audit.totals;
  json.Open('{', "counts");
  for (const auto& [key, count] : std::initializer_list<std::pair<std::string_view, int64_t>>{
           {"tables", std::ssize(audit.tables)},
           {"sound", totals.sound},
           {"damaged", totals.damaged},
           {"incomplete", totals.incomplete},
           {"failed", totals.failed},
           {"errors", totals.errors},
           {"warnings", totals.warnings},
           {"new", totals.fresh},
           {"known", totals.known},
           {"accepted", totals.accepted},
           {"resolved", totals.resolved},
           {"files", totals.files},
           {"files_proven", totals.files_proven},
           {"files_opened", totals.files_opened}}) {
    json.Field(key, count);
  }
  json.Close('}');
}

}  // namespace

std::string AuditTotalsJson(const AuditReport& audit) {
  JsonWriter json = Begin("audit", "");
  const std::optional<Verdict> verdict = VerdictOf(audit);
  json.Field("catalog", OrNull(audit.catalog));
  json.Field("timestamp_ms", audit.totals.started_ms);
  json.Field("verdict", verdict ? std::optional(ToString(*verdict)) : std::nullopt);
  json.Field("complete", verdict && audit.failures.empty() &&
                             std::ranges::all_of(audit.tables, [](const Report& table) {
                               return table.verdict && table.complete;
                             }));
  json.Field("rests_on", RestsOn(audit));
  WriteTotals(audit, json);
  WriteWriters(WritersOf(audit), json);
  json.Field("budget_ran_out", audit.budget_ran_out);
  WriteTraffic("spent", audit.totals.spent, json);
  if (const auto& estimate = audit.estimate) {
    json.Open('{', "estimate");
    json.Field("files", estimate->files);
    json.Field("requests", estimate->traffic.requests);
    json.Field("bytes", estimate->traffic.bytes_read);
    json.Field("seconds", RoundedSeconds(estimate->seconds));
    json.Field("basis", estimate->basis);
    json.Close('}');
  } else {
    json.Field("estimate", std::optional<int>());
  }
  json.Field("warnings", audit.warnings);
  json.Open('[', "failures");
  for (const Error& failure : audit.failures) WriteError("", failure, json);
  json.Close(']');
  WriteTraffic("traffic", audit.traffic, json);
  json.Field("elapsed_seconds", RoundedSeconds(audit.totals.elapsed_seconds));
  json.Field("exit_status", ExitStatus(audit));
  if (audit.error) WriteError("error", *audit.error, json);
  return End(json);
}

Status WriteAuditJson(const AuditReport& audit, const Sink& sink) {
  Status status;
  for (const Report& table : audit.tables) {
    if (const Status written = WriteJson(table, sink); !written.ok()) status = written;
  }
  sink(AuditTotalsJson(audit));
  return status;
}

std::string AcceptanceJson(const Acceptance& acceptance) {
  JsonWriter json = Begin("accept", acceptance.table);
  json.Field("accepted", acceptance.findings);
  json.Field("file", acceptance.file);
  json.Field("exit_status", 0);
  return End(json);
}

std::string ListingJson(const TableListing& listing) {
  std::string lines;
  for (const std::string& table : listing.tables) {
    JsonWriter json = Begin("list", table);
    json.Field("catalog", OrNull(listing.catalog));
    lines += End(json);
  }
  for (const Error& failure : listing.failures) {
    JsonWriter json = Begin("list", "");
    WriteError("error", failure, json);
    lines += End(json);
  }
  return lines;
}

}  // namespace caulk::report
