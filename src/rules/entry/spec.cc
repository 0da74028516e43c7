// An entry whose tuple is that of another partition spec than the one that it is listed under.

#include <fmt/core.h>

#include "rules/entry/entry.h"

namespace caulk::rules {

void JudgeSpec(const EntrySubject& subject, Faults& faults) {
  const iceberg::ContentFile& file = subject.file;
  if (subject.spec == nullptr || subject.spec->id == file.spec_id) return;
  if (faults.Find(FindingKind::kPartitionValueWrong) != nullptr) return;  // Its fix has the spec.
  const int32_t id = subject.spec->id;
  findings::Claim claim{
      file.content == iceberg::Content::kData ? kPartitionValueWrong : kDeleteMisfiled,
      fmt::format("filed under partition spec {}, with a tuple of spec {}", file.spec_id, id),
      fmt::format("spec {}", file.spec_id), fmt::format("spec {}", id)};
  findings::Edits edits = {
      Change(file, EntryField::kPartition, 0, findings::EncodePartition(id, file.partition))};
  const Effect effect = Effect::kMove | Effect::kAttach | Effect::kRescope;
  const bool is_global = file.content == iceberg::Content::kEqualityDeletes &&
                         subject.table.FindSpec(file.spec_id)->IsUnpartitioned();
  faults.Add(std::move(claim),
             is_global ? Fix::Unsafe(std::move(edits), effect | Effect::kDetach, file.record_count,
                                     "it now applies to every partition, and the rows that it "
                                     "deletes in others than its own come back")
                       : Fix::Safe(std::move(edits), effect));
}

}  // namespace caulk::rules
