#include "findings/row_id_claims.h"

#include <random>

#include "support/testing.h"

namespace caulk::findings {
namespace {

/// The parameter is how many claims are held in memory.
class SortedClaims : public testing::TestWithParam<size_t> {};

INSTANTIATE_TEST_SUITE_P(Held, SortedClaims, testing::Values(7, 512, 700, 1'000'000));

TEST_P(SortedClaims, AreThoseOfTheEntriesHoweverTheyAreSliced) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  RowIdClaims claims(GetParam());
  std::vector<RowIdClaim> expected;
  for (size_t index = 0; index < 40; ++index) {
    const iceberg::ManifestFile manifest{.sequence_number = below(3), .first_row_id = below(1000)};
    int64_t next_inherited = *manifest.first_row_id;
    std::optional<bool> last_inherited;
    RowIdRanges slice;
    for (int64_t entries = below(150); entries > 0; --entries) {
      const int64_t rows = 1 + below(3);
      iceberg::ManifestEntry entry{.file = {.record_count = rows}};
      const bool inherits = below(2) == 0;
      // So few ids make many claims start together.
      const int64_t first = inherits ? std::exchange(next_inherited, next_inherited + rows)
                                     : entry.file.first_row_id.emplace(below(300));
      if (std::exchange(last_inherited, inherits) != inherits || expected.back().end != first)
        expected.push_back({first, 0, 0, manifest.sequence_number, index});
      expected.back().end = expected.back().recorded_end = first + rows;
      slice.Add(entry, rows);
      if (below(5) > 0) continue;
      ASSERT_OK(claims.Add(index, manifest, std::exchange(slice, {})));
    }
    ASSERT_OK(claims.Add(index, manifest, slice));
  }
  std::ranges::stable_sort(expected, {}, [](const RowIdClaim& claim) {
    return std::pair(claim.first, claim.sequence_number);
  });

  std::vector<RowIdClaim> sorted;
  ASSERT_OK(claims.ForEach([&](const RowIdClaim& claim) { sorted.push_back(claim); }));
  ASSERT_GT(expected.size(), 2000);
  EXPECT_TRUE(sorted == expected);
}

}  // namespace
}  // namespace caulk::findings
