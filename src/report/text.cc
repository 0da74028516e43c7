// The text report: what was found, then the plan, then the outcome and what to run next.

#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "report/blame.h"
#include "report/comparison.h"
#include "report/next_steps.h"
#include "report/phrases.h"
#include "report/render.h"

namespace caulk::report {
namespace {

constexpr size_t kSnapshotsShown = 20;

size_t ExamplesShown(Severity severity) {
  if (severity == Severity::kError) return 5;
  return severity == Severity::kWarning ? 3 : 1;
}

/// Each file once, with its findings below it. Advice may hold a command, so it is never wrapped.
std::string Examples(const Report& report, const FindingGroup& group) {
  const size_t shown = std::min(group.examples.size(), ExamplesShown(group.severity));
  std::string out;
  std::string_view last_path;
  std::string last_origin;
  for (const Finding& finding : std::span(group.examples).first(shown)) {
    const std::string_view path = finding.file.empty() ? finding.manifest : finding.file;
    const bool is_new_path = path != last_path;
    if (is_new_path) out += fmt::format("  {}\n", ForTerminal(ShortPath(path, report)));
    last_path = path;
    const std::string column = finding.column.empty() ? "" : finding.column + ": ";
    out += Paragraph("    ", column + finding.message);
    if (!finding.advice.empty()) out += fmt::format("    {}\n", ForTerminal(finding.advice));
    if (group.severity == Severity::kNote) continue;
    if (!finding.witness.empty())
      out += fmt::format("    misses rows: WHERE {}\n", ForTerminal(finding.witness));
    std::string origin = OriginPhrase(finding);
    if (!origin.empty() && (is_new_path || origin != last_origin))
      out += Paragraph("    ", origin == last_origin ? "same origin" : origin);
    last_origin = std::move(origin);
  }
  if (const int64_t more = group.count - static_cast<int64_t>(shown); more > 0) {
    out += fmt::format("  ... and {} more (--output json lists them all)\n", WithCommas(more));
  }
  return out;
}

std::string FixSentence(const Report& report, const FindingGroup& group) {
  std::string label(ToString(group.fix));
  if (group.rows_at_stake > 0) {
    label += ", with " + RowsOfTotal(group.rows_at_stake, report.counts.total_rows) + " at stake";
  }
  // The kind's remedy is what caulk would have done, which the advice has just ruled out.
  const bool advised = group.fix == FixSafety::kManual && !group.examples.empty() &&
                       !group.examples[0].advice.empty();
  return fmt::format("{}: {}", label, advised ? "See above." : Describe(group.kind).remedy);
}

std::string Group(const Report& report, const FindingGroup& group, bool color) {
  const FindingInfo& info = Describe(group.kind);
  const std::string label = fmt::format("{}[{}]", ToString(group.severity), info.code);
  std::string out =
      fmt::format("{} {}{}: {}\n", Paint(label, InkFor(group.severity), color),
                  Paint(info.name, Ink::kBold, color),
                  group.count > 1 ? " (" + WithCommas(group.count) + ")" : "", info.summary);
  out += Examples(report, group);
  if (group.severity != Severity::kNote) {
    out += Paragraph("  impact  ", info.impact);
    if (group.fix != FixSafety::kNone) out += Paragraph("  fix     ", FixSentence(report, group));
  }
  return out + "\n";
}

/// The newest few, and every older one that a branch or tag points at.
std::string Snapshots(const Report& report, bool color) {
  if (report.snapshots.empty()) return {};
  const auto sound =
      std::ranges::count(report.snapshots, Verdict::kSound, &SnapshotHealth::verdict);
  std::string out = fmt::format("Safe to travel to: {} of {}\n", WithCommas(sound),
                                Plural(std::ssize(report.snapshots), "snapshot"));
  std::vector<SnapshotHealth> newest_first(report.snapshots.rbegin(), report.snapshots.rend());
  std::ranges::stable_sort(newest_first, std::greater(), &SnapshotHealth::timestamp_ms);
  size_t shown = 0;
  for (const SnapshotHealth& snapshot : newest_first) {
    if (shown >= kSnapshotsShown && snapshot.refs.empty()) continue;
    ++shown;
    out += fmt::format("  {:>19}  {}  {:<9}  {}", snapshot.snapshot_id,
                       UtcTime(snapshot.timestamp_ms), ForTerminal(snapshot.operation),
                       Paint(ToString(snapshot.verdict), InkFor(snapshot.verdict), color));
    if (snapshot.errors > 0) out += ", " + Plural(snapshot.errors, "error");
    for (const std::string& ref : snapshot.refs) out += fmt::format("  [{}]", ForTerminal(ref));
    out += '\n';
  }
  if (const int64_t more = std::ssize(newest_first) - static_cast<int64_t>(shown); more > 0) {
    out += fmt::format("  ... and {} older (--output json lists them all)\n", WithCommas(more));
  }
  return out + "\n";
}

std::string Plan(const Report& report) {
  const std::vector<std::string> sentences = PlanSentences(report);
  if (sentences.empty()) return {};
  std::string out = "\n" + Paragraph("Plan: ", sentences.front());
  for (const FindingGroup& group : report.groups) {
    if (group.planned == 0) continue;
    out += fmt::format("      {} {} ({})\n", WithCommas(group.planned), Describe(group.kind).name,
                       ToString(group.fix));
  }
  for (const std::string& sentence : std::span(sentences).subspan(1)) {
    out += Paragraph("      ", sentence);
  }
  return out + "\n";
}

std::string RestsOnSentence(const Report& report) {
  if (report.rests_on.empty()) return {};
  return fmt::format("This rests on {}. ", ForTerminal(RestsOnPhrase(report)));
}

std::string Committed(const Report& report, bool color) {
  const bool undone = report.command == Command::kUndo;
  const bool whole = report.errors_remaining == 0;
  const std::string_view word = undone ? "UNDONE" : whole ? "REPAIRED" : "PARTLY REPAIRED";
  std::string out = Paint(word, whole ? Ink::kGreen : Ink::kYellow, color) + ": ";
  const std::string restored = Plural(report.counts.files_restored, "file");
  if (report.plan.operation == "restore") {
    out += fmt::format("restored {}.", restored);
  } else {
    out += report.new_snapshot_id ? fmt::format("committed snapshot {}.", *report.new_snapshot_id)
                                  : "the table is now at " + ForTerminal(report.metadata_location);
    if (report.counts.files_restored > 0) out += fmt::format(" Restored {}.", restored);
  }
  const int64_t dropped = report.counts.entries_dropped;
  if (const int64_t mended = report.counts.entries_repaired - dropped;
      mended > 0 && report.new_snapshot_id)
    out += fmt::format(" Mended {}.", Plural(mended, "entry", "entries"));
  if (dropped > 0) out += fmt::format(" Dropped {}.", Plural(dropped, "entry", "entries"));
  if (!whole) out += " " + Plural(report.errors_remaining, "error remains.", "errors remain.");
  out += " " + RestsOnSentence(report);
  out.back() = '\n';
  if (report.plan.fixes_skipped > 0) {
    out += fmt::format("Skipped {}: the entries were gone or had changed.\n",
                       Plural(report.plan.fixes_skipped, "fix", "fixes"));
  }
  if (!undone && report.new_snapshot_id) {
    out += "Time travel, tags and incremental reads still see the table as it was.\n";
  }
  return out;
}

std::string Recovered(const Report& report, bool color) {
  const bool whole = report.errors_remaining == 0;
  return fmt::format(
      "{}: the table is now at {}\n{}",
      Paint(whole ? "RECOVERED" : "PARTLY RECOVERED", whole ? Ink::kGreen : Ink::kYellow, color),
      ForTerminal(report.metadata_location),
      whole ? "" : Plural(report.errors_remaining, "error remains.\n", "errors remain.\n"));
}

std::string Ending(const Report& report, bool color) {
  if (!report.committed) {
    return Paint("UNKNOWN", Ink::kYellow, color) +
           ": the commit may or may not have happened. Nothing was deleted.\n";
  }
  if (report.detached) {
    return fmt::format("{}: the table changes once you register this file in its catalog:\n  {}\n",
                       Paint("WRITTEN", Ink::kGreen, color), ForTerminal(report.metadata_location));
  }
  if (*report.committed && report.command == Command::kRecover) return Recovered(report, color);
  if (*report.committed) return Committed(report, color);
  std::string out;
  if (report.verdict) out = Shout(*report.verdict, color) + ": " + TallySentence(report) + ". ";
  out += RestsOnSentence(report);
  if (report.dry_run) out += "This was a dry run. ";
  if (!report.dry_run && report.counts.files_restored > 0) {
    out += fmt::format("Restored {}, and changed nothing else. ",
                       Plural(report.counts.files_restored, "file"));
  } else if ((report.command != Command::kCheck && report.command != Command::kAudit) ||
             report.verdict == Verdict::kDamaged) {
    out += "Nothing was changed. ";
  }
  if (!out.empty()) out.back() = '\n';
  if (!report.plan.folder.empty() && !report.plan.digest.empty() && report.dry_run) {
    out += fmt::format("Saved the plan in {}, with digest {}\n", ForTerminal(report.plan.folder),
                       report.plan.digest);
  }
  return out;
}

/// Whether the run ended over its arguments, with nothing to show but its error.
bool IsRefusal(const Report& report) {
  return report.error && report.error->kind == ErrorKind::kUsage && !report.verdict &&
         report.plan.fixes == 0 && report.warnings.empty();
}

/// Purposes are shell comments, so that a whole line can be pasted.
std::string Next(const std::vector<Step>& steps, bool color) {
  size_t width = 0;
  for (const Step& step : steps) width = std::max(width, step.command.size());
  std::string out;
  for (const Step& step : steps) {
    const std::string command = "caulk " + ForTerminal(step.command);
    const std::string purpose = Paint(fmt::format("# {}", step.purpose), Ink::kDim, color);
    out += out.empty() ? "Next: " : "      ";
    out += width <= 44 ? fmt::format("{:<{}}{}\n", command, width + 8, purpose)
                       : fmt::format("{}\n      {}\n", purpose, command);
  }
  return out;
}

}  // namespace

void WritePlan(const Report& report, const TextOptions& options, const Sink& sink) {
  if (IsRefusal(report)) return;
  if (report.format_version != 0 || !report.groups.empty()) {
    sink(Paint(ForTerminal(TableSentence(report)), Ink::kBold, options.color) + "\n\n");
  }
  for (const FindingGroup& group : report.groups) sink(Group(report, group, options.color));
  sink(Snapshots(report, options.color));
  if (report.verdict && (report.command == Command::kCheck || report.command == Command::kRepair)) {
    sink(CheckedSentence(report) + "\n");
  }
  sink(WritersParagraph(report.writers));
  for (const std::string& phrase : report.not_checked) sink(Paragraph("Not checked: ", phrase));
  for (const std::string& warning : report.warnings) sink(Paragraph("Warning: ", warning));
  sink(Plan(report));
}

void WriteOutcome(const Report& report, const TextOptions& options, const Sink& sink) {
  if (report.format_version == 0 && report.error && !report.verdict && report.committed == false)
    return;
  sink(Ending(report, options.color));
  sink(Next(NextSteps(report, options.echo), options.color));
}

void WriteText(const Report& report, const TextOptions& options, const Sink& sink) {
  if (report.command == Command::kCompare) return WriteComparisonText(report, options, sink);
  WritePlan(report, options, sink);
  WriteOutcome(report, options, sink);
}

std::string SummaryLine(const Report& report, bool color) {
  std::string text = report.error ? report.error->message : TallySentence(report);
  if (!report.error && report.verdict && !report.rests_on.empty())
    text += "; rests on " + RestsOnPhrase(report);
  return OutcomeLine(report, report.table, text, color);
}

std::string ApprovalQuestion(const Report& plan) {
  const int64_t rows = plan.plan.rows_at_stake;
  std::string stake = "No rows are at stake.";
  if (rows > 0) {
    stake = fmt::format("At stake: {}.", RowsOfTotal(rows, plan.counts.total_rows));
  } else if (plan.plan.changes_rows || plan.plan.operation == "repoint") {
    stake = "The rows that readers see can change.";
  }
  if (plan.command == Command::kRecover) {
    return fmt::format(
        "Recover {}? {}\nOnly 'yes' approves: ", ForTerminal(WithoutSecrets(plan.table)), stake);
  }
  return fmt::format(
      "{} {} {} {}? {}\nOnly 'yes' approves: ", plan.command == Command::kUndo ? "Undo" : "Commit",
      Plural(plan.plan.fixes, "fix", "fixes"), plan.command == Command::kUndo ? "in" : "to",
      ForTerminal(WithoutSecrets(plan.table)), stake);
}

}  // namespace caulk::report
