#pragma once

// What the check of one snapshot hands to that of the next. Neighbours in a history share most of
// their manifests, so a check reads only those that are new to it, and joins only the keys of the
// slices that came or went.

#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "scan/facts.h"
#include "scan/memo.h"

namespace caulk::scan {

/// For checks of one table with one scope, one after the other, on threads and with a Memo.
class Carryover {
 public:
  using Slice = std::shared_ptr<const SliceResult>;

  /// A slice, and where the snapshot at hand has it.
  struct Placed {
    Slice slice;
    uint32_t unit = 0;
    uint32_t manifest = 0;
  };

  /// What the slice came to in a recent check, or null. Thread-safe, as is Keep.
  Slice Find(const Memo::Subject& subject);
  Slice Keep(const Memo::Subject& subject, SliceResult result);

  /// Moves on to the snapshot of these slices. Of its facts it gives all that have the key of one
  /// from which Join makes a link, so joining them gives the same links as joining all.
  std::vector<Fact> Advance(std::span<const Placed> slices);

 private:
  struct Kept {
    Slice slice;
    int64_t last_check = 0;
  };
  /// A list can name a manifest more than once.
  using Places = std::vector<std::pair<uint32_t, uint32_t>>;
  struct Source {
    const SliceResult* slice;
    size_t index;
  };

  void AddFacts(uint32_t key, std::vector<Fact>& facts) const;
  void Rejoin(uint32_t key);

  std::mutex mutex_;
  std::unordered_map<std::string, Kept> kept_;
  int64_t checks_ = 0;

  // Of the last snapshot.
  std::vector<Placed> slices_;
  std::unordered_map<const SliceResult*, Places> places_;
  std::unordered_multimap<uint32_t, Source> facts_;
  std::unordered_set<uint32_t> linked_keys_;
  std::vector<Fact> rejoined_;  // Spares Rejoin an allocation.
};

}  // namespace caulk::scan
