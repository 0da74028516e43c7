#pragma once

#include <span>
#include <vector>

#include "evidence/lost_manifest.h"

namespace caulk::rules {

struct Subsets {
  enum Count { kNone, kOne, kSeveral };  ///< kSeveral also where there are too many to try.

  Count count = kNone;
  std::vector<uint32_t> first;  ///< The indexes of a set that matches, if one was found.
};

/// The sets of items that sum to `wanted`: in files and rows, and in bytes if `by_bytes`.
Subsets FindSubsets(std::span<const evidence::Amount> items, const evidence::Amount& wanted,
                    bool by_bytes);

}  // namespace caulk::rules
