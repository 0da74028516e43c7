#include "guard/spill.h"

#include <cstdlib>

#include "support/testing.h"

namespace caulk::guard {
namespace {

constexpr int64_t kKeys = 50'000;
constexpr int64_t kCopies = 6;

/// The copies of each key are far apart, and alternate between two entries.
Status Fill(Spill& spill) {
  for (int64_t copy = 0; copy < kCopies; ++copy) {
    for (int64_t i = 0; i < kKeys; ++i) {
      CAULK_TRY(spill.Add(
          {.key = Mix({static_cast<uint64_t>(i)}), .rows = i, .sequence_number = copy % 2}));
    }
  }
  return {};
}

class PastItsBudget : public testing::Test {
 protected:
  PastItsBudget() {
    if (const char* folder = std::getenv("TMPDIR")) usual_ = folder;
    setenv("TMPDIR", folder_.path().c_str(), 1);
  }
  ~PastItsBudget() override { usual_ ? setenv("TMPDIR", usual_->c_str(), 1) : unsetenv("TMPDIR"); }

  test::TempFolder folder_;
  std::optional<std::string> usual_;
  Spill spill_;
};

TEST_F(PastItsBudget, SpillGivesEachKeyOnceWithAllItsTuples) {
  ASSERT_OK(Fill(spill_));
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path()));
  std::vector<int> visits(kKeys);
  int64_t wrong = 0;
  ASSERT_OK(spill_.ForEachKey([&](std::span<const Tuple> tuples) {
    ++visits.at(tuples[0].rows);
    wrong += std::ranges::count(tuples, tuples[0].rows, &Tuple::rows) != kCopies ||
             std::ssize(tuples) != kCopies ||
             !std::ranges::is_sorted(tuples, {}, &Tuple::sequence_number);
  }));
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(std::ranges::count(visits, 1), kKeys);
}

TEST_F(PastItsBudget, SpillFailsWithoutATemporaryFolder) {
  std::filesystem::remove(folder_.path());
  EXPECT_THAT(Fill(spill_), test::FailsWith(ErrorKind::kUnavailable, "temporary file"));
}

}  // namespace
}  // namespace caulk::guard
