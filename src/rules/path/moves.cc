// Data files that move to their true partition, and deletes that are not filed with their data.
// A move and the deletes that follow it get the same kind and safety, and land together.

#include <fmt/core.h>

#include <array>

#include "rules/path/path_group.h"

namespace caulk::rules {

const FindingInfo kDeleteMisfiled = {
    .kind = FindingKind::kDeleteMisfiled,
    .code = "DEL003",
    .name = "delete-misfiled",
    .severity = Severity::kError,
    .summary =
        "a delete file is filed apart from its data, or an entry is in the wrong kind of manifest",
    .impact = "The deletes do not apply, so deleted rows show; or scans fail.",
    .cause =
        "After the partition spec changed, a writer filed deletes of old data under the new spec; "
        "or it added a delete file as data.",
    .remedy = "File it with its data, in a manifest of its kind."};

namespace {

using findings::Fault;

constexpr Effect kRefile = Effect::kMove | Effect::kAttach | Effect::kRescope;

std::string Show(const iceberg::TableModel& table, const std::string& partition) {
  iceberg::ContentFile file;
  const findings::Edit edit{.field = EntryField::kPartition, .after = partition};
  SetField(file, edit);
  const iceberg::BoundSpec* spec = table.FindSpec(file.spec_id);
  const std::string tuple = spec ? spec->Format(file.partition) : "";
  return fmt::format("{} of spec {}", tuple.empty() ? "no partition" : tuple, file.spec_id);
}

/// Whether deletes that stay behind, or that wait at its destination, can reach a file that moves.
bool MeetsBroadDeletes(const PathGroup& group, const Copy& data) {
  return std::ranges::any_of(
      std::array{&data.partition, &*data.destination}, [&](const auto* place) {
        return std::ranges::any_of(group.LoadOf(*place).deletes, [&](const BroadDelete& broad) {
          return broad.by_equality ? broad.sequence_number > data.sequence_number
                                   : broad.sequence_number >= data.sequence_number;
        });
      });
}

/// Whether the move is to a null in place of a value that readers take for a column, and the
/// table's writers may have meant that value.
bool MayEraseAValue(const PathGroup& group, const Copy& data) {
  if (!group.has_blank_identity && group.SeesAll()) return false;
  iceberg::ContentFile from;
  iceberg::ContentFile to;
  const findings::Edit origin{.field = EntryField::kPartition, .after = data.partition};
  const findings::Edit destination{.field = EntryField::kPartition, .after = data.destination};
  const iceberg::BoundSpec* spec = SetField(from, origin) && SetField(to, destination)
                                       ? group.table.FindSpec(to.spec_id)
                                       : nullptr;
  for (size_t i = 0; spec != nullptr && i < std::min(from.partition.size(), to.partition.size());
       ++i) {
    if (spec->fields[i].bound.kind() == iceberg::Transform::Kind::kIdentity &&
        IsPresent(from.partition[i]) && !IsPresent(to.partition[i])) {
      return true;
    }
  }
  return false;
}

/// The fix of a data file that moves, or of a delete that follows it.
Fix Move(const PathGroup& group, const std::string& destination, bool meets_deletes, int64_t rows) {
  if (!group.SeesAll()) return Fix::Manual(kNeedsAll);
  findings::Edits edits = {Change(group.file, EntryField::kPartition, 0, destination)};
  if (!meets_deletes) return Fix::Safe(std::move(edits), kRefile).Jointly(destination);
  return Fix::Unsafe(std::move(edits), kRefile | Effect::kDetach, rows,
                     "the old or the new partition has deletes that are not tied to one file, so "
                     "moving it can bring deleted rows back or hide live ones")
      .Jointly(destination);
}

void JudgeDelete(const PathGroup& group, Faults& faults) {
  const auto home = [](const Copy& data) { return data.destination.value_or(data.partition); };
  const std::string destination = home(group.targets.front().data);
  bool follows = false;
  bool meets_deletes = false;
  bool movable = group.file.SingleTarget() ||
                 group.targets.size() + group.by_rows.unreached == group.by_rows.names;
  for (const DistantTarget& target : group.targets) {
    movable &= target.is_proven_alone && home(target.data) == destination;
    movable &= !target.data.destination || !MayEraseAValue(group, target.data);
    follows |= target.data.destination.has_value();
    meets_deletes |= target.data.destination && MeetsBroadDeletes(group, target.data);
  }
  // Had its entry named the wrong data file, that file's partition would say nothing.
  if (!follows && group.file.SingleTarget() &&
      faults.Find(FindingKind::kBoundExcludesData, iceberg::kDeletePathId) != nullptr) {
    return;
  }
  const std::string recorded =
      Show(group.table, findings::GetField(group.file, EntryField::kPartition).value_or(""));
  const std::string actual = Show(group.table, destination);
  const char* whose = follows                     ? "its data file belongs to"
                      : group.file.SingleTarget() ? "its data file is in"
                                                  : "its rows name a data file in";
  faults.Add(
      {.kind = follows ? kPartitionValueWrong : kDeleteMisfiled,
       .message = fmt::format("filed under {}, but {} {}", recorded, whose, actual),
       .recorded = recorded,
       .actual = actual,
       .supersedes = {FindingKind::kDeleteMisfiled}},
      !movable  ? Fix::Manual("its rows are not proven to belong to one partition: try --depth "
                              "data, or write the deletes again")
      : follows ? Move(group, destination, meets_deletes, 0)
                : Fix::Safe({Change(group.file, EntryField::kPartition, 0, destination)}, kRefile));
}

}  // namespace

void JudgeMoves(const PathGroup& group, Faults& faults) {
  if (group.file.content != iceberg::Content::kData) {
    if (!group.is_partial && !group.targets.empty()) JudgeDelete(group, faults);
    return;
  }
  const Copy& own = group.own();
  const Fault* move = faults.Find(FindingKind::kPartitionValueWrong);
  if (move == nullptr || !own.destination) return;
  if (MayEraseAValue(group, own)) {
    return faults.Restate(
        *move, Fix::Manual("its column is null, but other files may leave that "
                           "column for the partition to fill, so the value may be meant"));
  }
  if (!group.table_has_deletes) return;
  faults.Restate(*move,
                 Move(group, *own.destination, MeetsBroadDeletes(group, own), group.true_rows));
}

}  // namespace caulk::rules
