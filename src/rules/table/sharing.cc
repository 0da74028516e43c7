#include "rules/table/sharing.h"

#include <fmt/core.h>

#include "base/text.h"
#include "rules/kinds.h"

namespace caulk::rules {

using findings::TableFault;
using findings::TableFix;

const FindingInfo kFileShared = {
    .kind = FindingKind::kFileShared,
    .code = "DAT010",
    .name = "file-shared",
    .severity = Severity::kWarning,
    .summary = "live files are live in another table too",
    .impact =
        "Once either table has deleted or compacted them, its expiry erases them under the other. "
        "So does dropping it with PURGE.",
    .cause =
        "A table was registered twice, or made from another's files by `add_files` or `snapshot`. "
        "Only `caulk audit` looks for this.",
    .remedy =
        "Rewrite one table's files into a location of its own, or drop it without PURGE. Until "
        "then, set `gc.enabled=false` on both."};

void JudgeSharing(const Sharing& sharing, findings::TableFaults& faults) {
  if (sharing.locations_overlap) {
    const std::string_view how = sharing.location == sharing.other_location ? "is also"
                                 : sharing.location.size() < sharing.other_location.size()
                                     ? "holds"
                                     : "lies in";
    faults.push_back(TableFault::Make(
        {.file = sharing.location},
        {kLocationShared, fmt::format("it {} the location of {}", how, sharing.other), std::nullopt,
         sharing.other},
        TableFix::Manual("")));
  }
  if (sharing.files == 0) return;
  faults.push_back(TableFault::Make(
      {.file = sharing.first_file},
      {kFileShared,
       sharing.files == 1 ? fmt::format("it is live in {} too", sharing.other)
                          : fmt::format("it and {} are live in {} too",
                                        Plural(sharing.files - 1, "other file"), sharing.other),
       std::nullopt, sharing.other},
      TableFix::Manual("")));
}

std::optional<std::string> SharedWith(const Finding& finding) {
  const bool is_ours = finding.kind == FindingKind::kFileShared ||
                       (finding.kind == FindingKind::kLocationShared && !finding.recorded);
  return is_ours ? finding.actual : std::nullopt;
}

}  // namespace caulk::rules
