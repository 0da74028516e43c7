#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <mutex>
#include <set>
#include <stdexcept>

#include "base/bytes.h"
#include "base/parallel.h"
#include "base/scalar.h"
#include "base/text.h"
#include "support/testing.h"

namespace caulk {
namespace {

using namespace std::string_view_literals;

TEST(ByteReader, ReadsBackZigZagExtremes) {
  for (const int64_t value : {INT64_MIN, int64_t{-1}, int64_t{0}, int64_t{64}, INT64_MAX}) {
    std::string bytes;
    AppendZigZag(bytes, value);
    ByteReader reader(bytes);
    EXPECT_EQ(reader.ZigZag(), value);
    EXPECT_TRUE(reader.ok());
  }
}

TEST(Text, TakesEachPartInTurn) {
  std::string_view text = "a,,bc";
  for (const std::string_view part : {"a", "", "bc", ""}) EXPECT_EQ(TakeUntil(text, ','), part);
}

TEST(Text, ReplacesNothingThatItPutIn) { EXPECT_EQ(ReplaceAll("aba", "a", "aa"), "aabaa"); }

TEST(ByteReader, StaysFailedAfterReadingPastTheEnd) {
  ByteReader reader("abc");
  EXPECT_EQ(reader.Bytes(4), "");
  EXPECT_EQ(reader.Byte(), 0);
  EXPECT_FALSE(reader.ok());
}

TEST(BigEndian, IsShortestAndAcceptsPadding) {
  EXPECT_EQ(EncodeBigEndian(0), "\0"sv);
  EXPECT_EQ(EncodeBigEndian(128), "\0\x80"sv);
  EXPECT_EQ(EncodeBigEndian(-129), "\xff\x7f"sv);
  EXPECT_TRUE(DecodeBigEndian(std::string(20, '\xff')) == -1);
  EXPECT_FALSE(DecodeBigEndian(std::string(17, '\x01')));
  EXPECT_FALSE(DecodeBigEndian(""));
}

TEST(BigEndian, ReadsBackEveryWidth) {
  Int128 value = 0;
  for (int width = 1; width <= 16; ++width) {
    value = value * 256 + (width == 1 ? 0x7f : 0xf0 - width);
    EXPECT_TRUE(DecodeBigEndian(EncodeBigEndian(value)) == value) << width;
    EXPECT_TRUE(DecodeBigEndian(EncodeBigEndian(-value)) == -value) << width;
  }
}

TEST(Text, FindsABadByteAtAnyPlace) {
  for (size_t place = 0; place < 20; ++place) {
    std::string text(20, 'a');
    EXPECT_TRUE(IsUtf8(text.insert(place, "é"))) << place;
    EXPECT_FALSE(IsUtf8(text.erase(place, 1))) << place;
  }
}

TEST(Text, KnowsWellFormedUtf8) {
  EXPECT_TRUE(IsUtf8("aé€\U0010FFFF"));
  for (const auto bad : {"\xc3", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\x80"}) {
    EXPECT_FALSE(IsUtf8(bad)) << ToHex(bad);
  }
}

TEST(Text, GroupsDigits) {
  EXPECT_EQ(WithCommas(-123456), "-123,456");
  EXPECT_EQ(Plural(1000, "entry", "entries"), "1,000 entries");
  EXPECT_EQ(Plural(1, "file"), "1 file");
}

TEST(ParallelFor, RunsEachIndexOnce) {
  std::atomic<size_t> sum = 0;
  ASSERT_OK(ParallelFor(100, 4, [&](size_t index, int) {
    sum += index;
    return Status::Ok();
  }));
  EXPECT_EQ(sum, 4950);
}

TEST(ParallelFor, ReturnsTheError) {
  const auto task = [](size_t i, int) { return i == 7 ? Corrupt("seven") : Status::Ok(); };
  EXPECT_THAT(ParallelFor(100, 4, task), test::FailsWith(ErrorKind::kCorrupt, "seven"));
}

/// Ends only if every task has a thread of its own.
Status Meet(int threads, const std::function<void()>& each = [] {}) {
  std::latch all(threads);
  return ParallelFor(threads, threads, [&](size_t, int) {
    each();
    all.arrive_and_wait();
    return Status::Ok();
  });
}

TEST(ParallelFor, UsesItsThreadsAgain) {
  std::mutex mutex;
  std::set<pid_t> seen;
  for (int turn = 0; turn < 200; ++turn) {
    ASSERT_OK(Meet(4, [&] {
      const std::scoped_lock lock(mutex);
      seen.insert(gettid());
    }));
  }
  EXPECT_LT(seen.size(), 100);
}

TEST(ParallelFor, GivesThreadsToLoopsWithinLoops) {
  std::latch all(9);
  ASSERT_OK(
      ParallelFor(3, 3, [&](size_t, int) { return Meet(3, [&] { all.arrive_and_wait(); }); }));
}

TEST(ParallelFor, WorksInTheChildOfAFork) {
  ASSERT_OK(Meet(4));
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(Meet(4).ok() ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST(ParallelFor, HandsAnExceptionToItsCaller) {
  const auto task = [](size_t, int) -> Status { throw std::length_error("too long"); };
  EXPECT_THROW(std::ignore = ParallelFor(8, 4, task), std::length_error);
}

}  // namespace
}  // namespace caulk
