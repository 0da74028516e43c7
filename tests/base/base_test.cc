#include <atomic>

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

}  // namespace
}  // namespace caulk
