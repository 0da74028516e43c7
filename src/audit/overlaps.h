#pragma once

// Finds the tables that may have something in common, in time that follows their files.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace caulk::audit {

/// Two tables' indexes, the lower first.
using Pair = std::pair<size_t, size_t>;

/// Each table is paired with at most this many for one location or one file, so that a thousand
/// copies do not make a million findings.
inline constexpr size_t kMaxPartners = 8;

/// Those whose canonical locations are one, or lie one in the other. Empty ones are left out.
std::vector<Pair> OverlappingLocations(std::span<const std::string> locations);

/// The hashes that two tables both have, sorted. Each table's must be sorted.
std::map<Pair, std::vector<uint64_t>> CommonPaths(std::span<const std::span<const uint64_t>> paths);

}  // namespace caulk::audit
