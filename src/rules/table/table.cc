#include "rules/table/table.h"

namespace caulk::rules {

void MetadataFaults::Add(findings::Claim claim, Harm harm, TableFix fix) {
  claim.severity = harm == Harm::kUnwelcome ? Severity::kWarning : Severity::kError;
  faults_.push_back(TableFault::Make({.file = std::string(subject_.metadata_location),
                                      .blocks_commits = harm >= Harm::kUnloadable},
                                     std::move(claim), std::move(fix)));
  faults_.back().obscures_files = harm == Harm::kObscuring;
}

void MetadataFaults::Mend(findings::Claim claim, Harm harm, std::vector<MetadataEdit> edits,
                          std::string how) {
  Add(std::move(claim), harm,
      TableFix::Safe({.action = Remedy::kEdit, .edits = std::move(edits)}, std::move(how)));
}

void MetadataFaults::Leave(findings::Claim claim, Harm harm) {
  Add(std::move(claim), harm,
      TableFix::Manual(harm < Harm::kUnloadable
                           ? ""
                           : "correct a copy of the file, or take one from before the fault, and "
                             "pass it to: caulk recover TABLE --from FILE"));
}

void JudgeMetadata(const TableSubject& subject, TableFaults& faults) {
  MetadataFaults own(subject, faults);
  if (!JudgeMetadataForm(subject, own)) return;
  JudgeSchemas(subject.table, own);
  JudgeLayout(subject.table, own);
  JudgeCounters(subject.table, own);
  JudgeRefs(subject.table, own);
  JudgeLogs(subject, own);
  JudgeProperties(subject.table, own);
  JudgeCommitsLeftBehind(subject.table, own);
  JudgeIds(subject.table, own);
  JudgeStatisticsFiles(subject, faults);
}

}  // namespace caulk::rules
