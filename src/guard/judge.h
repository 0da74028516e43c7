#pragma once

// Turns the tuples of each path into its share of a Difference.

#include <unordered_map>
#include <unordered_set>

#include "guard/delete_sums.h"
#include "guard/difference.h"

namespace caulk::guard {

/// Which differences meet no objection.
enum class Mode {
  kAllowPermitted,
  kAllowAll,      ///< Their digest is what counts.
  kAllowNothing,  ///< But for row ids that rows without any have been given since.
};

/// The paths that change in more than their counts, and so need their surroundings to be judged.
struct Touched {
  std::unordered_set<uint64_t> keys;
  DeleteIndex deletes;  ///< Every copy of the delete files among them.

  bool BearsOn(const Tuple& data) const { return keys.contains(data.key) || deletes.Reaches(data); }
};

/// Give it every delete path, and then every data path.
class PathJudge {
 public:
  struct Options {
    Mode mode = Mode::kAllowPermitted;
    bool sees_surroundings = false;  ///< The tuples of the manifests that stay are among them.
    const std::vector<uint64_t>* approved_shapes = nullptr;
    bool sums_deletes = true;  ///< The difference is the same without, and slower to find.
  };

  explicit PathJudge(Options options) : options_(options) {}

  void Judge(std::span<const Tuple> path);

  /// Whether the difference is not yet known, for want of surroundings.
  bool WantsSurroundings(bool has_deletes) const {
    return !touched.keys.empty() || (prunes_data_ && has_deletes);
  }

  Difference difference;
  Touched touched;

 private:
  struct Permits {
    iceberg::Effect any{};
    iceberg::Effect unsafe{};
  };

  /// What the data files of a delete that changes need to know of it.
  struct ChangedDelete {
    Permits permits;
    bool may_leave_files = false;  ///< Those that it leaves are not in its rows.
    bool is_only_relocated = false;
    bool is_merged = false;
  };

  void Cancel(std::span<const Tuple> path);
  void JudgeCopies();
  void JudgePair(const Tuple& before, const Tuple& after);
  void JudgeDropped(const Tuple& before);
  void JudgeDeletes();
  bool SumDeletes();
  void JudgeTwinsDeletes();
  void JudgeGained(const Applied& deletes);
  void JudgeLost(const Applied& deletes);
  const ChangedDelete* Changed(const Applied& deletes) const;
  Weight WeightOf(const Applied& deletes, Side side) const;
  void Add(const Weight& weight);
  uint64_t ShapeOf(uint64_t digest) const;
  bool IsApproved(uint64_t shape) const;
  void Require(bool permitted, const char* reason, uint64_t key = 0);
  size_t Count(Side side) const;

  Options options_;
  bool prunes_data_ = false;
  DeleteIndex all_deletes_;
  DeleteSums touched_sums_;
  std::unordered_map<uint64_t, ChangedDelete> changed_deletes_;

  // Of the path at hand.
  std::vector<Tuple> copies_;
  Permits permits_;
  uint64_t digest_ = 0;
  bool is_reshaped_ = false;
  bool is_rescoped_ = false;
  std::vector<uint64_t> causes_;  ///< The changed paths that make it differ.
};

}  // namespace caulk::guard
