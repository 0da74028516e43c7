#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

namespace caulk::rules {

/// A delete file that its entry does not confine to one data file.
struct BroadDelete {
  int64_t sequence_number = 0;
  int64_t rows = 0;
  bool by_equality = false;
  bool rows_are_known = false;  ///< Every data file that it names has heard of it.
};

/// What one partition holds, as far as it decides which deletes apply.
struct PartitionLoad {
  int64_t oldest_data = INT64_MAX;  ///< A sequence number.
  std::vector<BroadDelete> deletes;

  void Merge(const PartitionLoad& other) {
    oldest_data = std::min(oldest_data, other.oldest_data);
    deletes.insert(deletes.end(), other.deletes.begin(), other.deletes.end());
  }
};

/// By HashPartition.
using PartitionLoads = std::map<uint64_t, PartitionLoad>;

/// Of a partition as findings::EncodePartition gives it.
uint64_t HashPartition(std::string_view encoded);

/// The partition under which equality deletes that apply to the whole table are kept.
inline constexpr std::string_view kEveryPartition;

}  // namespace caulk::rules
