#include "plan/effects.h"

namespace caulk::plan {
namespace {

using findings::EntryField;
using iceberg::Content;
using iceberg::Effect;

Effect EffectOfEdit(Content content, const findings::Edit& edit) {
  const bool by_position = content == Content::kPositionDeletes;
  switch (edit.field) {
    case EntryField::kRecordCount:
      return content != Content::kData && (edit.before == "0" || edit.after == "0")
                 ? Effect::kRecount | Effect::kPrune
                 : Effect::kRecount;
    case EntryField::kLowerBound:
    case EntryField::kUpperBound:
      if (by_position && edit.field_id == iceberg::kDeletePathId)
        return Effect::kRescope | Effect::kAttach;
      [[fallthrough]];
    case EntryField::kValueCount:
    case EntryField::kNullCount:
    case EntryField::kNanCount:
      // Readers cannot have pruned wrongly by a statistic that was absent.
      return by_position || !edit.before ? Effect::kNone : Effect::kPrune;
    case EntryField::kPartition:
      return Effect::kMove | Effect::kRescope | Effect::kAttach;
    case EntryField::kReferencedDataFile:
      return Effect::kRescope | Effect::kAttach;
    case EntryField::kContentOffset:
    case EntryField::kContentSize:
    case EntryField::kVector:
      return Effect::kRelocate | Effect::kRecount;
    case EntryField::kFirstRowId:
      return Effect::kRenumber;
    case EntryField::kMisfiled:
      return Effect::kRefile;
    default:
      return Effect::kNone;
  }
}

Effect EffectOfDropping(const findings::EntryRecord& record, const Finding& finding) {
  if (finding.kind == FindingKind::kDeletionVectorDuplicate)
    return Effect::kDrop | Effect::kRelocate;
  if (finding.kind == FindingKind::kDeleteDangling) return Effect::kDrop | Effect::kRescope;
  if (finding.fix == FixSafety::kUnsafe) return Effect::kDrop | Effect::kDetach;
  const bool is_misplaced = std::ranges::any_of(record.faults, [](const findings::Fault& fault) {
    return fault.finding.kind == FindingKind::kPartitionValueWrong;
  });
  return is_misplaced ? Effect::kDropTwin | Effect::kMove : Effect::kDropTwin;
}

}  // namespace

Effect EffectOf(const findings::EntryRecord& record, const findings::Fault& fault) {
  if (fault.effect) return *fault.effect;
  const bool is_unsafe = fault.finding.fix == FixSafety::kUnsafe;
  Effect effect = is_unsafe ? Effect::kAttach : Effect::kNone;
  if (fault.Find(EntryField::kEntry) != nullptr)
    return effect | EffectOfDropping(record, fault.finding);
  if (fault.finding.kind == FindingKind::kFileOverwritten) effect |= Effect::kOverwrite;
  if (is_unsafe && fault.Find(EntryField::kPartition) != nullptr) effect |= Effect::kDetach;
  for (const findings::Edit& edit : fault.edits) effect |= EffectOfEdit(record.content, edit);
  return effect;
}

Effect EffectOfUndoing(Content content, const findings::Edits& edits) {
  Effect effect = Effect::kAttach | Effect::kDetach;
  for (const findings::Edit& edit : edits) {
    if (edit.field == EntryField::kEntry)
      effect |= Effect::kDrop | Effect::kRelocate | Effect::kRecount;
    // What matters is the value that comes back.
    effect |= EffectOfEdit(content, {edit.field, edit.field_id, edit.after, edit.before});
  }
  return effect;
}

}  // namespace caulk::plan
