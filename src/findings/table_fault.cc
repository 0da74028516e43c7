#include "findings/table_fault.h"

#include "base/escape.h"

namespace caulk::findings {

TableFix TableFix::After(std::string_view tried) && {
  if (safety_ != FixSafety::kSafe && !tried.empty())
    advice_.append(advice_.empty() ? "" : "; ").append(tried);
  return std::move(*this);
}

TableFault TableFault::Make(const Place& place, Claim claim, TableFix fix) {
  Finding finding = std::move(claim).ToFinding();
  finding.fix = fix.safety_;
  finding.advice = std::move(fix.advice_);
  finding.rows_at_stake = fix.rows_;
  if (fix.remedy_.restore) finding.source = WithoutSecrets(fix.remedy_.restore->source);
  finding.file = place.file;
  finding.manifest = place.manifest ? place.manifest->path : "";
  finding.snapshot_id = place.snapshot_id;
  return {std::move(finding), std::move(fix.remedy_), place.index, place.blocks_commits};
}

}  // namespace caulk::findings
