#include "rules/path/path_group.h"

#include <xxhash.h>

namespace caulk::rules {

uint64_t HashPartition(std::string_view encoded) {
  return XXH3_64bits(encoded.data(), encoded.size());
}

const PartitionLoad& PathGroup::LoadOf(std::string_view partition) const {
  static const PartitionLoad kEmpty;
  const auto found = partitions.find(HashPartition(partition));
  return found == partitions.end() ? kEmpty : found->second;
}

void JudgePath(const PathGroup& group, Faults& faults) {
  JudgeTwins(group, faults);
  JudgeMoves(group, faults);
  JudgeSiblingVectors(group, faults);
  JudgeReach(group, faults);
}

}  // namespace caulk::rules
