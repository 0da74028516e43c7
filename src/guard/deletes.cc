#include "guard/deletes.h"

#include <algorithm>

namespace caulk::guard {

void DeleteIndex::Add(const Tuple& deletes) {
  Group& group = deletes.kind == Kind::kEqualityEverywhere ? everywhere_
                 : IsConfined(deletes)                     ? by_data_file_[deletes.scope]
                                                           : by_partition_[deletes.partition];
  group.all.push_back(deletes);
  std::optional<int64_t>& newest =
      deletes.is_equality() ? group.newest_by_equality : group.newest_by_position;
  newest = std::max(newest.value_or(INT64_MIN), deletes.sequence_number);
}

std::array<const DeleteIndex::Group*, 3> DeleteIndex::GroupsFor(const Tuple& data) const {
  const auto find = [](const auto& map, uint64_t key) {
    const auto found = map.find(key);
    return found == map.end() ? nullptr : &found->second;
  };
  return {find(by_data_file_, data.file), find(by_partition_, data.partition),
          everywhere_.all.empty() ? nullptr : &everywhere_};
}

std::vector<Applied> DeleteIndex::ApplyingToAll(std::span<const Tuple> copies, Side side) const {
  std::optional<std::vector<Applied>> common;
  for (const Tuple& data : copies) {
    if (data.side != side && data.side != Side::kBoth) continue;
    std::vector<Applied> own;
    ForEachApplying(data, [&](const Tuple& deletes) {
      if (deletes.side != side && deletes.side != Side::kBoth) return;
      const uint64_t vector = deletes.kind == Kind::kVector ? deletes.file : 0;
      own.push_back({deletes.key, vector, false, deletes.is_equality()});
      if (!deletes.is_equality() && deletes.partition == data.partition)
        own.push_back({deletes.key, vector, true});
    });
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
    if (common)
      std::erase_if(own, [&](const Applied& d) { return !std::ranges::binary_search(*common, d); });
    common = std::move(own);
  }
  return common.value_or(std::vector<Applied>());
}

DeleteChanges DeleteIndex::ChangesFor(std::span<const Tuple> copies) const {
  const std::vector<Applied> before = ApplyingToAll(copies, Side::kBefore);
  const std::vector<Applied> after = ApplyingToAll(copies, Side::kAfter);
  DeleteChanges changes;
  std::ranges::set_difference(after, before, std::back_inserter(changes.gained));
  std::ranges::set_difference(before, after, std::back_inserter(changes.lost));
  return changes;
}

std::span<const Tuple> DeleteIndex::ConfinedTo(const Tuple& data) const {
  const auto found = by_data_file_.find(data.file);
  return found == by_data_file_.end() ? std::span<const Tuple>() : found->second.all;
}

void DeleteIndex::ForEachApplying(const Tuple& data,
                                  const std::function<void(const Tuple&)>& visit) const {
  for (const Group* group : GroupsFor(data)) {
    if (group == nullptr) continue;
    for (const Tuple& deletes : group->all) {
      const bool is_later = deletes.is_equality() ? deletes.sequence_number > data.sequence_number
                                                  : deletes.sequence_number >= data.sequence_number;
      if (is_later) visit(deletes);
    }
  }
}

bool DeleteIndex::Reaches(const Tuple& data) const {
  return ReachesByEquality(data) || std::ranges::any_of(GroupsFor(data), [&](const Group* group) {
           return group != nullptr && group->newest_by_position >= data.sequence_number;
         });
}

bool DeleteIndex::ReachesByEquality(const Tuple& data) const {
  return std::ranges::any_of(GroupsFor(data), [&](const Group* group) {
    return group != nullptr && group->newest_by_equality > data.sequence_number;
  });
}

}  // namespace caulk::guard
