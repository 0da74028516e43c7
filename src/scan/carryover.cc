#include "scan/carryover.h"

#include <algorithm>

#include "scan/units.h"

namespace caulk::scan {
namespace {

constexpr int64_t kChecksToKeep = 8;  // The commits of several branches can alternate.

std::string KeyOf(const Memo::Subject& subject) {
  return archive::Encode(std::tie(subject.manifest, subject.bytes, subject.has_deletes));
}

}  // namespace

Carryover::Slice Carryover::Find(const Memo::Subject& subject) {
  if (!subject.is_as_stored) return nullptr;
  const std::string key = KeyOf(subject);
  const std::scoped_lock lock(mutex_);
  const auto found = kept_.find(key);
  if (found == kept_.end()) return nullptr;
  found->second.last_check = checks_;
  return found->second.slice;
}

Carryover::Slice Carryover::Keep(const Memo::Subject& subject, SliceResult result) {
  result.facts.shrink_to_fit();
  Slice slice = std::make_shared<const SliceResult>(std::move(result));
  if (subject.is_as_stored && !slice->contents.failure) {
    const std::scoped_lock lock(mutex_);
    kept_[KeyOf(subject)] = {slice, checks_};
  }
  return slice;
}

std::vector<Fact> Carryover::Advance(std::span<const Placed> slices) {
  // The slices that go stay alive until their facts are out of the index.
  const std::vector<Placed> earlier = std::exchange(slices_, {slices.begin(), slices.end()});
  const auto before = std::exchange(places_, {});
  for (const Placed& placed : slices)
    places_[placed.slice.get()].emplace_back(placed.unit, placed.manifest);

  std::vector<uint32_t> touched;
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): the keys get sorted
  for (const auto& [slice, places] : before) {
    const auto now = places_.find(slice);
    if (now != places_.end() && now->second.size() == places.size()) continue;
    for (const Fact fact : FactsIn(slice->facts)) touched.push_back(fact.key);
  }
  for (const auto& [slice, places] : places_) {
    if (before.contains(slice)) continue;
    size_t index = 0;
    for (const Fact fact : FactsIn(slice->facts))
      facts_.emplace(touched.emplace_back(fact.key), Source{slice, index++});
  }
  std::ranges::sort(touched);
  touched.erase(std::ranges::unique(touched).begin(), touched.end());
  for (const uint32_t key : touched) Rejoin(key);

  ++checks_;
  std::erase_if(kept_,
                [&](const auto& item) { return item.second.last_check + kChecksToKeep < checks_; });
  std::vector<Fact> facts;
  for (const uint32_t key : linked_keys_) AddFacts(key, facts);
  return facts;
}

void Carryover::AddFacts(uint32_t key, std::vector<Fact>& facts) const {
  for (auto [item, end] = facts_.equal_range(key); item != end; ++item) {
    Fact fact = FactsIn(item->second.slice->facts)[static_cast<ptrdiff_t>(item->second.index)];
    for (const auto& [unit, manifest] : places_.at(item->second.slice)) {
      fact.ref = {unit, manifest, fact.ref.position};
      facts.push_back(fact);
    }
  }
}

/// Which links a key has depends on the order of the list, but not whether it has any.
void Carryover::Rejoin(uint32_t key) {
  for (auto [item, end] = facts_.equal_range(key); item != end;)
    item = places_.contains(item->second.slice) ? std::next(item) : facts_.erase(item);
  rejoined_.clear();
  AddFacts(key, rejoined_);
  if (Join(rejoined_).empty()) {
    linked_keys_.erase(key);
  } else {
    linked_keys_.insert(key);
  }
}

}  // namespace caulk::scan
