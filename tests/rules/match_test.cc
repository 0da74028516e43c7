#include "rules/manifest/match.h"

#include <gtest/gtest.h>

#include <bit>
#include <random>

#include "rules/manifest/subset.h"

namespace caulk::rules {
namespace {

using evidence::Amount;
using Files = std::vector<uint32_t>;

TEST(Subsets, AreThoseThatTryingEverySetFinds) {
  std::mt19937 random(14);  // NOLINT(bugprone-random-generator-seed)
  std::array<int, 3> outcomes{};
  for (int round = 0; round < 3000; ++round) {
    const bool by_bytes = round % 2 == 0;
    const auto draw = [&](int least, int most) {
      return std::uniform_int_distribution(least, most)(random);
    };
    std::vector<Amount> items(draw(0, 9));
    Amount wanted{0, draw(0, 9) / 9};
    for (Amount& item : items) {
      item = {round % 3 == 0 ? draw(1, 3) : 1, draw(0, 5), draw(1, 9)};
      if (draw(0, 1) == 1) wanted.Add(item);
    }
    std::vector<Files> sets;
    for (uint32_t bits = 0; bits < 1U << items.size(); ++bits) {
      Amount sum;
      Files set;
      for (uint32_t rest = bits; rest != 0; rest &= rest - 1)
        sum.Add(items[set.emplace_back(std::countr_zero(rest))]);
      if (sum.Is(wanted) && (!by_bytes || sum.size_bytes == wanted.size_bytes)) sets.push_back(set);
    }
    const Subsets found = FindSubsets(items, wanted, by_bytes);
    ASSERT_EQ(found.count, std::min<size_t>(sets.size(), 2)) << round;
    ASSERT_EQ(std::ranges::count(sets, found.first), sets.empty() ? 0 : 1) << round;
    ++outcomes.at(found.count);
  }
  EXPECT_GT(std::ranges::min(outcomes), 50);
}

class Matching : public testing::Test {
 protected:
  void Add(int files, int64_t size_bytes, std::string_view write_id = "", int64_t modified_ms = 0) {
    strays_.insert(strays_.end(), files, {{1, 10, size_bytes}, write_id, modified_ms});
  }
  void Lack(int64_t files, std::optional<int64_t> size_bytes) {
    const int64_t number = std::ssize(gaps_) + 1;
    gaps_.push_back({{files, 10 * files, size_bytes.value_or(0)},
                     size_bytes.has_value(),
                     number,
                     number,
                     100 * number});
  }
  std::vector<Files> Solve() {
    Match({.strays = strays_,
           .fits = [](size_t, uint32_t) { return true; },
           .size_bytes = total_,
           .has_deletes_between = [&](int64_t least,
                                      int64_t most) { return has_deletes_ && least < most; }},
          gaps_);
    std::vector<Files> files;
    files.reserve(gaps_.size());
    for (const Gap& gap : gaps_) files.push_back(gap.files);
    return files;
  }

  std::vector<Stray> strays_;
  std::vector<Gap> gaps_;
  std::optional<int64_t> total_;
  bool has_deletes_ = false;
};

TEST_F(Matching, TimesShareFilesThatMatchTogether) {
  Add(1, 7, "", 150);
  Add(1, 7, "", 50);
  Lack(1, 7);
  Lack(1, 7);
  has_deletes_ = true;
  EXPECT_EQ(Solve(), (std::vector<Files>{{1}, {0}}));
}

TEST_F(Matching, WithoutTimesBothGetTheLeastSequenceNumber) {
  Add(2, 7, "", 999);
  Lack(1, 7);
  Lack(1, 7);
  EXPECT_EQ(Solve(), (std::vector<Files>{{0}, {1}}));
  EXPECT_EQ(gaps_[1].least_sequence_number, 1);
}

TEST_F(Matching, WhichEqualityDeletesForbid) {
  Add(2, 7, "", 999);
  Lack(1, 7);
  Lack(1, 7);
  has_deletes_ = true;
  EXPECT_EQ(Solve(), std::vector<Files>(2));
}

TEST_F(Matching, TimesNeverChooseAmongSets) {
  Add(1, 7, "", 50);
  Add(1, 7, "", 999);
  Lack(1, 7);
  EXPECT_EQ(Solve(), std::vector<Files>(1));
}

TEST_F(Matching, OneFileIsNotGivenToEitherOfTwoManifests) {
  Add(1, 7);
  Lack(1, 7);
  Lack(1, 7);
  EXPECT_EQ(Solve(), std::vector<Files>(2));
}

TEST_F(Matching, TheSnapshotsTotalTellsFilesOfEqualRowsApart) {
  Add(1, 7);
  Add(1, 8);
  Lack(1, std::nullopt);
  total_ = 8;
  EXPECT_EQ(Solve(), std::vector<Files>{{1}});
}

TEST_F(Matching, AndRefutesTheOnlyFile) {
  Add(1, 7);
  Lack(1, std::nullopt);
  total_ = 8;
  EXPECT_EQ(Solve(), std::vector<Files>(1));
}

TEST_F(Matching, AmongManyFilesAWholeWriteMatches) {
  Add(50, 7, "failed");
  Add(5000, 7, "own");
  Lack(5000, 35000);
  const Files files = Solve()[0];
  ASSERT_EQ(files.size(), 5000);
  EXPECT_EQ(std::ranges::min(files), 50);
}

TEST_F(Matching, UnlessTheSameJobRanTwice) {
  Add(5000, 7, "failed");
  Add(5000, 7, "own");
  Lack(5000, 35000);
  EXPECT_EQ(Solve(), std::vector<Files>(1));
}

TEST_F(Matching, AFileOfAnUnknownCommitIsNotTaken) {
  Add(1, 7);
  strays_[0].is_doubtful = true;
  Lack(1, 7);
  EXPECT_EQ(Solve(), std::vector<Files>(1));
}

}  // namespace
}  // namespace caulk::rules
