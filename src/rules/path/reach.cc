// Deletes that reach no live data file, and paths that are spelled in two ways.

#include "rules/path/path_group.h"

namespace caulk::rules {

const FindingInfo kDeleteDangling = {
    .kind = FindingKind::kDeleteDangling,
    .code = "DEL005",
    .name = "delete-dangling",
    .severity = Severity::kWarning,
    .summary = "a delete file applies to no live data file",
    .impact =
        "Results are right. Planning is slower. A deletion vector that is older than its live data "
        "file is an error: Java refuses to scan.",
    .cause = "Compaction replaced the data files and left their deletes.",
    .remedy = "With --fix-warnings, drop its entry. Such a vector needs --unsafe-fixes."};

namespace {

using findings::Fault;
using iceberg::Content;
using iceberg::ContentFile;
using iceberg::kDeletePathId;

bool IsDangling(const PathGroup& group) {
  const ContentFile& file = group.file;
  const int64_t sequence_number = group.own().sequence_number;
  if (file.content == Content::kEqualityDeletes) {
    if (group.spec == nullptr || group.spec->id != file.spec_id) return false;
    if (!group.spec->IsUnpartitioned())
      return group.LoadOf(group.own().partition).oldest_data >= sequence_number;
    return std::ranges::all_of(group.partitions, [&](const auto& load) {
      return load.second.oldest_data >= sequence_number;
    });
  }
  if (file.IsDeletionVector()) return group.by_entry.none_by_name();
  const bool entry_names_none = !file.SingleTarget() && !(file.lower_bounds.Find(kDeletePathId) &&
                                                          file.upper_bounds.Find(kDeletePathId));
  return (entry_names_none || group.by_entry.none_by_name()) && group.all_rows_read &&
         group.by_rows.none_by_name();
}

bool WidensScope(ContentFile file, const Fault& fault) {
  const bool was_confined = file.SingleTarget().has_value();
  for (const findings::Edit& edit : fault.edits) SetField(file, edit);
  return was_confined && !file.SingleTarget();
}

}  // namespace

void JudgeReach(const PathGroup& group, Faults& faults) {
  const ContentFile& file = group.file;
  if (file.content == Content::kData) return;
  const Fault* bounds = faults.Find(FindingKind::kBoundExcludesData, kDeletePathId);
  if (bounds != nullptr && group.by_rows.none_by_path() &&
      (group.is_partial || !group.by_entry.none_by_name())) {
    faults.Restate(*bounds, Fix::Manual("its entry names a live data file, but its rows spell the "
                                        "path in another way. Some engines match the two, and true "
                                        "bounds would detach them: write the deletes again"));
  }
  if (group.predates_its_file && !group.is_partial) {
    faults.Add({.kind = kDeleteDangling,
                .message = "it is older than its data file, so it does not apply, and Java refuses "
                           "to scan the table",
                .severity = Severity::kError},
               Fix::Unsafe({findings::DropEntry(file)},
                           Effect::kDrop | Effect::kDetach | Effect::kPrune, file.record_count,
                           "if it is dropped, the rows that it deleted before its file was added "
                           "again show for good"));
  }
  if (group.is_partial || !IsDangling(group)) return;
  for (const Fault& fault : faults.all()) {
    if (fault.finding.field_id != kDeletePathId || !WidensScope(file, fault)) continue;
    faults.Restate(fault,
                   Fix::Manual("true bounds would have readers open it for every file of its "
                               "partition, and it deletes nothing: --fix-warnings drops it"));
  }
  if (file.content == Content::kEqualityDeletes &&
      !std::ranges::all_of(file.partition, IsPresent)) {
    return faults.Add(
        {kDeleteDangling, "its partition has a null, and no older data file is in it"},
        Fix::Unsafe({findings::DropEntry(file)}, Effect::kDrop | Effect::kRescope, 0,
                    "a writer that was not told the partition may have meant it for "
                    "rows that still show: delete those first"));
  }
  // Dropping it is right whatever else is wrong with it, and nothing then needs merging or moving.
  faults.Add({kDeleteDangling, file.content == Content::kEqualityDeletes
                                   ? "no older data file is left in its partition"
                                   : "no data file that it names is live"},
             Fix::Safe({findings::DropEntry(file)}, Effect::kDrop | Effect::kRescope));
}

}  // namespace caulk::rules
