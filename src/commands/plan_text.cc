#include "commands/plan_text.h"

#include "base/error.h"
#include "base/escape.h"
#include "base/scalar.h"
#include "base/text.h"

namespace caulk::commands {
namespace {

constexpr int64_t kMaxFixesListed = 10'000;

std::string Heading(const Report& report) {
  std::string text;
  const auto line = [&](std::string_view name, std::string_view value) {
    text += fmt::format("{:<10}{}\n", name, ForTerminal(value));
  };
  const PlanSummary& plan = report.plan;
  line("table", WithoutSecrets(report.table));
  line("branch", report.branch);
  line("snapshot", report.snapshot_id ? std::to_string(*report.snapshot_id) : "none");
  line("depth", ToString(report.depth));
  if (plan.fixes == 0) return text + "\nThere is nothing to commit.\n";
  if (report.counts.files_restored > 0)
    line("restore", Plural(report.counts.files_restored, "file"));
  line("commit", fmt::format("{}, with {} and {} rewritten", plan.operation,
                             Plural(plan.fixes, "fix", "fixes"),
                             Plural(report.counts.manifests_rewritten, "manifest")));
  line("rows",
       fmt::format("{} recorded before, {} after; {}", WithCommas(report.counts.total_rows),
                   WithCommas(WrappingAdd(report.counts.total_rows, plan.row_change)),
                   plan.changes_rows ? "readers will see other rows" : "the rows themselves stay"));
  for (const FindingGroup& group : report.groups) {
    if (group.planned > 0)
      line("fixes", fmt::format("{} {} ({})", WithCommas(group.planned), Describe(group.kind).name,
                                ToString(group.fix)));
  }
  return text;
}

std::string Item(const Finding& finding) {
  std::string text = fmt::format("  {}{}{}: {}\n", Describe(finding.kind).name,
                                 finding.column.empty() ? "" : " of ", ForTerminal(finding.column),
                                 ForTerminal(finding.message));
  if (finding.recorded)
    text += fmt::format("    before  {}\n    after   {}\n", ForTerminal(*finding.recorded),
                        ForTerminal(finding.actual.value_or("none")));
  if (!finding.advice.empty())
    text += fmt::format("    {:<8}{}\n", ToString(finding.fix), ForTerminal(finding.advice));
  return text;
}

}  // namespace

Result<std::string> PlanText(const Report& report) {
  std::string text = Heading(report);
  std::string last_path;
  int64_t fixes = 0;
  CAULK_TRY(report.findings->ForEach([&](const Finding& finding) {
    if (!finding.planned || ++fixes > kMaxFixesListed) return;
    const std::string& path = finding.file.empty() ? finding.manifest : finding.file;
    if (path != last_path || fixes == 1)
      text += fmt::format("\n{}\n", path.empty() ? "the snapshot" : ForTerminal(path));
    last_path = path;
    text += Item(finding);
  }));
  if (fixes > kMaxFixesListed)
    text += fmt::format("\n... and {} more\n", WithCommas(fixes - kMaxFixesListed));
  return text;
}

}  // namespace caulk::commands
