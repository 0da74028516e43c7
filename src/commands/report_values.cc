// The names of a report's values, and the exit status that it comes to.

#include <algorithm>

#include "caulk/audit.h"
#include "caulk/report.h"

namespace caulk {
namespace {

constexpr std::string_view kDepthNames[] = {"metadata", "sizes", "footers", "data"};

bool FailsOnMilderFinding(const Report& report) {
  return std::ranges::any_of(report.groups, [&](const FindingGroup& group) {
    return group.severity >= report.fail_on && group.severity < Severity::kError &&
           group.count > group.accepted;
  });
}

/// Whether all that an audit could not see is files that somebody has accepted as out of reach.
bool HasAcceptedItsGaps(const Report& report) {
  const auto gaps =
      std::ranges::find(report.groups, FindingKind::kFileUnchecked, &FindingGroup::kind);
  return !report.coverage.is_cut && gaps != report.groups.end() && gaps->accepted == gaps->count;
}

/// An unknown commit and an incomplete look share a status, but not a rank.
constexpr int kCommitUnknown = -1;

auto RankOf(int status) {
  constexpr int kMildestFirst[] = {0, 3, 1, 4, kCommitUnknown, 2, 130};
  return std::ranges::find(kMildestFirst, status) - kMildestFirst;
}

int Gravest(int status, std::span<const Error> failures) {
  for (const Error& failure : failures)
    status = std::ranges::max(status, ExitStatus(Report{.error = failure}), {}, RankOf);
  return status;
}

}  // namespace

std::string_view ToString(Depth depth) { return kDepthNames[static_cast<size_t>(depth)]; }

std::optional<Depth> ParseDepth(std::string_view name) {
  const auto* found = std::ranges::find(kDepthNames, name);
  if (found == std::end(kDepthNames)) return std::nullopt;
  return static_cast<Depth>(found - kDepthNames);
}

std::string_view ToString(Verdict verdict) {
  constexpr std::string_view kNames[] = {"sound", "incomplete", "damaged"};
  return kNames[static_cast<size_t>(verdict)];
}

std::string_view ToString(FileDifference::Kind kind) {
  constexpr std::string_view kNames[] = {"missing", "differs", "shared", "only-in-copy",
                                         "unchecked"};
  return kNames[static_cast<size_t>(kind)];
}

int ExitStatus(const Report& report) {
  if (report.error) {
    switch (report.error->kind) {
      case ErrorKind::kInterrupted:
        return 130;
      case ErrorKind::kUsage:
      case ErrorKind::kConfig:
      case ErrorKind::kUnsupported:
        return 2;
      case ErrorKind::kCommitUnknown:
        return 3;
      case ErrorKind::kConflict:
      case ErrorKind::kStalePlan:
      case ErrorKind::kDeclined:
        return 4;
      default:
        break;
    }
  }
  if (report.errors_remaining > 0 || FailsOnMilderFinding(report)) return 1;
  return report.error || (!report.complete && !HasAcceptedItsGaps(report)) ? 3 : 0;
}

int OverallExitStatus(std::span<const Report> reports) {
  const auto rank = [](const Report& report) {
    const bool unknown = report.error && report.error->kind == ErrorKind::kCommitUnknown;
    return RankOf(unknown ? kCommitUnknown : ExitStatus(report));
  };
  return reports.empty() ? 0 : ExitStatus(*std::ranges::max_element(reports, {}, rank));
}

int ExitStatus(const AuditReport& audit) {
  if (audit.error) return Gravest(0, {&*audit.error, 1});
  const int status = OverallExitStatus(audit.tables);
  return Gravest(status == 0 && audit.budget_ran_out ? 3 : status, audit.failures);
}

int ExitStatus(const TableListing& listing) { return Gravest(0, listing.failures); }

}  // namespace caulk
