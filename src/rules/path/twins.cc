// A file that is live more than once. One entry stays:
//
// 1. An entry that the file's size contradicts is stale: it described an earlier file of that name.
// 2. Of a delete file's true entries the newest stays, since it reaches all that the others do.
// 3. A data file's row shows if any entry shows it, so readers see it as the newest entry has it.
//    The oldest entry stays, passing over those that an equality delete of the file's own commit
//    hides: that is an upsert which landed again. If no delete lies between it and the newest,
//    readers keep the distinct rows that they have. Otherwise nothing tells which were meant.

#include <fmt/core.h>

#include "base/text.h"
#include "rules/path/path_group.h"

namespace caulk::rules {

const FindingInfo kFileDuplicate = {
    .kind = FindingKind::kFileDuplicate,
    .code = "DAT003",
    .name = "file-duplicate",
    .severity = Severity::kError,
    .summary = "a file is live more than once",
    .impact = "Its rows are doubled, and MERGE fails.",
    .cause = "A commit that had succeeded was retried, or an import ran twice.",
    .remedy =
        "Drop the surplus entries, if readers keep the distinct rows that they see. Where the "
        "entries differ in partition or in their deletes, that needs --unsafe-fixes. The file "
        "itself stays."};

namespace {

using iceberg::Content;
using Copies = std::vector<const Copy*>;

/// The file's size; failing that, the one that its newest entry gives.
int64_t PresentSize(const PathGroup& group) {
  std::optional<int64_t> seen;
  int64_t newest = 0;
  for (const Copy& copy : group.copies) {
    if (!copy.may_stay) continue;
    if (copy.true_size_bytes) seen = copy.true_size_bytes;
    newest = copy.size_bytes;
  }
  const bool fits_one = std::ranges::any_of(
      group.copies, [&](const Copy& copy) { return copy.may_stay && copy.size_bytes == seen; });
  return fits_one ? *seen : newest;
}

Copies Candidates(const PathGroup& group, int64_t size_bytes) {
  Copies copies;
  for (const Copy& copy : group.copies) {
    if (copy.may_stay && copy.size_bytes == size_bytes) copies.push_back(&copy);
  }
  const auto is_adrift = [](const Copy* copy) { return copy->is_misplaced && !copy->destination; };
  if (!std::ranges::all_of(copies, is_adrift)) std::erase_if(copies, is_adrift);
  return copies;
}

/// The deletes that reach a data entry and would not reach it at sequence number `later`.
struct Between {
  bool any = false;        ///< As readers plan.
  int64_t rows = 0;        ///< The most that they can hide.
  int64_t own_upsert = 0;  ///< The newest equality delete that came with an entry of the file.

  Between(const PathGroup& group, const Copy& copy, int64_t later) {
    const int64_t from = copy.sequence_number;
    const int64_t all_rows = std::max<int64_t>(group.true_rows, 1);
    const auto add = [&](int64_t hidden) {
      any = true;
      rows = std::min<Int128>(Int128{rows} + std::max<int64_t>(hidden, 0), all_rows);
    };
    for (const NamingDelete& named : group.named_by) {
      if (named.sequence_number >= from && named.sequence_number < later)
        add(std::max<int64_t>(named.rows, 1));
    }
    for (const std::string_view partition : {std::string_view(copy.partition), kEveryPartition}) {
      for (const BroadDelete& broad : group.LoadOf(partition).deletes) {
        const int64_t number = broad.sequence_number;
        if (broad.by_equality ? number <= from || number > later : number < from || number >= later)
          continue;
        add(broad.by_equality ? all_rows : broad.rows_are_known ? 0 : broad.rows);
        if (broad.by_equality && std::ranges::any_of(group.copies, [&](const Copy& twin) {
              return twin.may_stay && twin.sequence_number == number;
            })) {
          own_upsert = std::max(own_upsert, number);
        }
      }
    }
  }
};

const Copy& ChooseDataCopy(const PathGroup& group, Copies copies) {
  const int64_t newest = copies.back()->sequence_number;
  const int64_t upsert = Between(group, *copies.front(), newest).own_upsert;
  std::erase_if(copies, [&](const Copy* copy) { return copy->sequence_number < upsert; });
  if (const Between between(group, *copies.front(), newest); between.any)
    return between.rows > 0 ? *copies.front() : *copies.back();
  const auto in_place = std::ranges::find(copies, false, &Copy::is_misplaced);
  return in_place == copies.end() ? *copies.front() : **in_place;
}

Fix DropDataTwin(const PathGroup& group, const Copy& kept) {
  const Copy& own = group.own();
  const findings::Edits edits = {findings::DropEntry(group.file)};
  const Effect anything = Effect::kDropTwin | Effect::kMove | Effect::kAttach;
  const bool has_deletes =
      group.is_partial || Between(group, own, INT64_MAX).any || Between(group, kept, INT64_MAX).any;
  if (own.partition != kept.partition) {
    if (own.destination == kept.partition && !has_deletes)
      return Fix::Safe(edits, Effect::kDropTwin | Effect::kMove);
    return Fix::Unsafe(edits, anything, group.true_rows,
                       "the entry that stays is in another partition, so readers can find its rows "
                       "under other values, and other deletes can apply");
  }
  if (own.path != kept.path && group.table_has_deletes) {
    return Fix::Unsafe(edits, anything, group.true_rows,
                       "the entry that stays spells the path in another way, so other deletes can "
                       "apply");
  }
  if (group.is_partial && group.table_has_deletes && own.sequence_number != kept.sequence_number) {
    return Fix::Unsafe(
        edits, anything, group.true_rows,
        "some manifests are not known, so deletes may have come between the two entries");
  }
  const int64_t rows = Between(group, kept, own.sequence_number).rows;
  if (rows == 0) return Fix::Safe(edits, Effect::kDropTwin);
  return Fix::Unsafe(edits, anything, rows,
                     fmt::format("deletes came between the two entries. Only this one shows the "
                                 "rows that they deleted, at most {}, and those go with it",
                                 WithCommas(rows)));
}

Fix DropDeleteTwin(const PathGroup& group, const Copy& kept) {
  const Copy& own = group.own();
  const findings::Edits edits = {findings::DropEntry(group.file)};
  if (own.path == kept.path && own.partition == kept.partition && own.scope == kept.scope)
    return Fix::Safe(edits, Effect::kDropTwin);
  return Fix::Unsafe(
      edits, Effect::kDrop | Effect::kDetach, own.record_count,
      "the entry that stays differs in spelling, partition or scope, so it can apply "
      "to other data files");
}

void DropStale(const PathGroup& group, const Copy& kept, Faults& faults) {
  const Copy& own = group.own();
  std::vector<FindingKind> earlier;  // They compare the entry with a file that it never described.
  for (const findings::Fault& fault : faults.all()) earlier.push_back(fault.finding.kind);
  const bool gave_no_answer = faults.Find(FindingKind::kFileUnchecked) != nullptr;
  std::erase(earlier, FindingKind::kFileUnchecked);
  faults.Add({.kind = kFileOverwritten,
              .message = fmt::format(
                  "this entry has {} rows in {} bytes, but another for the same path has {} in {}",
                  own.record_count, own.size_bytes, kept.record_count, kept.size_bytes),
              .recorded = std::to_string(own.size_bytes),
              .actual = std::to_string(own.true_size_bytes.value_or(kept.size_bytes)),
              .supersedes = std::move(earlier)},
             gave_no_answer ? Fix::Manual("check again once the file can be read")
                            : Fix::Drop(group.file));
}

/// A sign from other entries that this one once was right; null if there is none.
const char* SignOfOverwriting(const PathGroup& group) {
  if (group.copies.size() > 1) return "the path has a second entry";
  const bool has_deletes =
      !group.named_by.empty() ||
      std::ranges::any_of(group.LoadOf(group.own().partition).deletes, [&](const BroadDelete& d) {
        return !d.by_equality && d.sequence_number >= group.own().sequence_number;
      });
  if (group.file.content != Content::kData) return nullptr;
  if (group.file.value_counts.items.empty() && !group.summary_counts_true_rows)
    return "neither value counts nor the snapshot's total side with the file";
  return has_deletes ? "position deletes apply to it" : nullptr;
}

}  // namespace

void JudgeTwins(const PathGroup& group, Faults& faults) {
  const Copy& own = group.own();
  const bool is_data = group.file.content == Content::kData;
  if (group.copies.size() > 1) {
    const Copies candidates = Candidates(group, PresentSize(group));
    const Copy& kept = is_data ? ChooseDataCopy(group, candidates) : *candidates.back();
    if (own.size_bytes != kept.size_bytes) return DropStale(group, kept, faults);
    if (&own != &kept) {
      const std::string twice =
          fmt::format(", so its {} show twice", Plural(own.record_count, "row"));
      faults.Add({.kind = kFileDuplicate,
                  .message = fmt::format("also live with sequence number {}{}",
                                         kept.sequence_number, is_data ? twice : ""),
                  .twin_snapshot_id = kept.snapshot_id},
                 is_data ? DropDataTwin(group, kept) : DropDeleteTwin(group, kept));
    }
  }
  if (!LooksOverwritten(faults) || group.file.IsDeletionVector()) return;
  if (const char* sign = SignOfOverwriting(group)) DeclareOverwritten(group.file, sign, faults);
}

}  // namespace caulk::rules
