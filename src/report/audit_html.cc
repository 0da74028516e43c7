// The fleet's page. It is meant to be mailed, so all of it is plain markup, and its one script only
// adds a search box.

#include <algorithm>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "report/audit.h"
#include "report/audit_phrases.h"
#include "report/blame.h"
#include "report/html_assets.h"
#include "report/next_steps.h"
#include "report/phrases.h"

namespace caulk::report {
namespace {

constexpr size_t kRunsDrawn = 45;
constexpr size_t kTablesWithNewsShown = 10;
constexpr size_t kExamplesShown = 3;
constexpr size_t kWarningsShown = 10;

constexpr std::string_view kStyle = R"css(
.failed { --tone: var(--error); } a { color: inherit; }
.item { margin: 8px 0; padding-left: 10px; border-left: 3px solid var(--tone); }
.item p { margin: 0; } .item + p { margin-top: 8px; } h3 { margin: 12px 0 0; font-size: 14px; }
.table .item p { margin-left: 0; } .table .item { margin-left: 16px; }
.row { display: grid; grid-template-columns: 96px minmax(0, 3fr) minmax(0, 4fr) 230px; gap: 0 12px; }
div.table { padding: 6px 0; border-top: 1px solid var(--line); }
summary.row { list-style: none; } summary.row .name::before { content: "\25B8\A0"; }
[open] > summary.row .name::before { content: "\25BE\A0"; } .table[hidden] { display: none; }
.name { font-weight: 600; } meter { width: 48px; margin-right: 6px; }
#search { width: 100%; margin-bottom: 8px; }
.trend { display: flex; align-items: flex-end; gap: 2px; height: 72px; margin-top: 4px;
  border-bottom: 1px solid var(--soft); }
.trend i { flex: 0 1 24px; min-height: 1px; background: var(--tone); }
@media (max-width: 760px) { body { padding: 8px; } header, section { padding: 12px; }
  .row { grid-template-columns: 88px minmax(0, 1fr); } .row > :nth-child(n+3) { grid-column: 2; }
  .table .item, .table p { margin-left: 0; } }
)css";

constexpr std::string_view kScript = R"js(
const search = document.getElementById('search'), tables = document.querySelectorAll('.table');
search.hidden = false;
search.addEventListener('input', () => {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const table of tables) {
    const text = table.textContent.toLowerCase();
    table.hidden = !words.every(word => text.includes(word));
  }
});
)js";

std::string Tag(std::string_view tag, std::string_view text) {
  return text.empty() ? "" : fmt::format("<p><{0}>{1}</{0}></p>", tag, ForHtml(text));
}

std::string NameOf(const Report& table) { return ForHtml(WithoutSecrets(table.table)); }

std::string Day(int64_t time_ms) { return UtcTime(time_ms).substr(0, 10); }

std::string Header(const AuditReport& audit) {
  const std::optional<Verdict> verdict = VerdictOf(audit);
  const std::string_view word = verdict ? ToString(*verdict) : "failed";
  const std::string title = ForHtml(audit.catalog.empty() ? "Audit" : "Audit of " + audit.catalog);
  std::string out = fmt::format(
      "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
      "<title>{0}: {1}</title>\n<style>{2}{3}</style>\n"
      "<header class={1}><h1><b>{1}</b> {0}</h1>\n",
      title, word, kHtmlStyle, kStyle);
  if (verdict) out += Tag("span", FleetTally(audit));
  if (const std::string writers = WritersPhrase(WritersOf(audit)); !writers.empty())
    out += Tag("span", "Of the errors and warnings, " + writers + ".");
  if (audit.error) out += Tag("b", audit.error->message);
  for (const Error& failure : audit.failures) out += Tag("span", "Failed: " + failure.message);
  const std::vector<std::string> warnings = WarningsOf(audit);
  for (size_t i = 0; i < std::min(warnings.size(), kWarningsShown); ++i)
    out += Tag("small", "Warning: " + warnings[i]);
  if (warnings.size() > kWarningsShown) out += Tag("small", "--output json lists more warnings.");
  return out +
         Tag("small",
             UtcTime(audit.totals.started_ms) + ". " + (verdict ? WorkSentence(audit) : "")) +
         "</header>\n";
}

std::string Example(const Report& table, const Finding& finding) {
  return Tag("code", ShortPath(finding.file.empty() ? finding.manifest : finding.file, table)) +
         Tag("span", (finding.column.empty() ? "" : finding.column + ": ") + finding.message) +
         Tag("code", finding.witness.empty() ? "" : "misses rows: WHERE " + finding.witness) +
         Tag("small", OriginPhrase(finding));
}

std::string Item(FindingKind kind, Severity severity, std::string_view counts,
                 std::string_view examples) {
  return fmt::format(
      "<div class=\"item {0}\"><p><b>{1}</b> <small>{0} {2}, {3}</small></p>{4}</div>\n",
      ToString(severity), Describe(kind).name, Describe(kind).code, counts, examples);
}

Result<std::string> NewsSection(const AuditReport& audit, std::span<const Report* const> by_harm) {
  std::string shown;
  std::string others;
  size_t tables = 0;
  for (size_t rank = 0; rank < by_harm.size(); ++rank) {
    const Report& table = *by_harm[rank];
    CAULK_ASSIGN(const std::vector<News> news, NewsOf(table));
    if (news.empty()) continue;
    const std::string link = fmt::format("<a href=\"#t{}\">{}</a>", rank, NameOf(table));
    if (++tables > kTablesWithNewsShown) {
      others += (others.empty() ? "" : ", ") + link;
      continue;
    }
    shown += fmt::format("<h3>{}</h3>\n", link);
    for (const auto& [count, first] : news)
      shown += Item(first.kind, first.severity, WithCommas(count) + " new", Example(table, first));
  }
  if (!others.empty()) shown += fmt::format("<p>Also in {}.</p>\n", others);
  if (tables == 0) shown = "<p>No new errors or warnings.</p>\n";
  std::string resolved;
  for (const Report& table : audit.tables) {
    if (table.resolved_count == 0) continue;
    resolved += fmt::format("{}{} in {}", resolved.empty() ? "" : ", ",
                            WithCommas(table.resolved_count), NameOf(table));
  }
  if (!resolved.empty())
    shown += fmt::format("<p class=sound><b>Resolved:</b> {}.</p>\n", resolved);
  return fmt::format("<section id=new><h2>New</h2>\n{}</section>\n", shown);
}

std::string Chart(std::span<const AuditTotals> runs, std::string_view tone, std::string_view noun,
                  int64_t AuditTotals::* measure) {
  const int64_t most = std::ranges::max(runs, {}, measure).*measure;
  std::string bars;
  for (const AuditTotals& run : runs) {
    bars += fmt::format("<i style=\"height:{}%\" title=\"{}: {}\"></i>",
                        run.*measure * 100 / std::max<int64_t>(most, 1), UtcTime(run.started_ms),
                        WithCommas(run.*measure));
  }
  const std::string words =
      fmt::format("{} now, {} in the run before, {} at most", WithCommas(runs.back().*measure),
                  WithCommas(runs[runs.size() - 2].*measure), WithCommas(most));
  return fmt::format(
      "<div class={0}><p><b>{1}</b> <small>{2}</small></p>"
      "<div class=trend role=img aria-label=\"{1}: {2}\">{3}</div></div>\n",
      tone, noun, words, bars);
}

std::string TrendSection(const AuditReport& audit) {
  const auto earlier =
      std::span(audit.earlier).last(std::min(audit.earlier.size(), kRunsDrawn - 1));
  std::vector<AuditTotals> runs(earlier.begin(), earlier.end());
  runs.push_back(audit.totals);
  const std::string body =
      earlier.empty() ? "<p class=soft>This is the first run over these tables.</p>\n"
                      : fmt::format("<div class=pair>{}{}</div><p class=soft>{} since {}.</p>\n",
                                    Chart(runs, "error", "Open errors", &AuditTotals::errors),
                                    Chart(runs, "note", "Files opened", &AuditTotals::files_opened),
                                    Plural(std::ssize(runs), "run"), UtcTime(runs[0].started_ms));
  return fmt::format("<section id=trend><h2>Trend</h2>\n{}</section>\n", body);
}

std::string Proven(const Coverage& coverage) {
  if (coverage.files <= 0) return coverage.last_whole_ms ? "no files" : "nothing proven";
  const int64_t proven = std::min(coverage.files_proven, coverage.files);
  return fmt::format(
      "<meter max={} value={}></meter>{}% of {} proven{}", coverage.files, proven,
      proven * 100 / coverage.files, Plural(coverage.files, "file"),
      coverage.oldest_proof_ms ? "<br>oldest proof " + Day(*coverage.oldest_proof_ms) : "");
}

std::string Findings(const Report& table, const Echo& echo) {
  std::string out;
  for (const FindingGroup& group : table.groups) {
    std::string counts = Plural(group.count, "finding");
    if (group.fresh > 0) counts += fmt::format(", {} new", WithCommas(group.fresh));
    if (group.accepted > 0) counts += fmt::format(", {} accepted", WithCommas(group.accepted));
    if (group.rows_at_stake > 0) counts += ", " + Plural(group.rows_at_stake, "row") + " at stake";
    const size_t shown =
        std::min(group.examples.size(), group.severity == Severity::kNote ? 1 : kExamplesShown);
    std::string examples;
    for (const Finding& finding : std::span(group.examples).first(shown))
      examples += Example(table, finding);
    if (const int64_t more = group.count - static_cast<int64_t>(shown); more > 0)
      examples += Tag("small", fmt::format("and {} more", WithCommas(more)));
    out += Item(group.kind, group.severity, counts, examples);
  }
  std::vector<Step> steps = NextSteps(table, echo);
  if (steps.empty()) {
    steps.push_back(
        {fmt::format("explain {}", Describe(table.groups[0].kind).code), "what you can do"});
  }
  for (const Step& step : steps) {
    out += fmt::format("<p>Next: <code class=command>caulk {}</code> <small>{}</small></p>\n",
                       ForHtml(ForTerminal(step.command)), step.purpose);
  }
  return out;
}

std::string Row(const Report& table, size_t rank, const Echo& echo) {
  const std::string_view outcome = OutcomeOf(table);
  const std::string cells =
      fmt::format("<b>{}</b> <span class=name>{}</span> <span>{}</span> <small>{}</small>", outcome,
                  NameOf(table), ForHtml(TableTally(table)), Proven(table.coverage));
  if (table.groups.empty()) {
    return fmt::format("<div class=\"table {}\" id=t{}><div class=row>{}</div></div>\n", outcome,
                       rank, cells);
  }
  return fmt::format(
      "<details class=\"table {}\" id=t{}{}><summary class=row>{}</summary>\n{}</details>\n",
      outcome, rank, rank == 0 && ExitStatus(table) == 1 ? " open" : "", cells,
      Findings(table, echo));
}

}  // namespace

Status WriteAuditHtml(const AuditReport& audit, const Echo& echo, const Sink& sink) {
  sink(Header(audit));
  if (audit.tables.empty()) return {};
  const std::vector<const Report*> by_harm = ByHarm(audit);
  CAULK_ASSIGN(const std::string news, NewsSection(audit, by_harm));
  sink(news + TrendSection(audit));
  sink(
      "<section id=tables><h2>Tables, the most harmed first</h2>\n"
      "<input id=search type=search hidden aria-label=Search placeholder=\"Search tables and "
      "findings\">\n");
  for (size_t rank = 0; rank < by_harm.size(); ++rank) sink(Row(*by_harm[rank], rank, echo));
  sink(fmt::format("</section>\n<script>{}</script>\n", kScript));
  return {};
}

}  // namespace caulk::report
