#include "findings/selection.h"

namespace caulk::findings {

bool Selection::Takes(const Finding& finding) const {
  const bool by_severity = finding.severity == Severity::kError     ? errors
                           : finding.severity == Severity::kWarning ? warnings
                                                                    : notes;
  return by_severity && restores != finding.source.empty() &&
         (finding.fix == FixSafety::kSafe || (finding.fix == FixSafety::kUnsafe && unsafe &&
                                              std::ranges::count(refused, finding.kind) == 0)) &&
         (only.empty() || std::ranges::count(only, finding.kind) > 0);
}

bool Selection::Drops(const EntryRecord& record) const {
  return std::ranges::any_of(record.faults, [&](const Fault& fault) {
    return fault.Find(EntryField::kEntry) != nullptr && Takes(fault.finding);
  });
}

bool Selection::TakesAny(const EntryRecord& record) const {
  return std::ranges::any_of(record.faults,
                             [&](const Fault& fault) { return Takes(fault.finding); });
}

bool Selection::Repairs(const EntryRecord& record) const {
  bool incorrect = false;
  for (const Fault& fault : record.faults) {
    if (fault.finding.severity != Severity::kError) continue;
    if (!Takes(fault.finding)) return Drops(record);
    incorrect = true;
  }
  return incorrect;
}

}  // namespace caulk::findings
