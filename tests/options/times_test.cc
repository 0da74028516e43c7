#include "options/times.h"

#include "support/testing.h"

namespace caulk::options {
namespace {

TEST(Times, Durations) {
  const std::pair<std::string_view, int64_t> cases[] = {
      {"0s", 0},           {"250ms", 250},      {"90s", 90'000},       {"15m", 900'000},
      {"24h", 86'400'000}, {"7d", 604'800'000}, {"2w", 1'209'600'000}, {"1h30m", 5'400'000},
      {"1.5h", 5'400'000}};
  for (const auto& [text, ms] : cases) {
    const Result<int64_t> parsed = ParseDuration(text);
    EXPECT_EQ(parsed.ok() ? *parsed : -1, ms) << text;
  }
  for (const char* text : {"", "7", "d", "-1h", "1y", "1M", "1h30", "1 h", "1..5h", ".h", "1e3s",
                           "7days", "99999999999999999999d"}) {
    EXPECT_TRUE(ParseDuration(text).Is(ErrorKind::kUsage)) << text;
  }
}

// The numbers are those of GNU date.
TEST(Times, Moments) {
  const std::pair<std::string_view, int64_t> cases[] = {
      {"1970-01-01", 0},
      {"1969-12-31T23:59:59.5", -500},
      {"2024-02-29", 1'709'164'800'000},
      {"2026-03-14 09:30", 1'773'480'600'000},
      {"2026-03-14 09:30:15 UTC", 1'773'480'615'000},
      {"2026-03-14T09:30:15.250999Z", 1'773'480'615'250},
      {"2026-03-14T09:30:15+01:00", 1'773'477'015'000},
      {"2026-03-14T09:30:15+01", 1'773'477'015'000},
      {"2026-03-14T09:30:15-0530", 1'773'500'415'000}};
  for (const auto& [text, ms] : cases) {
    const Result<int64_t> parsed = ParseTime(text);
    EXPECT_EQ(parsed.ok() ? *parsed : -1, ms) << text;
  }
  for (const char* text :
       {"", "24h", "2026", "2026-3-14", "2026-02-29", "2026-00-10", "2026-03-14T",
        "2026-03-14T24:00", "2026-03-14T09", "2026-03-14T09:30:15.", "2026-03-14T09:30 CET",
        "2026-03-14T09:30+01:", "2026-03-141"}) {
    EXPECT_TRUE(ParseTime(text).Is(ErrorKind::kUsage)) << text;
  }
}

}  // namespace
}  // namespace caulk::options
