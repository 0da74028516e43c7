#include "report/audit_phrases.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/scalar.h"
#include "base/text.h"
#include "report/blame.h"
#include "report/phrases.h"

namespace caulk::report {
namespace {

using Counted = std::pair<int64_t, std::string_view>;

/// Such as " (1 new, 2 accepted)", without the zeros.
std::string InBrackets(std::initializer_list<Counted> counts) {
  std::string text;
  for (const auto& [count, word] : counts) {
    if (count > 0)
      text += fmt::format("{}{} {}", text.empty() ? " (" : ", ", WithCommas(count), word);
  }
  return text.empty() ? text : text + ")";
}

auto HarmOf(const Report& table) {
  int64_t rows = 0;
  int64_t warnings = 0;
  for (const FindingGroup& group : table.groups) {
    const int64_t open = group.count - group.accepted;
    if (group.severity == Severity::kError && open > 0)
      rows = WrappingAdd(rows, group.rows_at_stake);
    if (group.severity == Severity::kWarning) warnings += open;
  }
  return std::tuple(rows, table.errors_remaining, table.error.has_value(), warnings,
                    !table.complete, table.verdict == Verdict::kDamaged);
}

void AddOnce(std::span<const std::string> more, std::set<std::string_view>& seen,
             std::vector<std::string>& all) {
  for (const std::string& text : more) {
    if (seen.insert(text).second) all.push_back(text);
  }
}

}  // namespace

std::optional<Verdict> VerdictOf(const AuditReport& audit) {
  if (audit.tables.empty()) return std::nullopt;
  if (audit.totals.damaged > 0) return Verdict::kDamaged;
  const bool saw_all = audit.totals.sound == std::ssize(audit.tables) && audit.failures.empty();
  return saw_all ? Verdict::kSound : Verdict::kIncomplete;
}

std::vector<const Report*> ByHarm(const AuditReport& audit) {
  std::vector<const Report*> tables;
  tables.reserve(audit.tables.size());
  for (const Report& table : audit.tables) tables.push_back(&table);
  std::ranges::stable_sort(tables, std::greater(), [](const Report* t) { return HarmOf(*t); });
  return tables;
}

Result<std::vector<News>> NewsOf(const Report& table) {
  std::vector<News> news;
  const auto has_news = [](const FindingGroup& group) {
    return group.fresh > 0 && group.severity > Severity::kNote;
  };
  if (std::ranges::none_of(table.groups, has_news)) return news;
  CAULK_TRY(table.findings->ForEach([&](const Finding& finding) {
    if (finding.status != FindingStatus::kNew || finding.severity == Severity::kNote) return;
    auto same = std::ranges::find_if(news, [&](const News& each) {
      return each.first.kind == finding.kind && each.first.severity == finding.severity;
    });
    if (same == news.end()) same = news.insert(same, {.first = finding});
    ++same->count;
  }));
  std::ranges::stable_sort(news, std::greater(),
                           [](const News& each) { return each.first.severity; });
  return news;
}

std::vector<WriterSummary> WritersOf(const AuditReport& audit) {
  std::vector<WriterSummary> writers;
  for (const Report& table : audit.tables) MergeWriters(table.writers, writers);
  return writers;
}

std::vector<std::string> WarningsOf(const AuditReport& audit) {
  std::set<std::string_view> seen;
  std::vector<std::string> all;
  AddOnce(audit.warnings, seen, all);
  for (const Report& table : audit.tables) AddOnce(table.warnings, seen, all);
  return all;
}

std::vector<std::string> RestsOn(const AuditReport& audit) {
  std::set<std::string_view> seen;
  std::vector<std::string> all;
  for (const Report& table : audit.tables) AddOnce(table.rests_on, seen, all);
  return all;
}

std::string TableTally(const Report& table) {
  if (table.error) return table.error->message;
  int64_t fresh = 0;
  int64_t accepted = 0;
  for (const FindingGroup& group : table.groups) {
    fresh += group.fresh;
    accepted += group.accepted;
  }
  std::string text = TallySentence(table) + InBrackets({{fresh, "new"}, {accepted, "accepted"}});
  if (table.resolved_count > 0)
    text += fmt::format("; {} resolved", WithCommas(table.resolved_count));
  return table.rests_on.empty() ? text : text + "; rests on " + RestsOnPhrase(table);
}

std::string FleetTally(const AuditReport& audit) {
  const AuditTotals& totals = audit.totals;
  std::string text =
      Plural(std::ssize(audit.tables), "table") + InBrackets({{totals.damaged, "damaged"},
                                                              {totals.failed, "failed"},
                                                              {totals.incomplete, "incomplete"},
                                                              {totals.sound, "sound"}});
  text += totals.errors == 0 ? ", no open errors" : ", " + Plural(totals.errors, "open error");
  if (totals.warnings > 0) text += ", " + Plural(totals.warnings, "open warning");
  if (totals.fresh > 0) text += "; " + Plural(totals.fresh, "new finding");
  if (totals.accepted > 0) text += fmt::format("; {} accepted", WithCommas(totals.accepted));
  if (totals.resolved > 0) text += fmt::format("; {} resolved", WithCommas(totals.resolved));
  if (!audit.failures.empty()) text += "; " + Plural(std::ssize(audit.failures), "other failure");
  const std::vector<std::string> rests_on = RestsOn(audit);
  return text + (rests_on.empty() ? "." : ". This rests on " + JoinWithAnd(rests_on) + ".");
}

std::string WorkSentence(const AuditReport& audit) {
  const AuditTotals& totals = audit.totals;
  std::string text = fmt::format("Opened {} of {} in {:.{}f} s", WithCommas(totals.files_opened),
                                 Plural(totals.files, "file"), totals.elapsed_seconds,
                                 totals.elapsed_seconds < 1 ? 2 : 1);
  if (audit.traffic.requests > 0) {
    text += fmt::format(", with {} that read {}", Plural(audit.traffic.requests, "request"),
                        ByteSize(audit.traffic.bytes_read));
  }
  int64_t oldest_ms = totals.started_ms;
  for (const Report& table : audit.tables)
    oldest_ms = std::min(oldest_ms, table.coverage.oldest_proof_ms.value_or(oldest_ms));
  text += '.';
  if (oldest_ms < totals.started_ms) {
    text += fmt::format(" {} are proven, none earlier than {}.", WithCommas(totals.files_proven),
                        UtcTime(oldest_ms));
  }
  return audit.budget_ran_out ? text + " The budget ran out: the next run goes on from here."
                              : text;
}

}  // namespace caulk::report
