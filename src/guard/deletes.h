#pragma once

// Which deletes apply to a data file, as the spec's scan planning has it.

#include <array>
#include <functional>
#include <optional>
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

/// Each is sorted.
struct DeleteChanges {
  std::vector<Applied> gained;
  std::vector<Applied> lost;
};

/// Whether a delete names its one data file.
inline bool IsConfined(const Tuple& deletes) {
  return !deletes.is_equality() && deletes.scope != 0;
}

class DeleteIndex {
 public:
  void Add(const Tuple& deletes);

  /// Those of one side that apply to every copy: a row shows if any copy shows it. Sorted.
  std::vector<Applied> ApplyingToAll(std::span<const Tuple> copies, Side side) const;

  /// Between those that apply to every copy before, and after.
  DeleteChanges ChangesFor(std::span<const Tuple> copies) const;

  /// Those that name the file, whether or not they apply.
  std::span<const Tuple> ConfinedTo(const Tuple& data) const;

  /// Of either side.
  void ForEachApplying(const Tuple& data, const std::function<void(const Tuple&)>& visit) const;

  /// Whether any of either side applies.
  bool Reaches(const Tuple& data) const;
  bool ReachesByEquality(const Tuple& data) const;

 private:
  /// Deletes that can reach the same data files, with the greatest sequence number of each kind.
  struct Group {
    std::vector<Tuple> all;
    std::optional<int64_t> newest_by_position;
    std::optional<int64_t> newest_by_equality;
  };

  /// Null for those that are empty.
  std::array<const Group*, 3> GroupsFor(const Tuple& data) const;

  std::unordered_map<uint64_t, Group> by_data_file_;
  std::unordered_map<uint64_t, Group> by_partition_;
  Group everywhere_;
};

}  // namespace caulk::guard
