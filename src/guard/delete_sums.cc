// Each delete path has a weight of its own, but its copies can differ in their reach. So a sum has
// three parts: the copies that reach everywhere; what those of the data file's partition add to
// them; and what those that name the data file add to both. The first two depend on nothing else of
// the data file than its sequence number, and are tables of steps.

#include "guard/delete_sums.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace caulk::guard {
namespace {

/// The steps of a path cost the square of its copies.
constexpr size_t kMaxCopies = 64;

Weight WeightOf(std::span<const Tuple> deletes, Tuple data, const Weigh& weigh) {
  DeleteIndex index;
  for (const Tuple& copy : deletes) index.Add(copy);
  data.side = Side::kBoth;
  const DeleteChanges changes = index.ChangesFor({&data, 1});
  Weight weight;
  for (const Applied& gained : changes.gained) weight += weigh(gained, Side::kAfter);
  for (const Applied& lost : changes.lost) weight += weigh(lost, Side::kBefore);
  return weight;
}

/// The sequence numbers of data files at which any of the copies may begin to apply.
std::set<int64_t> Thresholds(std::span<const Tuple> copies) {
  std::set<int64_t> numbers;
  for (const Tuple& copy : copies) {
    if (!copy.is_equality()) {
      numbers.insert(copy.sequence_number);
    } else if (copy.sequence_number > INT64_MIN) {
      numbers.insert(copy.sequence_number - 1);
    }
  }
  return numbers;
}

}  // namespace

Weight& Weight::operator+=(const Weight& other) {
  digest += other.digest;
  changed += other.changed;
  hiding += other.hiding;
  reviving += other.reviving;
  unpermitted += other.unpermitted;
  return *this;
}

Weight Weight::operator-(const Weight& other) const {
  return {digest - other.digest, changed - other.changed, hiding - other.hiding,
          reviving - other.reviving, unpermitted - other.unpermitted};
}

void DeleteSums::Add(std::span<const Tuple> copies) {
  for (const Tuple& copy : copies) {
    if (IsConfined(copy)) continue;
    std::vector<Tuple>& broad = broad_[copy.key];
    broad.push_back(copy);
    has_crowded_path_ |= broad.size() > kMaxCopies;
    Reach& reach =
        copy.kind == Kind::kEqualityEverywhere ? everywhere_ : by_partition_[copy.partition];
    if (reach.keys.empty() || reach.keys.back() != copy.key) reach.keys.push_back(copy.key);
  }
}

Weight DeleteSums::WeightIn(Reach& reach, bool is_partition, const Tuple& data,
                            const Weigh& weigh) const {
  if (!reach.steps) {
    Steps steps;
    for (const uint64_t key : reach.keys) {
      const std::vector<Tuple>& copies = broad_.at(key);
      std::vector<Tuple> everywhere = copies;
      std::erase_if(everywhere, [](const Tuple& t) { return t.kind != Kind::kEqualityEverywhere; });
      const std::set<int64_t> thresholds = Thresholds(copies);
      Weight above;
      for (const int64_t number : std::views::reverse(thresholds)) {
        const Tuple file{.partition = data.partition, .sequence_number = number};
        Weight weight = WeightOf(everywhere, file, weigh);
        if (is_partition) weight = WeightOf(copies, file, weigh) - weight;
        steps[number] += weight - above;
        above = weight;
      }
    }
    Weight sum;
    for (auto& [number, weight] : std::views::reverse(steps)) weight = sum += weight;
    reach.steps = std::move(steps);
  }
  const auto step = reach.steps->lower_bound(data.sequence_number);
  return step == reach.steps->end() ? Weight() : step->second;
}

std::optional<Weight> DeleteSums::Sum(const Tuple& data, std::span<const Tuple> confined,
                                      const Weigh& weigh) {
  if (broad_.empty() || has_crowded_path_) return std::nullopt;
  Weight sum = WeightIn(everywhere_, /*is_partition=*/false, data, weigh);
  if (const auto reach = by_partition_.find(data.partition); reach != by_partition_.end())
    sum += WeightIn(reach->second, /*is_partition=*/true, data, weigh);
  if (confined.empty()) return sum;

  std::set<uint64_t> keys;
  std::vector<Tuple> copies;
  for (const Tuple& copy : confined) {
    const auto broad = broad_.find(copy.key);
    if (broad != broad_.end() && keys.insert(copy.key).second)
      copies.insert(copies.end(), broad->second.begin(), broad->second.end());
  }
  const Weight counted = WeightOf(copies, data, weigh);
  copies.insert(copies.end(), confined.begin(), confined.end());
  return sum += WeightOf(copies, data, weigh) - counted;
}

}  // namespace caulk::guard
