#pragma once

// Which deletes apply to a data file, as the spec's scan planning has it.

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "guard/tuple.h"

namespace caulk::guard {

/// A delete file that applies. Java matches a delete that names its one data file by the path
/// alone, and other readers by the partition too, so each way of matching is an item of its own.
struct Applied {
  uint64_t key = 0;
  uint64_t vector = 0;  ///< Where it is stored, if it is a vector.
  bool by_partition = false;
  bool by_equality = false;

  auto operator<=>(const Applied&) const = default;
};

class DeleteIndex {
 public:
  void Add(const Tuple& deletes);

  /// Those of one side that apply to every copy: a row shows if any copy shows it. Sorted.
  std::vector<Applied> ApplyingToAll(std::span<const Tuple> copies, Side side) const;

  /// Of either side.
  void ForEachApplying(const Tuple& data, const std::function<void(const Tuple&)>& visit) const;

  /// Whether any of either side applies.
  bool Reaches(const Tuple& data) const;
  bool ReachesByEquality(const Tuple& data) const;

 private:
  /// Stops, and gives true, when `visit` does.
  template <typename Visit>
  bool AnyApplying(const Tuple& data, Visit visit) const;

  std::unordered_map<uint64_t, std::vector<Tuple>> by_data_file_;
  std::unordered_map<uint64_t, std::vector<Tuple>> by_partition_;
  std::vector<Tuple> everywhere_;
};

}  // namespace caulk::guard
