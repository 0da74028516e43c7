// A depth-first search over the items, the largest first, for the set or for its complement,
// whichever is smaller.

#include "rules/manifest/subset.h"

#include <algorithm>
#include <numeric>

namespace caulk::rules {
namespace {

using evidence::Amount;

constexpr int64_t kMaxSteps = 5'000'000;
constexpr size_t kMaxDepth = 1000;

class Search {
 public:
  Search(std::span<const Amount> items, bool by_bytes) : order_(items.size()), by_bytes_(by_bytes) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, std::greater(), [&](uint32_t i) { return Weight(items[i]); });
    for (const uint32_t i : order_) items_.push_back(items[i]);
    rest_.resize(items.size() + 1);
    for (size_t i = items.size(); i-- > 0;) (rest_[i] = rest_[i + 1]).Add(items_[i]);
  }

  Subsets Run(const Amount& wanted) {
    const Amount unwanted = rest_[0].Less(wanted);
    if (IsNegative(wanted) || IsNegative(unwanted)) return {};
    const bool by_complement = unwanted.files < wanted.files;
    Descend(0, by_complement ? unwanted : wanted);
    Subsets subsets{gave_up_ || found_ > 1 ? Subsets::kSeveral
                    : found_ == 1          ? Subsets::kOne
                                           : Subsets::kNone};
    for (size_t i = 0; i < items_.size() && found_ > 0; ++i) {
      if (std::ranges::binary_search(first_, i) != by_complement)
        subsets.first.push_back(order_[i]);
    }
    std::ranges::sort(subsets.first);
    return subsets;
  }

 private:
  int64_t Weight(const Amount& amount) const { return by_bytes_ ? amount.size_bytes : amount.rows; }
  bool IsNegative(const Amount& amount) const {
    return amount.files < 0 || amount.rows < 0 || Weight(amount) < 0;
  }

  void Descend(size_t from, const Amount& wanted) {
    if (wanted.files == 0) {
      if (wanted.rows == 0 && Weight(wanted) == 0 && ++found_ == 1) first_ = chosen_;
      return;
    }
    gave_up_ |= chosen_.size() == kMaxDepth;
    // Where each item is one file, the next few are the heaviest choice and the last the lightest.
    const bool are_single = rest_[0].files == std::ssize(items_);
    for (size_t i = from; i < items_.size() && found_ < 2 && !gave_up_; ++i) {
      gave_up_ = ++steps_ > kMaxSteps;
      if (IsNegative(rest_[i].Less(wanted))) return;
      if (are_single && (Weight(rest_[i].Less(rest_[i + wanted.files])) < Weight(wanted) ||
                         Weight(rest_[items_.size() - wanted.files]) > Weight(wanted))) {
        return;
      }
      const Amount left = wanted.Less(items_[i]);
      if (IsNegative(left)) continue;
      chosen_.push_back(i);
      Descend(i + 1, left);
      chosen_.pop_back();
    }
  }

  std::vector<uint32_t> order_;
  const bool by_bytes_;
  std::vector<Amount> items_;  // In that order.
  std::vector<Amount> rest_;   // The sum from each item on.
  std::vector<size_t> chosen_;
  std::vector<size_t> first_;
  int found_ = 0;
  int64_t steps_ = 0;
  bool gave_up_ = false;
};

}  // namespace

Subsets FindSubsets(std::span<const Amount> items, const Amount& wanted, bool by_bytes) {
  return Search(items, by_bytes).Run(wanted);
}

}  // namespace caulk::rules
