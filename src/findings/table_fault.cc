#include "findings/table_fault.h"

namespace caulk::findings {

TableFault TableFault::Make(const Place& place, Claim claim, TableFix fix) {
  Finding finding = std::move(claim).ToFinding();
  finding.fix = fix.safety_;
  finding.advice = std::move(fix.advice_);
  finding.rows_at_stake = fix.rows_;
  finding.file = place.file;
  finding.manifest = place.manifest ? place.manifest->path : "";
  finding.snapshot_id = place.snapshot_id;
  return {std::move(finding), std::move(fix.remedy_), place.index, place.blocks_commits};
}

}  // namespace caulk::findings
