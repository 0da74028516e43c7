#include "audit/overlaps.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace caulk::audit {

std::vector<Pair> OverlappingLocations(std::span<const std::string> locations) {
  std::map<std::string_view, std::vector<size_t>> tables_at;
  for (size_t i = 0; i < locations.size(); ++i) {
    if (!locations[i].empty()) tables_at[locations[i]].push_back(i);
  }
  std::vector<Pair> pairs;
  for (size_t i = 0; i < locations.size(); ++i) {
    for (std::string_view folder = locations[i]; !folder.empty();) {
      if (const auto found = tables_at.find(folder); found != tables_at.end()) {
        const std::vector<size_t>& there = found->second;
        for (const size_t other : std::span(there).first(std::min(there.size(), kMaxPartners))) {
          if (other != i) pairs.emplace_back(std::minmax(i, other));
        }
      }
      const size_t slash = folder.rfind('/');
      folder = folder.substr(0, slash == std::string_view::npos ? 0 : slash);
    }
  }
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
  return pairs;
}

std::map<Pair, std::vector<uint64_t>> CommonPaths(
    std::span<const std::span<const uint64_t>> paths) {
  // Hashes are even, so their range is cut into pieces that each fit the processor's cache.
  constexpr size_t kHashesToAPiece = 4096;
  size_t total = 0;
  for (const std::span<const uint64_t> table : paths) total += table.size();
  const uint64_t pieces = total / kHashesToAPiece + 1;
  std::vector<size_t> taken(paths.size());
  std::vector<std::pair<uint64_t, size_t>> piece;  // Hashes and their tables.
  std::map<Pair, std::vector<uint64_t>> common;
  for (uint64_t left = pieces; left-- > 0;) {
    const uint64_t last = UINT64_MAX - UINT64_MAX / pieces * left;
    piece.clear();
    for (size_t table = 0; table < paths.size(); ++table) {
      for (size_t& i = taken[table]; i < paths[table].size() && paths[table][i] <= last; ++i)
        piece.emplace_back(paths[table][i], table);
    }
    std::ranges::sort(piece);
    for (size_t first = 0, i = 1; i < piece.size(); ++i) {
      const auto [hash, table] = piece[i];
      if (hash != piece[first].first) first = i;
      for (size_t other = first; other < std::min(i, first + kMaxPartners); ++other)
        common[{piece[other].second, table}].push_back(hash);
    }
  }
  return common;
}

}  // namespace caulk::audit
