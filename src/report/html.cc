// The HTML report, in two passes over the findings. The first counts them by partition and by
// snapshot, for the charts. The second embeds them for the list: all if they are few, else a sample
// that has some of every group and of every bar, so that no filter leads to an empty list.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <unordered_map>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "report/blame.h"
#include "report/html_assets.h"
#include "report/json_writer.h"
#include "report/next_steps.h"
#include "report/phrases.h"
#include "report/render.h"

namespace caulk::report {
namespace {

constexpr int64_t kListedFindings = 5000;
constexpr int64_t kListedPerBar = 20;
constexpr size_t kBars = 15;
constexpr size_t kCountedLabels = 200'000;
constexpr size_t kSnapshotTiles = 2000;

struct Bar {
  std::array<int64_t, 3> by_severity{};
  int64_t listed = 0;
  std::string caption;  ///< Shown below its label.

  int64_t total() const { return by_severity[0] + by_severity[1] + by_severity[2]; }
  auto gravity() const { return std::tie(by_severity[2], by_severity[1], by_severity[0]); }
};

/// Findings counted under a label, such as their partition.
class Chart {
 public:
  Chart(std::string_view subject, std::string_view unlabelled)
      : subject_(subject), unlabelled_(unlabelled) {}

  void Add(const std::string& label, Severity severity) {
    const bool fits = bars_.size() < kCountedLabels || bars_.contains(label);
    ++(fits ? bars_[label] : rest_).by_severity.at(static_cast<size_t>(severity));
  }

  /// Has the bar of a snapshot say when and how that was made.
  void Caption(const std::string& label, const Origin& origin) {
    const auto bar = bars_.find(label);
    if (bar == bars_.end() || !bar->second.caption.empty() || !origin.timestamp_ms) return;
    const std::string engine = EngineName(origin.engine, origin.version);
    bar->second.caption = fmt::format("{} {}{}", UtcTime(*origin.timestamp_ms), origin.operation,
                                      engine.empty() ? "" : " by " + engine);
  }

  /// Keeps the gravest bars, and sums the others.
  void Trim() {
    for (const auto& [label, bar] : bars_) order_.push_back(label);
    const auto kept = order_.begin() + std::min(kBars, order_.size());
    std::partial_sort(order_.begin(), kept, order_.end(), [&](const auto& a, const auto& b) {
      return std::pair(bars_[b].gravity(), std::string_view(a)) <
             std::pair(bars_[a].gravity(), std::string_view(b));
    });
    for (const std::string& label : std::span(kept, order_.end())) {
      const Bar bar = bars_.extract(label).mapped();
      for (size_t i = 0; i < bar.by_severity.size(); ++i)
        rest_.by_severity[i] += bar.by_severity[i];
    }
    order_.erase(kept, order_.end());
  }

  /// Whether this label has a bar that still lacks examples.
  bool WantsExample(const std::string& label) {
    const auto bar = bars_.find(label);
    return bar != bars_.end() && bar->second.listed++ < kListedPerBar;
  }

  std::string Html(std::string_view title) const {
    int64_t longest = 1;
    for (const auto& [label, bar] : bars_) longest = std::max(longest, bar.total());
    std::string out = fmt::format("<section><h2>{}</h2>\n", title);
    for (const std::string& label : order_) out += BarHtml(label, bars_.at(label), longest);
    if (rest_.total() > 0) {
      out += fmt::format("<p class=soft>Other {}s have {} in all, with {}.</p>", subject_,
                         Plural(rest_.total(), "finding"), Plural(rest_.by_severity[2], "error"));
    }
    return out + "</section>\n";
  }

 private:
  std::string BarHtml(const std::string& label, const Bar& bar, int64_t longest) const {
    std::string segments;
    for (const Severity severity : {Severity::kError, Severity::kWarning, Severity::kNote}) {
      const int64_t count = bar.by_severity.at(static_cast<size_t>(severity));
      if (count == 0) continue;
      segments +=
          fmt::format(R"(<i class={} style="width:{:.1f}%" title="{}"></i>)", ToString(severity),
                      100.0 * count / longest, Plural(count, ToString(severity)));
    }
    return fmt::format(R"(<button class=bar data-by={0} data-value="{1}" title="{2}">)"
                       "<div><code>{2}</code><small>{5}</small></div><span>{3}</span><small>{4}</"
                       "small></button>\n",
                       subject_, ForHtml(label), ForHtml(label.empty() ? unlabelled_ : label),
                       segments, WithCommas(bar.total()), ForHtml(bar.caption));
  }

  std::string_view subject_;
  std::string_view unlabelled_;
  std::unordered_map<std::string, Bar> bars_;
  std::vector<std::string> order_;
  Bar rest_;
};

std::string SnapshotLabel(const Finding& finding) {
  return finding.snapshot_id ? std::to_string(*finding.snapshot_id) : "";
}

std::string Head(const Report& report, std::string_view verdict) {
  return fmt::format(
      "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
      "<title>{}: {}</title>\n<style>{}</style>\n",
      ForHtml(WithoutSecrets(report.table)), verdict, kHtmlStyle);
}

std::string Header(const Report& report, std::string_view verdict, const Echo& echo,
                   int64_t time_ms) {
  std::string out = fmt::format("<header class={0}><h1><b>{0}</b> {1}</h1>\n", verdict,
                                ForHtml(WithoutSecrets(report.table)));
  const auto add = [&](std::string_view tone, std::string_view lead, std::string_view text) {
    out += fmt::format("<p class=\"{}\">{}{}</p>\n", tone, lead, ForHtml(text));
  };
  if (report.verdict) add("", "Found ", TallySentence(report) + ".");
  if (!report.rests_on.empty()) add("warning", "<b>Rests on</b> ", RestsOnPhrase(report) + ".");
  if (const std::string writers = WritersPhrase(report.writers); !writers.empty())
    add("", "Of the errors and warnings, ", writers + ".");
  add("soft", "", TableSentence(report) + ", as of " + UtcTime(time_ms));
  if (report.error) add("error", "<b>Stopped:</b> ", report.error->message);
  if (report.verdict) add("soft", "", CheckedSentence(report));
  for (const std::string& phrase : report.not_checked) add("soft", "Not checked: ", phrase);
  for (const std::string& warning : report.warnings) add("warning", "<b>Warning:</b> ", warning);
  std::string plan;
  for (const std::string& sentence : PlanSentences(report)) plan += sentence + " ";
  if (!plan.empty()) add("note", "<b>Plan:</b> ", plan);
  if (report.committed.value_or(false)) {
    add("sound", "<b>Committed:</b> ", report.metadata_location);
  }
  for (const Step& step : NextSteps(report, echo)) {
    out += fmt::format("<p>Next: <code class=command>caulk {}</code> <small>{}</small></p>\n",
                       ForHtml(step.command), step.purpose);
  }
  return out + "</header>\n";
}

std::string Snapshots(const Report& report) {
  if (report.snapshots.empty()) return {};
  std::vector<SnapshotHealth> snapshots = report.snapshots;
  std::ranges::stable_sort(snapshots, {}, &SnapshotHealth::timestamp_ms);
  const auto shown = std::span(snapshots).last(std::min(snapshots.size(), kSnapshotTiles));
  std::string tiles;
  std::string refs;
  for (const SnapshotHealth& snapshot : shown) {
    tiles +=
        fmt::format(R"(<i class={0} title="{1}, {2} at {3}: {0}, {4}"></i>)",
                    ToString(snapshot.verdict), snapshot.snapshot_id, ForHtml(snapshot.operation),
                    UtcTime(snapshot.timestamp_ms), Plural(snapshot.errors, "error"));
    for (const std::string& ref : snapshot.refs) {
      refs += fmt::format("<p class={0}>{1} is <b>{0}</b> at {2}</p>", ToString(snapshot.verdict),
                          ForHtml(ref), snapshot.snapshot_id);
    }
  }
  return fmt::format(
      "<section><h2>Safe to travel to: {} of {}</h2><small>The newest {}, from old to new. Point "
      "at one for its id.</small><div class=strip>{}</div>{}</section>\n",
      WithCommas(std::ranges::count(snapshots, Verdict::kSound, &SnapshotHealth::verdict)),
      Plural(std::ssize(snapshots), "snapshot"), WithCommas(std::ssize(shown)), tiles, refs);
}

std::string Groups(const Report& report) {
  std::string out = "<section><h2>What is wrong</h2>\n";
  for (const FindingGroup& group : report.groups) {
    const FindingInfo& info = Describe(group.kind);
    const std::string stake =
        group.rows_at_stake == 0
            ? ""
            : ", with " + RowsOfTotal(group.rows_at_stake, report.counts.total_rows) + " at stake";
    out += fmt::format(
        "<details class={}><summary><b>{}</b> {} <small>{}, fix: {}{}</small></summary>"
        "<p><strong>Impact.</strong> {}<p><strong>Cause.</strong> {}<p><strong>Fix.</strong> {}"
        "</details>\n",
        ToString(group.severity), info.name, ForHtml(info.summary),
        Plural(group.count, ToString(group.severity)), ToString(group.fix), stake,
        ForHtml(info.impact), ForHtml(info.cause), ForHtml(info.remedy));
  }
  return out + "</section>\n";
}

void WriteRow(const Report& report, const Finding& finding, JsonWriter& json) {
  const std::string_view path = finding.file.empty() ? finding.manifest : finding.file;
  json.Open('{');
  json.Field("code", Describe(finding.kind).code);
  json.Field("name", Describe(finding.kind).name);
  json.Field("severity", ToString(finding.severity));
  json.Field("fix", ToString(finding.fix));
  json.Field("file", ForTerminal(ShortPath(path, report)));
  json.Field("column", ForTerminal(finding.column));
  json.Field("message", ForTerminal(finding.message));
  json.Field("advice", ForTerminal(finding.advice));
  json.Field("partition", ForTerminal(finding.partition));
  json.Field("snapshot", SnapshotLabel(finding));
  json.Field("origin", ForTerminal(OriginPhrase(finding)));
  json.Field("witness", ForTerminal(finding.witness));
  json.Close('}');
}

Status WriteFindings(const Report& report, const Sink& sink) {
  Chart partitions("partition", "(no partition)");
  Chart snapshots("snapshot", "(the table as a whole)");
  int64_t total = 0;
  CAULK_TRY(report.findings->ForEach([&](const Finding& finding) {
    ++total;
    partitions.Add(finding.partition, finding.severity);
    const std::string snapshot = SnapshotLabel(finding);
    snapshots.Add(snapshot, finding.severity);
    if (finding.origin.snapshot_id == finding.snapshot_id)
      snapshots.Caption(snapshot, finding.origin);
  }));
  partitions.Trim();
  snapshots.Trim();

  const int64_t per_group =
      total <= kListedFindings ? total : kListedFindings / std::ssize(report.groups);
  std::map<std::tuple<FindingKind, Severity, FixSafety>, int64_t> listed;
  JsonWriter json;
  json.Open('{');
  json.Field("total", total);
  json.Open('[', "findings");
  CAULK_TRY(report.findings->ForEach([&](const Finding& finding) {
    const bool for_group = listed[{finding.kind, finding.severity, finding.fix}]++ < per_group;
    const bool for_partition = partitions.WantsExample(finding.partition);
    const bool for_snapshot = snapshots.WantsExample(SnapshotLabel(finding));
    if (for_group || for_partition || for_snapshot) WriteRow(report, finding, json);
  }));
  json.Close(']');
  json.Close('}');

  sink(fmt::format("<div class=pair>{}{}</div>", partitions.Html("By partition"),
                   snapshots.Html("By the snapshot that added the file")));
  sink(kHtmlFindings);
  sink(fmt::format("<script id=data type=application/json>{}</script>\n<script>{}</script>\n",
                   json.text(), kHtmlScript));
  return {};
}

}  // namespace

Status WriteHtml(const Report& report, const Sink& sink, const Echo& echo,
                 std::optional<int64_t> time_ms) {
  const std::string_view verdict = report.verdict ? ToString(*report.verdict) : "unfinished";
  sink(Head(report, verdict) + Header(report, verdict, echo, time_ms.value_or(NowMs())) +
       Snapshots(report));
  if (report.groups.empty()) return {};
  sink(Groups(report));
  return report.findings ? WriteFindings(report, sink) : Status();
}

}  // namespace caulk::report
