#include "base/suggest.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/text.h"

namespace caulk {
namespace {

constexpr size_t kMostEdits = 3;
constexpr size_t kMostNames = 3;

/// The characters to add, drop, change or swap with a neighbour.
size_t Edits(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  std::vector<size_t> two_above = row;
  for (size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

std::string Plain(std::string_view name) {
  return ToLower(name.substr(std::min(name.find_first_not_of('-'), name.size())));
}

}  // namespace

std::string DidYouMean(std::string_view typed, std::span<const std::string> names) {
  const std::string word = Plain(typed);
  const size_t allowed = std::clamp<size_t>(word.size() / 3, 1, kMostEdits);
  size_t least = allowed;
  std::vector<std::string_view> nearest;
  for (const std::string& name : names) {
    const std::string other = Plain(name);
    size_t edits = word.size() > other.size() + allowed ? SIZE_MAX : Edits(word, other);
    if (word.size() > 2 && other.starts_with(word)) edits = std::min(edits, allowed);
    if (edits < least) nearest.clear();
    if (edits <= least) nearest.push_back(name);
    least = std::min(least, edits);
  }
  nearest.resize(std::min(nearest.size(), kMostNames));
  std::string text;
  for (size_t i = 0; i < nearest.size(); ++i)
    text.append(i == 0 ? "; did you mean " : i + 1 < nearest.size() ? ", " : " or ") += nearest[i];
  return text.empty() ? text : text + "?";
}

}  // namespace caulk
