#include "report/next_steps.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"

namespace caulk::report {
namespace {

/// Whether a finding has this fix, and the plan leaves it out.
bool HasUnplanned(const Report& report, Severity severity, FixSafety fix) {
  return std::ranges::any_of(report.groups, [&](const FindingGroup& group) {
    return group.severity == severity && group.fix == fix && group.planned < group.count;
  });
}

void AddRepairSteps(const Report& report, const std::string& repair, std::vector<Step>& steps) {
  const auto unfixed = std::ranges::find_if(report.groups, [](const FindingGroup& group) {
    return group.severity == Severity::kError && group.fix != FixSafety::kSafe &&
           group.planned < group.count;
  });
  if (unfixed != report.groups.end()) {
    steps.push_back({fmt::format("explain {}", Describe(unfixed->kind).code), "what you can do"});
  }
  if ((report.command == Command::kCheck || report.command == Command::kAudit) &&
      HasUnplanned(report, Severity::kError, FixSafety::kSafe)) {
    steps.push_back({repair, "shows the safe fixes and asks before writing"});
  }
  if (HasUnplanned(report, Severity::kError, FixSafety::kUnsafe)) {
    steps.push_back(
        {repair + " --unsafe-fixes --dry-run", "shows what the unsafe fixes would cost"});
  }
  if (steps.empty() && HasUnplanned(report, Severity::kWarning, FixSafety::kSafe)) {
    steps.push_back({repair + " --fix-warnings", "shows the fixes and asks before writing"});
  }
}

/// What comes before any repair, if anything does.
std::optional<Step> RecoveryStep(const Report& report, const std::string& table, const Echo& echo) {
  if (report.command == Command::kRecover && report.dry_run && report.plan.fixes > 0) {
    const bool lacks_flag =
        report.plan.unsafe && echo.fixes.find(" --unsafe-fixes") == std::string::npos;
    return Step{"recover " + table + echo.fixes + (lacks_flag ? " --unsafe-fixes" : ""),
                "asks, then carries out this plan"};
  }
  if (report.command == Command::kRecover && *report.committed)
    return Step{"check " + table, "shows the table as it is now"};
  if (std::ranges::any_of(report.groups, [](const FindingGroup& group) {
        return group.kind == FindingKind::kCatalogBehind && group.severity == Severity::kError;
      })) {
    return Step{"recover " + table, "asks, then points the catalog at the newest metadata"};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Step> NextSteps(const Report& report, const Echo& echo) {
  // A plan remembers its connection, so after `apply` the arguments are not all known.
  if (report.command == Command::kApply) return {};
  const std::string table = ForShell(WithoutSecrets(report.table)) + echo.connection;
  if (!report.committed) return {{"check " + table + echo.selection, "shows whether it landed"}};
  if (report.error || report.detached || report.command == Command::kUndo) return {};
  if (const std::optional<Step> step = RecoveryStep(report, table, echo)) return {*step};

  std::vector<Step> steps;
  if (report.dry_run && report.plan.fixes > 0 && report.plan.folder.empty()) {
    steps.push_back(
        {"repair " + table + echo.selection + echo.fixes, "asks, then commits this plan"});
  } else if (report.dry_run && report.plan.fixes > 0) {
    const bool unsafe = std::ranges::any_of(report.groups, [](const FindingGroup& group) {
      return group.fix == FixSafety::kUnsafe && group.planned > 0;
    });
    steps.push_back(
        {fmt::format("apply {} --expect {}{}{}", ForShell(report.plan.folder), report.plan.digest,
                     unsafe ? " --unsafe-fixes" : "", echo.connection),
         "asks, then commits this plan"});
  }
  AddRepairSteps(report, "repair " + table + echo.selection, steps);
  if (*report.committed && report.plan.undoable) {
    const std::string id =
        report.new_snapshot_id ? fmt::format(" {}", *report.new_snapshot_id) : "";
    steps.push_back({"undo " + table + id, "takes this repair back, should you need to"});
  }
  return steps;
}

}  // namespace caulk::report
