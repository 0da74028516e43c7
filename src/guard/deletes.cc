#include "guard/deletes.h"

#include <algorithm>

namespace caulk::guard {

void DeleteIndex::Add(const Tuple& deletes) {
  if (deletes.kind == Kind::kEqualityEverywhere) {
    everywhere_.push_back(deletes);
  } else if (deletes.kind == Kind::kEquality || deletes.scope == 0) {
    by_partition_[deletes.partition].push_back(deletes);
  } else {
    by_data_file_[deletes.scope].push_back(deletes);
  }
}

template <typename Visit>
bool DeleteIndex::AnyApplying(const Tuple& data, Visit visit) const {
  const auto any = [&](const std::vector<Tuple>& candidates) {
    return std::ranges::any_of(candidates, [&](const Tuple& deletes) {
      const bool is_later = deletes.is_equality() ? deletes.sequence_number > data.sequence_number
                                                  : deletes.sequence_number >= data.sequence_number;
      return is_later && visit(deletes);
    });
  };
  const auto any_of = [&](const auto& map, uint64_t key) {
    const auto found = map.find(key);
    return found != map.end() && any(found->second);
  };
  return any_of(by_data_file_, data.file) || any_of(by_partition_, data.partition) ||
         any(everywhere_);
}

std::vector<Applied> DeleteIndex::ApplyingToAll(std::span<const Tuple> copies, Side side) const {
  std::optional<std::vector<Applied>> common;
  for (const Tuple& data : copies) {
    if (data.side != side && data.side != Side::kBoth) continue;
    std::vector<Applied> own;
    AnyApplying(data, [&](const Tuple& deletes) {
      if (deletes.side != side && deletes.side != Side::kBoth) return false;
      const uint64_t vector = deletes.kind == Kind::kVector ? deletes.file : 0;
      own.push_back({deletes.key, vector, false, deletes.is_equality()});
      if (!deletes.is_equality() && deletes.partition == data.partition)
        own.push_back({deletes.key, vector, true});
      return false;
    });
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
    if (common)
      std::erase_if(own, [&](const Applied& d) { return !std::ranges::binary_search(*common, d); });
    common = std::move(own);
  }
  return common.value_or(std::vector<Applied>());
}

void DeleteIndex::ForEachApplying(const Tuple& data,
                                  const std::function<void(const Tuple&)>& visit) const {
  AnyApplying(data, [&](const Tuple& deletes) { return visit(deletes), false; });
}

bool DeleteIndex::Reaches(const Tuple& data) const {
  return AnyApplying(data, [](const Tuple&) { return true; });
}

bool DeleteIndex::ReachesByEquality(const Tuple& data) const {
  return AnyApplying(data, [](const Tuple& deletes) { return deletes.is_equality(); });
}

}  // namespace caulk::guard
