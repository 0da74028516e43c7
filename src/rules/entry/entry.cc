#include "rules/entry/entry.h"

namespace caulk::rules {

Remarks JudgeEntry(const EntrySubject& subject, Faults& faults) {
  Remarks remarks;
  JudgeDeleteEntry(subject, faults);
  JudgePresence(subject, faults);
  if (!subject.seen.failure) {
    JudgeFooter(subject, faults);
    JudgeFileShape(subject, faults);
    JudgeVector(subject, faults);
    JudgeColumnCounts(subject, faults);
    JudgeBounds(subject, faults, remarks);
    JudgeAbsentStatistics(subject, faults);
    JudgePartitionValue(subject, faults, remarks);
    JudgeDeleteRows(subject, faults);
    JudgeFileSchema(subject, faults);
    JudgeOverwritten(subject, faults);
  }
  JudgeSpec(subject, faults);
  JudgeListing(subject, faults);
  const formats::FileEvidence* read = subject.seen.contents;
  if (!faults.empty() && read != nullptr) {
    faults.Annotate(read->writer,
                    [&](const Finding& finding) { return FindWitness(subject, finding); });
  }
  return remarks;
}

Fix CorrectColumn(const EntrySubject& subject, const iceberg::Column& column, findings::Edits edits,
                  bool were_wrong) {
  Effect effect = were_wrong ? Effect::kPrune : Effect::kNone;
  if (subject.file.content == iceberg::Content::kPositionDeletes) {
    // Readers use only its path bounds, which tie it to one data file if they are equal.
    const bool scopes =
        column.id == iceberg::kDeletePathId &&
        std::ranges::any_of(edits, [](const findings::Edit& edit) {
          return edit.field == EntryField::kLowerBound || edit.field == EntryField::kUpperBound;
        });
    effect = scopes ? Effect::kRescope | Effect::kAttach : Effect::kNone;
  }
  const evidence::Binding* binding = subject.seen.binding;
  if (binding == nullptr || !binding->sources[subject.table.ColumnIndex(column.id)].is_misnamed)
    return Fix::Safe(std::move(edits), effect);
  return Fix::Unsafe(std::move(edits), effect, 0,
                     "the file has another column's name under this field id, so the entry may be "
                     "right and readers may be showing the wrong column");
}

}  // namespace caulk::rules
