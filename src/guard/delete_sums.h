#pragma once

// A delete that names no one data file can reach all those of its partition, or of the table. To
// visit each that changes, for each data file, costs the product of their numbers. This sums them.

#include <map>

#include "guard/deletes.h"

namespace caulk::guard {

/// What the deletes that a data file gains or loses come to.
struct Weight {
  uint64_t digest = 0;
  // Numbers of deletes.
  int64_t changed = 0;      ///< Their own entries change.
  int64_t hiding = 0;       ///< Rows may leave.
  int64_t reviving = 0;     ///< Rows may come back.
  int64_t unpermitted = 0;  ///< Their own permits do not allow that.

  Weight& operator+=(const Weight& other);
  Weight operator-(const Weight& other) const;
};

/// `side` is the one on which alone the delete applies.
using Weigh = std::function<Weight(const Applied& deletes, Side side)>;

class DeleteSums {
 public:
  /// Every copy of one delete path. All come before the first sum.
  void Add(std::span<const Tuple> copies);

  /// For a data file with one entry, which the same deletes would reach before and after if none
  /// changed. `confined` are the added copies that name it. Nothing if visiting is quicker.
  std::optional<Weight> Sum(const Tuple& data, std::span<const Tuple> confined, const Weigh& weigh);

 private:
  /// For a data file, the weight at the first sequence number that is not below its own.
  using Steps = std::map<int64_t, Weight>;

  struct Reach {
    std::vector<uint64_t> keys;
    std::optional<Steps> steps;
  };

  Weight WeightIn(Reach& reach, bool is_partition, const Tuple& data, const Weigh& weigh) const;

  std::unordered_map<uint64_t, std::vector<Tuple>> broad_;  ///< The copies that name no one file.
  std::unordered_map<uint64_t, Reach> by_partition_;
  Reach everywhere_;
  bool has_crowded_path_ = false;
};

}  // namespace caulk::guard
