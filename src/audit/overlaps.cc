#include "audit/overlaps.h"

#include <algorithm>
#include <queue>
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
  using Head = std::pair<uint64_t, size_t>;  // A hash and its table.
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  std::vector<size_t> taken(paths.size());
  const auto advance = [&](size_t table) {
    if (taken[table] < paths[table].size()) heads.emplace(paths[table][taken[table]++], table);
  };
  for (size_t table = 0; table < paths.size(); ++table) advance(table);
  std::map<Pair, std::vector<uint64_t>> common;
  std::vector<size_t> holders;
  for (uint64_t last = 0; !heads.empty();) {
    const auto [hash, table] = heads.top();
    heads.pop();
    advance(table);
    if (std::exchange(last, hash) != hash) holders.clear();
    for (const size_t holder : holders) common[{holder, table}].push_back(hash);
    if (holders.size() < kMaxPartners) holders.push_back(table);
  }
  return common;
}

}  // namespace caulk::audit
