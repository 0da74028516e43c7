#include "report/blame.h"

#include "support/testing.h"

namespace caulk::report {
namespace {

constexpr int64_t kMarch3 = 1'772'496'000'000;
constexpr int64_t kDay = 86'400'000;

TEST(Writers, AddUpOverReports) {
  std::vector<WriterSummary> total;
  const auto add = [&](const std::vector<WriterSummary>& more) {
    MergeWriters(more, total);
    return WritersPhrase(total);
  };
  EXPECT_EQ(add({}), "");
  EXPECT_EQ(add({{"flink", "1.19", 1, kMarch3 + kDay, kMarch3 + kDay}}),
            "the only one came from Flink 1.19 since 4 March 2026");
  EXPECT_EQ(add({{"flink", "1.19", 211, kMarch3, kMarch3}}),
            "all 212 came from Flink 1.19 since 3 March 2026, last on 4 March 2026");
  EXPECT_EQ(
      add({{"", "", 5000}, {"a", "", 1}, {"b", "", 2}, {"spark", "", 300}}),
      "300 of 5,515 came from Spark; 212 from Flink 1.19 since 3 March 2026, last on 4 March "
      "2026; 2 from B; 1 from other engines or versions; 5,000 cannot be traced to an engine");
}

TEST(Writers, SayNothingWithoutAnEngine) {
  const WriterSummary untraced[] = {{"", "", 3, kMarch3, kMarch3}};
  EXPECT_EQ(WritersPhrase(untraced), "");
}

}  // namespace
}  // namespace caulk::report
