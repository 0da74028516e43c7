// A line for each table, then what is new, the totals, and what to run next.

#include "base/error.h"
#include "base/escape.h"
#include "base/system.h"
#include "base/text.h"
#include "report/audit.h"
#include "report/audit_phrases.h"
#include "report/blame.h"
#include "report/phrases.h"

namespace caulk::report {
namespace {

constexpr size_t kTablesWithNewsShown = 20;
constexpr size_t kWarningsShown = 20;

std::string NewsText(const Report& table, std::span<const News> news, bool color) {
  std::string out =
      Paint("New in " + ForTerminal(WithoutSecrets(table.table)), Ink::kBold, color) + "\n";
  for (const auto& [count, first] : news) {
    const FindingInfo& info = Describe(first.kind);
    out += fmt::format("  {} {}{}\n",
                       Paint(fmt::format("{}[{}]", ToString(first.severity), info.code),
                             InkFor(first.severity), color),
                       info.name, count > 1 ? " (" + WithCommas(count) + "), such as" : "");
    const std::string_view path = first.file.empty() ? first.manifest : first.file;
    if (!path.empty()) out += fmt::format("    {}\n", ForTerminal(ShortPath(path, table)));
    out += Paragraph("    ", (first.column.empty() ? "" : first.column + ": ") + first.message);
    if (!first.witness.empty())
      out += fmt::format("    misses rows: WHERE {}\n", ForTerminal(first.witness));
    if (const std::string origin = OriginPhrase(first); !origin.empty())
      out += Paragraph("    ", origin);
  }
  return out + "\n";
}

std::string AllNews(std::span<const Report* const> by_harm, bool color) {
  std::string out;
  size_t tables = 0;
  for (const Report* table : by_harm) {
    const Result<std::vector<News>> news = NewsOf(*table);
    if (news.ok() && !news->empty() && ++tables <= kTablesWithNewsShown)
      out += NewsText(*table, *news, color);
  }
  if (tables <= kTablesWithNewsShown) return out;
  return out +
         fmt::format("... and news in {} (--html and --output json have it all)\n\n",
                     Plural(static_cast<int64_t>(tables - kTablesWithNewsShown), "more table"));
}

std::string Warnings(const AuditReport& audit) {
  const std::vector<std::string> warnings = WarningsOf(audit);
  std::string out;
  for (size_t i = 0; i < std::min(warnings.size(), kWarningsShown); ++i)
    out += Paragraph("Warning: ", warnings[i]);
  if (warnings.size() <= kWarningsShown) return out;
  return out + fmt::format(
                   "... and {} (--output json lists them all)\n",
                   Plural(static_cast<int64_t>(warnings.size() - kWarningsShown), "more warning"));
}

std::string EstimateText(const AuditEstimate& estimate) {
  const double seconds = estimate.seconds;
  const std::string time = seconds < 100    ? fmt::format("{:.1f} s", seconds)
                           : seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                                            : fmt::format("{:.1f} h", seconds / 3600);
  return fmt::format(
      "An audit would open {}, with about {} that read up to {}.\n"
      "It would take about {}, going by {}. No data file was read, and nothing was written.\n",
      Plural(estimate.files, "file"), Plural(estimate.traffic.requests, "request"),
      ByteSize(estimate.traffic.bytes_read), time, estimate.basis);
}

}  // namespace

void WriteAuditText(const AuditReport& audit, const TextOptions& options, bool quiet,
                    const Sink& sink) {
  if (audit.estimate) return sink(Warnings(audit) + EstimateText(*audit.estimate));
  const std::optional<Verdict> verdict = VerdictOf(audit);
  if (!verdict) return sink(Warnings(audit));
  const std::vector<const Report*> by_harm = ByHarm(audit);
  const std::string news = AllNews(by_harm, options.color);
  if (quiet && ExitStatus(audit) == 0 && news.empty() && audit.warnings.empty()) return;
  std::string lines;
  for (const Report& table : audit.tables) {
    const bool is_only_unreached = table.coverage.is_cut && ExitStatus(table) == 3;
    if (!quiet || (ExitStatus(table) != 0 && !is_only_unreached))
      lines += OutcomeLine(table, WithoutSecrets(table.table), TableTally(table), options.color);
  }
  sink(lines + (lines.empty() ? "" : "\n") + news + WorkSentence(audit) + "\n");
  sink(WritersParagraph(WritersOf(audit)));
  sink(Warnings(audit));
  sink(fmt::format("{}: {}\n", Shout(*verdict, options.color), ForTerminal(FleetTally(audit))));
  if (ExitStatus(*by_harm.front()) != 1) return;
  sink(fmt::format("Next: caulk check {}  # the details of the worst\n",
                   ForTerminal(ForShell(WithoutSecrets(by_harm.front()->table)) +
                               options.echo.connection + options.echo.selection)));
}

std::string AcceptanceText(const Acceptance& acceptance, std::optional<int64_t> until_ms) {
  const std::string until = !until_ms ? ""
                            : *until_ms > NowMs()
                                ? " until " + UtcTime(*until_ms)
                                : " until " + UtcTime(*until_ms) + ", which has passed";
  return fmt::format(
      "Accepted {} of {}{}. Later ones are not covered.\nTo take it back, delete {}\n",
      Plural(acceptance.findings, "finding"), ForTerminal(WithoutSecrets(acceptance.table)), until,
      ForTerminal(acceptance.file));
}

}  // namespace caulk::report
