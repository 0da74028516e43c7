// The JSON report. Scripts depend on it: add fields, and never rename or remove one.

#include "report/blame.h"
#include "report/comparison.h"
#include "report/json_parts.h"
#include "report/phrases.h"
#include "report/render.h"

namespace caulk::report {
namespace {

constexpr size_t kPieceBytes = 64 << 10;

/// Snapshot ids are strings, since many JSON readers round 64-bit numbers.
std::optional<std::string> Id(std::optional<int64_t> id) {
  return id ? std::optional(std::to_string(*id)) : std::nullopt;
}

void WriteKind(FindingKind kind, Severity severity, FixSafety fix, JsonWriter& json) {
  const FindingInfo& info = Describe(kind);
  json.Field("code", info.code);
  json.Field("name", info.name);
  json.Field("severity", ToString(severity));
  json.Field("fix", ToString(fix));
}

void WriteOrigin(const Finding& finding, JsonWriter& json) {
  const Origin& origin = finding.origin;
  json.Open('{', "origin");
  json.Field("snapshot_id", Id(origin.snapshot_id));
  json.Field("timestamp_ms", origin.timestamp_ms);
  json.Field("operation", OrNull(origin.operation));
  json.Field("engine", OrNull(origin.engine));
  json.Field("version", OrNull(origin.version));
  json.Field("job_id", OrNull(origin.job_id));
  json.Field("writer", OrNull(origin.writer));
  json.Field("blamed", origin.snapshot_id && findings::BlamesOrigin(finding.kind));
  json.Close('}');
}

void WriteFinding(const Finding& finding, JsonWriter& json) {
  json.Open('{');
  WriteKind(finding.kind, finding.severity, finding.fix, json);
  json.Field("file", OrNull(finding.file));
  json.Field("manifest", OrNull(finding.manifest));
  json.Field("field_id", finding.field_id);
  json.Field("column", OrNull(finding.column));
  json.Field("recorded", finding.recorded);
  json.Field("actual", finding.actual);
  json.Field("message", finding.message);
  json.Field("advice", OrNull(finding.advice));
  json.Field("partition", OrNull(finding.partition));
  json.Field("snapshot_id", Id(finding.snapshot_id));
  json.Field("rows_at_stake", finding.rows_at_stake);
  json.Field("planned", finding.planned);
  json.Field("source", OrNull(finding.source));
  WriteOrigin(finding, json);
  json.Field("witness", OrNull(finding.witness));
  json.Field("status", OrNull(finding.status ? ToString(*finding.status) : ""));
  json.Close('}');
}

void WriteSubject(const Report& report, JsonWriter& json) {
  json.Field("version", 1);
  json.Field("command", ToString(report.command));
  json.Field("table", OrNull(WithoutSecrets(report.table)));
  json.Field("catalog", OrNull(report.catalog));
  json.Field("branch", OrNull(report.branch));
  json.Field("format_version",
             report.format_version == 0 ? std::nullopt : std::optional(report.format_version));
  json.Field("snapshot_id", Id(report.snapshot_id));
  json.Field("depth", ToString(report.depth));
  json.Field("fail_on", ToString(report.fail_on));
  json.Field("verdict", OrNull(report.verdict ? ToString(*report.verdict) : ""));
  json.Field("complete", report.verdict && report.complete);
  json.Field("rests_on", report.rests_on);
}

void WriteCounts(const Counts& counts, JsonWriter& json) {
  json.Open('{', "counts");
  json.Field("entries_checked", counts.entries_checked);
  json.Field("entries_unchecked", counts.entries_unchecked);
  json.Field("entries_skipped", counts.entries_skipped);
  json.Field("entries_incorrect", counts.entries_incorrect);
  json.Field("entries_repaired", counts.entries_repaired);
  json.Field("entries_dropped", counts.entries_dropped);
  json.Field("files_opened", counts.files_opened);
  json.Field("files_restored", counts.files_restored);
  json.Field("manifests_checked", counts.manifests_checked);
  json.Field("manifests_rewritten", counts.manifests_rewritten);
  json.Field("total_rows", counts.total_rows);
  json.Field("total_bytes", counts.total_bytes);
  json.Close('}');
}

void WriteGroups(const std::vector<FindingGroup>& groups, JsonWriter& json) {
  json.Open('[', "groups");
  for (const FindingGroup& group : groups) {
    json.Open('{');
    WriteKind(group.kind, group.severity, group.fix, json);
    json.Field("count", group.count);
    json.Field("planned", group.planned);
    json.Field("rows_at_stake", group.rows_at_stake);
    json.Field("new", group.fresh);
    json.Field("accepted", group.accepted);
    json.Close('}');
  }
  json.Close(']');
}

void WriteCoverage(const Coverage& coverage, JsonWriter& json) {
  json.Open('{', "coverage");
  json.Field("files", coverage.files);
  json.Field("files_proven", coverage.files_proven);
  json.Field("oldest_proof_ms", coverage.oldest_proof_ms);
  json.Field("last_whole_ms", coverage.last_whole_ms);
  json.Close('}');
}

/// `findings` may be null.
Status WriteFindings(std::string_view key, const FindingList* findings, JsonWriter& json,
                     const Sink& sink) {
  json.Open('[', key);
  Status status;
  if (findings != nullptr) {
    status = findings->ForEach([&](const Finding& finding) {
      WriteFinding(finding, json);
      if (json.text().size() < kPieceBytes) return;
      sink(json.text());
      json.text().clear();
    });
  }
  json.Close(']');
  return status;
}

void WriteSnapshots(const std::vector<SnapshotHealth>& snapshots, JsonWriter& json) {
  json.Open('[', "snapshots");
  for (const SnapshotHealth& snapshot : snapshots) {
    json.Open('{');
    json.Field("snapshot_id", Id(snapshot.snapshot_id));
    json.Field("timestamp_ms", snapshot.timestamp_ms);
    json.Field("operation", OrNull(snapshot.operation));
    json.Field("refs", snapshot.refs);
    json.Field("verdict", ToString(snapshot.verdict));
    json.Field("errors", snapshot.errors);
    json.Close('}');
  }
  json.Close(']');
}

void WriteRepair(const Report& report, JsonWriter& json) {
  json.Field("dry_run", report.dry_run);
  json.Open('{', "plan");
  json.Field("fixes", report.plan.fixes);
  json.Field("operation", OrNull(report.plan.operation));
  json.Field("row_change", report.plan.row_change);
  json.Field("changes_rows", report.plan.changes_rows);
  json.Field("rows_at_stake", report.plan.rows_at_stake);
  json.Field("undoable", report.plan.undoable);
  json.Field("fixes_skipped", report.plan.fixes_skipped);
  json.Field("folder", OrNull(report.plan.folder));
  json.Field("digest", OrNull(report.plan.digest));
  json.Field("tag", OrNull(report.plan.tag));
  if (report.command == Command::kRecover) {
    json.Field("source", OrNull(report.plan.source));
    json.Field("unsafe", report.plan.unsafe);
    json.Field("details", report.plan.details);
  }
  json.Close('}');
  json.Field("repaired_manifests", report.repaired_manifests);
  json.Field("committed", report.committed);
  json.Field("new_snapshot_id", Id(report.new_snapshot_id));
  json.Field("metadata_location", OrNull(report.metadata_location));
  json.Field("detached", report.detached);
  json.Field("errors_remaining", report.errors_remaining);
}

void WriteRun(const Report& report, const Status& listing, JsonWriter& json) {
  json.Field("not_checked", report.not_checked);
  json.Field("warnings", report.warnings);
  WriteTraffic("traffic", report.traffic, json);
  json.Field("elapsed_seconds", RoundedSeconds(report.elapsed_seconds));
  const int status = ExitStatus(report);
  json.Field("exit_status", status == 0 && !listing.ok() ? 3 : status);
  if (!report.error && listing.ok()) return;
  WriteError("error", report.error ? *report.error : listing.error(), json);
}

}  // namespace

void WriteWriters(std::span<const WriterSummary> writers, JsonWriter& json) {
  json.Open('[', "writers");
  for (const WriterSummary& writer : writers) {
    json.Open('{');
    json.Field("engine", OrNull(writer.engine));
    json.Field("version", OrNull(writer.version));
    json.Field("findings", writer.findings);
    json.Field("first_ms", writer.first_ms);
    json.Field("last_ms", writer.last_ms);
    json.Close('}');
  }
  json.Close(']');
}

Status WriteJson(const Report& report, const Sink& sink, bool with_findings) {
  JsonWriter json;
  json.Open('{');
  if (report.command == Command::kCompare) {
    WriteComparisonFields(report, json);
    WriteRun(report, {}, json);
    json.Close('}');
    sink(json.text() += '\n');
    return {};
  }
  WriteSubject(report, json);
  WriteCounts(report.counts, json);
  WriteGroups(report.groups, json);
  WriteWriters(report.writers, json);
  Status listing =
      WriteFindings("findings", with_findings ? report.findings.get() : nullptr, json, sink);
  if (report.command == Command::kAudit) {
    const Status resolved = WriteFindings("resolved", report.resolved.get(), json, sink);
    if (listing.ok()) listing = resolved;
    WriteCoverage(report.coverage, json);
  }
  WriteSnapshots(report.snapshots, json);
  WriteRepair(report, json);
  WriteRun(report, listing, json);
  json.Close('}');
  sink(json.text() += '\n');
  return listing;
}

}  // namespace caulk::report
