// Vectors that share a data file. The newest takes the positions of all, and the others go.

#include <fmt/core.h>

#include "base/text.h"
#include "rules/path/path_group.h"

namespace caulk::rules {

const FindingInfo kDeletionVectorDuplicate = {
    .kind = FindingKind::kDeletionVectorDuplicate,
    .code = "DEL002",
    .name = "deletion-vector-duplicate",
    .severity = Severity::kError,
    .summary = "a data file has more than one live deletion vector",
    .impact = "Every scan fails.",
    .cause = "Two writers deleted from one file at once, and neither merged the other's vector.",
    .remedy = "With --unsafe-fixes, merge them: a row stays deleted if any of them deletes it."};

namespace {

Fix Merge(const PathGroup& group) {
  if (group.has_too_many_vectors) return Fix::Manual("there are too many to merge");
  if (!group.SeesAll()) return Fix::Manual(kNeedsAll);
  formats::DeletionVector merged;
  for (const SiblingVector& vector : group.vectors) {
    if (!vector.positions.ok()) return Fix::Manual(vector.positions.error().message);
    merged.UnionWith(*vector.positions);
  }
  const bool stays = group.own_vector + 1 == group.vectors.size();
  const int64_t newly_hidden = merged.cardinality() - group.vectors.back().positions->cardinality();
  return Fix::Unsafe(
             {stays ? Change(group.file, EntryField::kVector, 0, merged.Encode())
                    : findings::DropEntry(group.file)},
             Effect::kAttach | Effect::kRelocate | (stays ? Effect::kRecount : Effect::kDrop),
             stays ? newly_hidden : 0,
             fmt::format("merged, they delete {}: {} more than the newest",
                         Plural(merged.cardinality(), "row"), WithCommas(newly_hidden)))
      .Jointly(*group.file.referenced_data_file);
}

}  // namespace

void JudgeSiblingVectors(const PathGroup& group, Faults& faults) {
  if (group.vectors.empty() && !group.has_too_many_vectors) return;
  faults.Add({kDeletionVectorDuplicate,
              fmt::format("one of several vectors of {}", *group.file.referenced_data_file)},
             Merge(group));
}

}  // namespace caulk::rules
