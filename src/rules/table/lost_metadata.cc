// A metadata file that is missing or unreadable.

#include <fmt/core.h>

#include "base/escape.h"
#include "base/text.h"
#include "rules/table/table.h"

namespace caulk::rules {

const FindingInfo kMetadataMissing = {
    .kind = FindingKind::kMetadataMissing,
    .code = "SNP002",
    .name = "metadata-missing",
    .severity = Severity::kError,
    .summary = "the table's current metadata file is missing or unreadable",
    .impact = "The table does not load.",
    .cause =
        "A writer cleaned up after a commit that had in fact succeeded, or a lifecycle rule "
        "removed the file.",
    .remedy =
        "Restore the file from an older version, or from --restore-from. Failing that, "
        "--unsafe-fixes points the catalog at the newest "
        "metadata file that is proven to be this table's, and later commits are lost. If none is "
        "left, `caulk recover TABLE --from FOLDER --unsafe-fixes` rebuilds one."};

namespace {

TableFix Choose(const evidence::MetadataSearch& search) {
  const evidence::CopySearch& copies = search.copies;
  if (copies.restore) return TableFix::Restoring(*copies.restore, copies.account);
  if (copies.is_unsettled) return TableFix::Manual("");
  if (!search.earlier) return TableFix::Manual("no earlier metadata file is left");
  const evidence::EarlierMetadata& earlier = *search.earlier;
  if (!earlier.is_proven) {
    return TableFix::Manual(fmt::format(
        "the folder has metadata of a table with UUID {}, but nothing proves that it is "
        "this one and not another that shares the folder",
        earlier.uuid));
  }
  const std::string later =
      search.later_list.empty()
          ? ""
          : fmt::format(
                "if the commit whose list is left was to this branch, keep it instead with: caulk "
                "recover TABLE --unsafe-fixes --from {}",
                ForShell(search.later_list));
  return TableFix::Unsafe(
             {Remedy::kRepoint, earlier.path}, 0,
             fmt::format("going back to {}, with its {}, loses every commit made after "
                         "it; their rows cannot be counted",
                         earlier.path, Plural(earlier.rows, "row")))
      .After(later);
}

}  // namespace

void JudgeLostMetadata(std::string_view location, const Error& cause,
                       const evidence::MetadataSearch& search, TableFaults& faults) {
  findings::Claim claim{kMetadataMissing, cause.message};
  if (search.earlier && search.earlier->is_proven) claim.actual = search.earlier->path;
  faults.push_back(TableFault::Make({.file = std::string(location), .blocks_commits = true},
                                    std::move(claim), Choose(search).After(search.copies.account)));
}

}  // namespace caulk::rules
