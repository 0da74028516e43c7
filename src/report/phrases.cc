#include "report/phrases.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <ctime>

#include "base/escape.h"
#include "base/text.h"
#include "storage/path.h"

namespace caulk::report {
namespace {

constexpr size_t kLineWidth = 100;

std::string FilesPhrase(const Report& report) {
  const int64_t count = report.counts.entries_checked;
  constexpr std::array kWhatIsRead = {"entries", "sizes", "footers", "rows"};
  if (report.depth == Depth::kMetadata) return Plural(count, "entry", "entries");
  return fmt::format("the {} of {}", kWhatIsRead.at(static_cast<size_t>(report.depth)),
                     Plural(count, "file"));
}

std::string RowChangeSentence(const PlanSummary& plan) {
  if (!plan.changes_rows) return "No rows change.";
  const std::string difference =
      plan.row_change == 0
          ? "the data files stay, but the rows that queries return can differ"
          : fmt::format("{} {} than now, before deletes", Plural(std::abs(plan.row_change), "row"),
                        plan.row_change < 0 ? "fewer" : "more");
  return fmt::format(
      "This changes the rows that readers see: {}. Pause compaction until it is committed, then "
      "reload consumers that keep a copy of the table.",
      difference);
}

}  // namespace

std::string_view ToString(Command command) {
  constexpr std::array kNames = {"check",   "repair", "apply",  "undo", "compare",
                                 "recover", "audit",  "accept", "list"};
  return kNames.at(static_cast<size_t>(command));
}

std::string UtcTime(int64_t timestamp_ms) {
  const std::time_t seconds = timestamp_ms / 1000;
  std::tm time{};
  gmtime_r(&seconds, &time);
  std::array<char, 48> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T UTC", &time)};
}

std::string RowsOfTotal(int64_t rows, int64_t total_rows) {
  if (rows <= 0 || rows > total_rows) return Plural(rows, "row");
  const double percent = 100.0 * static_cast<double>(rows) / static_cast<double>(total_rows);
  return fmt::format("{} of {} ({})", WithCommas(rows), Plural(total_rows, "row"),
                     percent < 0.1 ? "under 0.1%" : fmt::format("{:.1f}%", percent));
}

std::string_view ShortPath(std::string_view path, const Report& report) {
  const std::string_view metadata = storage::LocalPath(report.metadata_location);
  const size_t folder_end = metadata.rfind("/metadata/");
  const std::string_view plain = storage::LocalPath(path);
  if (folder_end == std::string_view::npos) return path;
  const bool inside = plain.starts_with(metadata.substr(0, folder_end + 1));
  return inside ? plain.substr(folder_end + 1) : path;
}

int64_t CountFindings(const Report& report, Severity severity) {
  int64_t count = 0;
  for (const FindingGroup& group : report.groups) {
    if (group.severity == severity) count += group.count;
  }
  return count;
}

int64_t CountFindings(const Report& report, Severity severity, FixSafety fix) {
  int64_t count = 0;
  for (const FindingGroup& group : report.groups) {
    if (group.severity == severity && group.fix == fix) count += group.count;
  }
  return count;
}

std::string TableSentence(const Report& report) {
  std::string table = WithoutSecrets(report.table);
  if (report.format_version == 0) return table;
  return fmt::format(
      "{} ({}format v{}), branch {} {}", table,
      report.catalog.empty() ? "" : "catalog " + report.catalog + ", ", report.format_version,
      report.branch,
      report.snapshot_id ? fmt::format("at {}", *report.snapshot_id) : "with no snapshot");
}

std::string TallySentence(const Report& report) {
  const int64_t errors = CountFindings(report, Severity::kError);
  std::string text = errors == 0 ? "no errors" : Plural(errors, "error");
  if (const int64_t safe = CountFindings(report, Severity::kError, FixSafety::kSafe)) {
    text += fmt::format(", {} with a safe fix", WithCommas(safe));
  }
  if (const int64_t unsafe = CountFindings(report, Severity::kError, FixSafety::kUnsafe)) {
    text += fmt::format(", {} with an unsafe fix", WithCommas(unsafe));
  }
  for (const Severity severity : {Severity::kWarning, Severity::kNote}) {
    const int64_t count = CountFindings(report, severity);
    if (count == 0) continue;
    text += "; " + Plural(count, ToString(severity));
    if (severity >= report.fail_on) text += ", which --fail-on does not allow";
  }
  if (report.counts.entries_unchecked > 0) {
    text += fmt::format("; {} gave no answer", Plural(report.counts.entries_unchecked, "file"));
  }
  return text;
}

std::string_view OutcomeOf(const Report& table) {
  return table.error || !table.verdict ? "failed" : ToString(*table.verdict);
}

std::string JoinWithAnd(std::span<const std::string> phrases) {
  std::string text;
  for (size_t i = 0; i < phrases.size(); ++i)
    text.append(i == 0 ? "" : i + 1 < phrases.size() ? ", " : " and ").append(phrases[i]);
  return text;
}

std::string RestsOnPhrase(const Report& report) {
  std::string text = JoinWithAnd(report.rests_on);
  const Counts& counts = report.counts;
  if (text.empty() || counts.entries_skipped == 0) return text;
  return fmt::format(
      "{} ({} of {})", text, WithCommas(counts.entries_checked),
      Plural(counts.entries_checked + counts.entries_unchecked + counts.entries_skipped, "file"));
}

std::string CheckedSentence(const Report& report) {
  std::string text = "Checked ";
  if (!report.snapshots.empty()) text += Plural(std::ssize(report.snapshots), "snapshot") + ", ";
  text +=
      fmt::format("{} and {} in {:.{}f} s", Plural(report.counts.manifests_checked, "manifest"),
                  FilesPhrase(report), report.elapsed_seconds, report.elapsed_seconds < 1 ? 2 : 1);
  if (report.traffic.requests > 0) {
    text += fmt::format(", with {} that read {}", Plural(report.traffic.requests, "request"),
                        ByteSize(report.traffic.bytes_read));
  }
  return text + ".";
}

std::vector<std::string> PlanSentences(const Report& report) {
  const PlanSummary& plan = report.plan;
  if (plan.fixes == 0) return {};
  if (report.command == Command::kRecover) return plan.details;
  if (plan.operation == "repoint") {
    return {"point the table at older metadata. Commits since then are left behind.",
            "Pause writers until it is done, then reload consumers that keep a copy of the table."};
  }
  if (plan.operation == "restore") {
    return {fmt::format("restore {}, with no new snapshot.",
                        Plural(report.counts.files_restored, "file")),
            "Readers get the rows that were committed. A broken file is kept beside its copy."};
  }
  if (plan.operation == "metadata") {
    return {fmt::format("{} {} in the table's metadata, with no new snapshot.",
                        report.command == Command::kUndo ? "undo" : "make",
                        Plural(plan.fixes, "fix", "fixes")),
            plan.changes_rows ? "Some readers will see other rows than now." : "No rows change."};
  }
  const int64_t manifests = report.counts.manifests_rewritten;
  std::vector<std::string> sentences = {
      fmt::format("{} {}, {}as one {} snapshot on {}.",
                  report.command == Command::kUndo ? "undo" : "commit",
                  Plural(plan.fixes, "fix", "fixes"),
                  manifests > 0 ? "rewriting " + Plural(manifests, "manifest") + ", " : "",
                  plan.operation, report.branch),
      RowChangeSentence(plan)};
  if (!plan.tag.empty()) {
    sentences.push_back(
        fmt::format("The tag {} keeps the table as it was for seven days.", plan.tag));
  }
  return sentences;
}

Ink InkFor(Severity severity) {
  if (severity == Severity::kError) return Ink::kRed;
  return severity == Severity::kWarning ? Ink::kYellow : Ink::kCyan;
}

Ink InkFor(Verdict verdict) {
  if (verdict == Verdict::kDamaged) return Ink::kRed;
  return verdict == Verdict::kIncomplete ? Ink::kYellow : Ink::kGreen;
}

std::string Paint(std::string_view text, Ink ink, bool color) {
  constexpr std::array kCodes = {"1", "2", "1;31", "1;33", "1;32", "1;36"};
  if (!color) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<size_t>(ink)), text);
}

std::string Shout(Verdict verdict, bool color) {
  std::string word(ToString(verdict));
  for (char& c : word) c = static_cast<char>(std::toupper(c));
  return Paint(word, InkFor(verdict), color);
}

std::string OutcomeLine(const Report& table, std::string_view name, std::string_view text,
                        bool color) {
  constexpr size_t kOutcomeWidth = 12;
  const std::string word = table.error || !table.verdict ? Paint("FAILED", Ink::kRed, color)
                                                         : Shout(*table.verdict, color);
  return fmt::format("{}{:{}}{}: {}\n", word, "", kOutcomeWidth - OutcomeOf(table).size(),
                     ForTerminal(name), ForTerminal(text));
}

std::string Paragraph(std::string_view lead, std::string_view text) {
  const std::string escaped = ForTerminal(text);
  const size_t width = kLineWidth - std::min(lead.size(), kLineWidth / 2);
  std::string out(lead);
  std::string_view rest = escaped;
  while (rest.size() > width) {
    size_t space = rest.rfind(' ', width);
    if (space == std::string_view::npos) space = rest.find(' ');
    if (space == std::string_view::npos) break;
    out += fmt::format("{}\n{:{}}", rest.substr(0, space), "", lead.size());
    rest.remove_prefix(space + 1);
  }
  return out.append(rest).append("\n");
}

}  // namespace caulk::report
