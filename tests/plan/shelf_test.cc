#include "plan/shelf.h"

#include <cstdlib>
#include <fstream>

#include "support/testing.h"

namespace caulk::plan {
namespace {

namespace fs = std::filesystem;

constexpr int kKeys = 3000;
constexpr int kCopies = 3;

findings::EntryKey Key(int number) {
  return {fmt::format("file-{}", number / 2), number % 2, 7, 9};
}

/// Some are longer than one read.
std::string Text(int number, int copy) {
  return fmt::format("{} {}", number, copy) + std::string(number % 100 == 0 ? 10'000 : 20, '.');
}

/// The parameter is the budget.
class AShelf : public testing::TestWithParam<int64_t> {
 protected:
  AShelf() {
    if (const char* folder = std::getenv("TMPDIR")) usual_ = folder;
    setenv("TMPDIR", folder_.path().c_str(), 1);
  }
  ~AShelf() override { usual_ ? setenv("TMPDIR", usual_->c_str(), 1) : unsetenv("TMPDIR"); }

  Status Fill() {
    for (int copy = 0; copy < kCopies; ++copy) {
      for (int i = 0; i < kKeys; ++i) CAULK_TRY(shelf_->Put(Key(i), Text(i, copy)));
    }
    return shelf_->Close();
  }

  /// Takes the latest item of a key.
  Result<std::string> Take(int number) {
    std::string text;
    CAULK_TRY(shelf_->Search(Key(number), [&](const Shelf::Item& item) {
      text = item.bytes;
      shelf_->Take(item.slot);
      return false;
    }));
    return text;
  }

  test::TempFolder folder_;
  std::optional<std::string> usual_;
  std::optional<Shelf> shelf_{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Budget, AShelf, testing::Values(0, 300'000, 100'000'000));

TEST_P(AShelf, GivesEachItemOnceAndTheLatestFirst) {
  ASSERT_OK(Fill());
  EXPECT_EQ(fs::is_empty(folder_.path()), GetParam() > 300'000);
  for (int i = 0; i < kKeys; ++i) {
    const int number = i * 7 % kKeys;
    for (int copy = kCopies - 1; copy >= -1; --copy) {
      ASSERT_OK_AND_ASSIGN(const std::string text, Take(number));
      ASSERT_EQ(text, copy < 0 ? "" : Text(number, copy));
    }
  }
  EXPECT_TRUE(shelf_->empty());
  shelf_.reset();
  EXPECT_TRUE(fs::is_empty(folder_.path()));
}

TEST_P(AShelf, KeepsWhatIsLeftInItsOrder) {
  ASSERT_OK(Fill());
  for (int i = 0; i < kKeys; i += 2) ASSERT_OK(Take(i));
  std::vector<std::string> expected;
  for (int copy = 0; copy < kCopies; ++copy) {
    for (int i = 0; i < kKeys; ++i) {
      if (copy < kCopies - 1 || i % 2 == 1) expected.push_back(Text(i, copy));
    }
  }
  std::vector<std::string> left;
  ASSERT_OK(shelf_->ForEach([&](const Shelf::Item& item) {
    left.emplace_back(item.bytes);
    return Status::Ok();
  }));
  EXPECT_TRUE(left == expected);
  EXPECT_FALSE(shelf_->empty());
}

class ASpilledShelf : public AShelf {};

INSTANTIATE_TEST_SUITE_P(Budget, ASpilledShelf, testing::Values(0));

TEST_P(ASpilledShelf, FailsWithoutATemporaryFolder) {
  fs::remove(folder_.path());
  EXPECT_THAT(Fill(), test::FailsWith(ErrorKind::kUnavailable, "make a folder"));
}

TEST_P(ASpilledShelf, FailsIfItsFileIsAlteredOrGone) {
  ASSERT_OK(Fill());
  const fs::path file = fs::directory_iterator(folder_.path())->path() / "0";
  std::fstream(file).seekp(100).put('!');
  const auto ignore = [](const Shelf::Item&) { return Status::Ok(); };
  EXPECT_THAT(shelf_->ForEach(ignore), test::FailsWith(ErrorKind::kUnavailable, "read back"));
  fs::remove(file);
  EXPECT_THAT(Take(1).status(), test::FailsWith(ErrorKind::kUnavailable, "cannot open"));
}

}  // namespace
}  // namespace caulk::plan
