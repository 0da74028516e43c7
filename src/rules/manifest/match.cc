// Gaps whose bytes are known are solved each by itself. What is left is solved as one: two appends
// of like files leave each gap two answers, but both together only one. Names and times then say
// which file is whose. They never choose among sets, since a copy or a restore changes them.

#include "rules/manifest/match.h"

#include <fmt/core.h>

#include <map>

#include "evidence/unreferenced.h"
#include "rules/manifest/subset.h"

namespace caulk::rules {
namespace {

using evidence::Amount;
using Files = std::vector<uint32_t>;

/// Among more files than this, some other set nearly always has the same sums by chance.
constexpr int64_t kMostFilesOneByOne = 16;

class Matcher {
 public:
  Matcher(const Puzzle& puzzle, std::span<Gap> gaps)
      : p_(puzzle), gaps_(gaps), is_taken_(puzzle.strays.size()) {}

  void Run() {
    std::vector<size_t> open = SolveEach();
    if (!open.empty()) SolveTogether(open);
    if (p_.is_named) PlaceTheRest();
    for (Gap& gap : gaps_) {
      std::string objection = Objection(gap);
      if (objection.empty()) continue;
      gap.files.clear();
      gap.obstacle = std::move(objection);
    }
  }

 private:
  template <typename Wanted>
  Files Free(Wanted wanted) const {
    Files files;
    for (uint32_t i = 0; i < p_.strays.size(); ++i) {
      if (!is_taken_[i] && wanted(i)) files.push_back(i);
    }
    return files;
  }

  Subsets SolveBy(const std::vector<Files>& groups, const Amount& wanted, bool by_bytes) const {
    std::vector<Amount> items(groups.size());
    for (size_t i = 0; i < groups.size(); ++i) {
      for (const uint32_t file : groups[i]) items[i].Add(p_.strays[file].amount);
    }
    Subsets subsets = FindSubsets(items, wanted, by_bytes);
    for (const uint32_t group : std::exchange(subsets.first, {}))
      subsets.first.insert(subsets.first.end(), groups[group].begin(), groups[group].end());
    return subsets;
  }

  /// File by file; and where that cannot decide among many, write by write.
  Subsets Solve(const Files& pool, const Amount& wanted, bool by_bytes) const {
    std::vector<Files> groups;
    for (const uint32_t file : pool) groups.push_back({file});
    Subsets by_file = SolveBy(groups, wanted, by_bytes);
    if (by_file.count != Subsets::kSeveral || wanted.files <= kMostFilesOneByOne || !by_bytes)
      return by_file;
    groups.clear();
    std::map<std::string_view, size_t> writes;
    for (const uint32_t file : pool) {
      const std::string_view id = p_.strays[file].write_id;
      const size_t group =
          id.empty() ? groups.size() : writes.try_emplace(id, groups.size()).first->second;
      if (group == groups.size()) groups.emplace_back();
      groups[group].push_back(file);
    }
    Subsets by_write = SolveBy(groups, wanted, by_bytes);
    return by_write.count == Subsets::kOne ? by_write : by_file;
  }

  void Give(Gap& gap, const Files& files) {
    gap.files.insert(gap.files.end(), files.begin(), files.end());
    gap.obstacle.clear();
    for (const uint32_t file : files) is_taken_[file] = true;
  }

  static const char* Why(Subsets::Count count) {
    return count == Subsets::kNone ? "no set of them matches its record"
                                   : "more than one set of them may match its record";
  }

  bool KnowsBytes(const Gap& gap) const { return gap.knows_bytes && !p_.is_named; }

  /// Gives the gaps that may yet be solved together.
  std::vector<size_t> SolveEach() {
    std::vector<Subsets> answers(gaps_.size(), {Subsets::kSeveral});
    std::vector<int> claims(p_.strays.size());
    for (size_t g = 0; g < gaps_.size(); ++g) {
      if (!KnowsBytes(gaps_[g]) && p_.size_bytes && !p_.is_named) continue;
      answers[g] = Solve(Free([&](uint32_t file) { return p_.fits(g, file); }), gaps_[g].wanted,
                         KnowsBytes(gaps_[g]));
      for (const uint32_t file : answers[g].first)
        claims[file] += answers[g].count == Subsets::kOne ? 1 : 0;
    }
    std::vector<size_t> open;
    for (size_t g = 0; g < gaps_.size(); ++g) {
      const Subsets& answer = answers[g];
      if (answer.count == Subsets::kOne &&
          std::ranges::all_of(answer.first, [&](uint32_t file) { return claims[file] == 1; })) {
        Give(gaps_[g], answer.first);
      } else if (answer.count == Subsets::kOne) {
        gaps_[g].obstacle = "the set that matches its record matches another lost manifest's too";
      } else if (gaps_[g].obstacle = Why(answer.count); answer.count == Subsets::kSeveral) {
        open.push_back(g);
      }
    }
    return open;
  }

  void SolveTogether(const std::vector<size_t>& open) {
    Amount wanted;
    bool by_bytes = true;
    for (const size_t g : open) {
      wanted.Add(gaps_[g].wanted);
      by_bytes &= KnowsBytes(gaps_[g]);
    }
    if (!by_bytes && p_.size_bytes && !p_.is_named) {
      // Any gap whose own bytes are not known is open.
      by_bytes = true;
      wanted.size_bytes = *p_.size_bytes;
      for (size_t g = 0; g < gaps_.size(); ++g) {
        if (!std::ranges::binary_search(open, g))
          wanted = wanted.Less({0, 0, gaps_[g].wanted.size_bytes});
      }
    }
    const Subsets all =
        Solve(Free([&](uint32_t file) {
                return std::ranges::any_of(open, [&](size_t g) { return p_.fits(g, file); });
              }),
              wanted, by_bytes);
    for (const size_t g : open) gaps_[g].obstacle = Why(all.count);
    if (all.count == Subsets::kOne) Share(all.first, open);
  }

  /// All of `files` belong to the table. Gives each gap its own, or else any that fill it.
  void Share(const Files& files, std::vector<size_t> open) {
    std::ranges::stable_sort(open, {}, [&](size_t g) { return gaps_[g].committed_ms; });
    const auto solve = [&](size_t g, auto hint) {
      Files pool;
      std::ranges::copy_if(files, std::back_inserter(pool), [&](uint32_t file) {
        return !is_taken_[file] && p_.fits(g, file) && hint(p_.strays[file]);
      });
      return Solve(pool, gaps_[g].wanted, KnowsBytes(gaps_[g]));
    };
    const auto any = [](const Stray&) { return true; };
    std::vector<size_t> unsure;
    for (const size_t g : open) {
      Gap& gap = gaps_[g];
      Subsets own = solve(g, any);
      if (own.count != Subsets::kOne && !gap.write_id.empty())
        own = solve(g, [&](const Stray& stray) { return stray.write_id == gap.write_id; });
      if (own.count != Subsets::kOne && unsure.empty())
        own = solve(g, [&](const Stray& stray) { return stray.modified_ms <= gap.committed_ms; });
      own.count == Subsets::kOne ? Give(gap, own.first) : unsure.push_back(g);
    }
    Widen(unsure);
    for (const size_t g : unsure) Give(gaps_[g], solve(g, any).first);
    if (std::ranges::all_of(files, [&](uint32_t file) { return is_taken_[file]; })) return;
    for (const size_t g : open) {
      for (const uint32_t file : std::exchange(gaps_[g].files, {})) is_taken_[file] = false;
      gaps_[g].obstacle =
          "they match only with other lost manifests, and cannot be shared among those";
    }
  }

  void Widen(const std::vector<size_t>& alike) {
    int64_t least = INT64_MAX;
    int64_t most = 0;
    int64_t committed_ms = 0;
    for (const size_t g : alike) {
      least = std::min(least, gaps_[g].least_sequence_number);
      most = std::max(most, gaps_[g].most_sequence_number);
      committed_ms = std::max(committed_ms, gaps_[g].committed_ms);
    }
    for (const size_t g : alike) {
      gaps_[g].least_sequence_number = least;
      gaps_[g].most_sequence_number = most;
      gaps_[g].committed_ms = committed_ms;
    }
  }

  /// Named files that fill no gap go wherever there is room.
  void PlaceTheRest() {
    std::vector<Amount> room;
    for (const Gap& gap : gaps_) room.push_back(gap.files.empty() ? gap.wanted : Amount());
    std::vector<bool> is_open;
    for (const Gap& gap : gaps_) is_open.push_back(gap.files.empty());
    for (const uint32_t file : Free([](uint32_t) { return true; })) {
      std::vector<size_t> homes;
      for (size_t g = 0; g < gaps_.size(); ++g) {
        if (is_open[g] && p_.fits(g, file)) homes.push_back(g);
      }
      const Amount& amount = p_.strays[file].amount;
      const auto home =
          std::ranges::find_if(homes, [&](size_t g) { return !amount.Exceeds(room[g]); });
      if (home == homes.end()) continue;
      room[*home] = room[*home].Less(amount);
      Give(gaps_[*home], {file});
      Widen(homes);
    }
  }

  /// Why a gap's files may not be adopted after all; empty if they may.
  std::string Objection(const Gap& gap) const {
    if (!gap.files.empty() &&
        p_.has_deletes_between(gap.least_sequence_number, gap.most_sequence_number)) {
      return fmt::format(
          "their sequence numbers, from {} to {}, are not known, and equality deletes depend on "
          "them",
          gap.least_sequence_number, gap.most_sequence_number);
    }
    for (const uint32_t file : p_.is_named ? Files() : gap.files) {
      const Stray& stray = p_.strays[file];
      if (stray.is_doubtful)
        return "the set that matches has a file that a failed commit or another table may have "
               "written";
      if (p_.trusts_times && evidence::IsWrittenAfter(stray.modified_ms, gap.committed_ms))
        return "the set that matches has a file that was written after the manifest";
    }
    return "";
  }

  const Puzzle& p_;
  std::span<Gap> gaps_;
  std::vector<bool> is_taken_;
};

}  // namespace

void Match(const Puzzle& puzzle, std::span<Gap> gaps) { Matcher(puzzle, gaps).Run(); }

}  // namespace caulk::rules
