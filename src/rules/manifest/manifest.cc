#include "rules/manifest/manifest.h"

namespace caulk::rules {

void JudgeManifest(const ManifestSubject& subject, TableFaults& faults) {
  JudgeLostManifest(subject, faults);
  if (subject.contents.failure) return;
  JudgeListRecord(subject, faults);
  JudgeSequenceNumbers(subject, faults);
  JudgeManifestForm(subject, faults);
  JudgeManifestHeader(subject, faults);
  JudgeTupleTypes(subject, faults);
}

}  // namespace caulk::rules
