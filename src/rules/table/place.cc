// Whether readers that are sent to the table find it: its version hint, and its location.

#include "base/text.h"
#include "rules/table/table.h"

namespace caulk::rules {

const FindingInfo kVersionHintWrong = {
    .kind = FindingKind::kVersionHintWrong,
    .code = "TAB014",
    .name = "version-hint-wrong",
    .severity = Severity::kError,
    .summary = "version-hint.text does not name the newest metadata file",
    .impact =
        "PyIceberg and DuckDB show an older state of the table, or fail. With a hint that is "
        "ahead, Java fails too.",
    .cause =
        "A writer died between its commit and the hint, or a copy took the files at different "
        "times.",
    .remedy =
        "Write the hint. One that is ahead may be the last sign of a lost commit, so that needs "
        "--unsafe-fixes."};

const FindingInfo kLocationElsewhere = {
    .kind = FindingKind::kLocationElsewhere,
    .code = "TAB015",
    .name = "location-elsewhere",
    .severity = Severity::kWarning,
    .summary = "the metadata file lies in another place than the files that it names",
    .impact =
        "Readers and writers of this table use the original's files, and its cleanup or expiry "
        "erases them. The check was of those files too.",
    .cause = "The table was copied or moved, and registered with its paths as they were.",
    .remedy =
        "Rewrite the copy's paths with Spark's rewrite_table_path. To check the copy as it is, "
        "name its metadata file and pass --map-prefix."};

void JudgeHint(const catalog::WrongHint& hint, TableFaults& faults) {
  const bool is_ahead = hint.version > hint.newest;
  const std::string says = hint.version        ? fmt::format("it says {}", *hint.version)
                           : hint.text.empty() ? "it is empty"
                                               : "it names no version";
  faults.push_back(TableFault::Make(
      {.file = hint.path, .blocks_commits = is_ahead},
      {kVersionHintWrong, fmt::format("{}, and the newest version is {}", says, hint.newest),
       fmt::format("{:.60}", hint.text), std::to_string(hint.newest)},
      is_ahead
          ? TableFix::Unsafe({Remedy::kWriteHint}, 0,
                             fmt::format("the folder has no trace of version {}, but if it was "
                                         "ever written, what it changed is given up",
                                         *hint.version))
          : TableFix::Safe({Remedy::kWriteHint})));
}

void JudgeLocation(std::string_view metadata_location, std::string_view elsewhere,
                   TableFaults& faults) {
  faults.push_back(TableFault::Make(
      {.file = std::string(metadata_location)},
      {kLocationElsewhere, fmt::format("it records the table's files under {}", elsewhere),
       std::string(elsewhere)},
      TableFix::Manual("")));
}

}  // namespace caulk::rules
