// Random histories of one data file. A model works out, row by row, what readers see before and
// after the entries go that the rules drop.

#include <bit>
#include <random>

#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

using Rows = uint32_t;  // A bit for each of the file's 10 rows.
constexpr Rows kAllRows = 0x3FF;

struct Delete {
  int64_t sequence_number;
  int region;
  bool by_equality;
  Rows rows;

  bool Reaches(const Listing& data) const {
    return (region == PathScene::kEveryRegion || region == data.region) &&
           data.sequence_number + (by_equality ? 1 : 0) <= sequence_number;
  }
};

bool IsStale(const Listing& listing) { return listing.size_bytes != 1000; }

struct History {
  explicit History(uint32_t seed) : random(seed) {
    if (Below(4) == 0) scene.shown_from_each_end = 1 + Below(2);
    const bool has_two_regions = Below(3) == 0;
    const bool has_stale = Below(4) == 0;
    if (!has_stale && Below(3) == 0) scene.entry.Unread();
    const auto region = [&] { return has_two_regions && Below(2) == 0 ? 8 : 7; };
    scene.listings = {{1, region()}};
    for (int64_t commit = 1, last = 2 + Below(7); commit <= last; ++commit) {
      if (Below(2) == 0) scene.listings.push_back({commit, region()});
      if (has_stale && Below(3) == 0) scene.listings.push_back({commit, region(), 600, 4});
      if (Below(3) == 0) AddDelete(commit, region());
    }
  }

  int Below(int end) { return static_cast<int>(random() % end); }

  void AddDelete(int64_t commit, int region) {
    Delete added{commit, region, false, static_cast<Rows>(1 + Below(kAllRows))};
    const int count = std::popcount(added.rows);
    const int form = Below(6);
    if (form == 0 || form == 1) added.region = PathScene::kEveryRegion;
    if (form == 0) {
      scene.NamingDelete(commit, count);
    } else if (form <= 3) {
      added.by_equality = true;
      scene.EqualityDelete(commit, added.region);
    } else {
      scene.BroadPositionDelete(commit, count, region);
      if (form == 5) {  // Its rows were read, and name this file or only others.
        scene.Load(region).deletes.back().rows_are_known = true;
        if (Below(2) == 0) return;
        scene.NamingDelete(commit, count);
      }
    }
    deletes.push_back(added);
  }

  Rows ShownBy(const Listing& listing) const {
    Rows rows = IsStale(listing) ? 0 : kAllRows;
    for (const Delete& each : deletes) {
      if (each.Reaches(listing)) rows &= ~each.rows;
    }
    return rows;
  }

  std::mt19937 random;
  PathScene scene;
  std::vector<Delete> deletes;
};

const findings::Fault* FindDrop(const Faults& faults) {
  for (const findings::Fault& fault : faults.all()) {
    if (fault.Find(EntryField::kEntry) != nullptr) return &fault;
  }
  return nullptr;
}

const char* BrokenPromise(History& history) {
  const std::vector<Listing>& listings = history.scene.listings;
  const std::vector<Faults> faults = history.scene.Run();
  std::vector<const Listing*> kept;
  for (size_t i = 0; i < listings.size(); ++i) {
    if (FindDrop(faults[i]) == nullptr) kept.push_back(&listings[i]);
  }
  if (kept.size() != 1) return "not exactly one entry stays";
  if (IsStale(*kept[0])) return "a stale entry stays";
  for (size_t i = 0; i < listings.size(); ++i) {
    const findings::Fault* drop = FindDrop(faults[i]);
    if (drop == nullptr) continue;
    const bool is_safe = drop->finding.fix == FixSafety::kSafe;
    if (IsStale(listings[i])) {
      if (is_safe) return "a stale entry goes without a word of its rows";
      continue;
    }
    const int lost = std::popcount(history.ShownBy(listings[i]) & ~history.ShownBy(*kept[0]));
    if (is_safe && lost > 0) return "a safe fix takes rows from readers";
    if (lost > drop->finding.rows_at_stake) return "more rows go than are stated";
    if (is_safe && listings[i].region == 7 && kept[0]->region != 7)
      return "a safe fix keeps the wrong partition";
    if (!is_safe && !history.scene.group.table_has_deletes && listings[i].region == kept[0]->region)
      return "a plain duplicate is called unsafe";
  }
  return nullptr;
}

const Property kOneStays("Twins", "one stays, and readers lose no more than is stated", [] {
  for (uint32_t seed = 0; seed < 5000; ++seed) {
    History history(seed);
    if (const char* broken = BrokenPromise(history))
      return "seed " + std::to_string(seed) + ": " + broken + ": " + history.scene.Judge();
  }
  return std::string();
});

}  // namespace
}  // namespace caulk::rules::test
