#include <random>
#include <set>

#include "audit/overlaps.h"
#include "audit/proofs.h"
#include "formats/json.h"
#include "support/testing.h"

namespace caulk::audit {
namespace {

constexpr const char* kTable = R"({"format-version": 2, "table-uuid": "u", "location": "/t",
  "last-sequence-number": 0, "last-updated-ms": 1, "last-column-id": 1, "current-schema-id": 0,
  "schemas": [{"type": "struct", "schema-id": 0,
               "fields": [{"id": 1, "name": "a", "required": false, "type": "int"}]}],
  "default-spec-id": 0, "partition-specs": [{"spec-id": 0, "fields": []}], "properties": {}})";

std::string Context(const char* pointer, const char* json, const findings::Scope& scope = {},
                    std::string_view rules = RulesDigest()) {
  formats::Json document = formats::Json::parse(kTable);
  document[formats::Json::json_pointer(pointer)] = formats::Json::parse(json);
  return ContextOf(iceberg::TableModel(*iceberg::ParseTableMetadata(document)), scope, rules);
}

TEST(Context, ChangesWithAllThatARuleCanSee) {
  const std::string same = Context("/last-updated-ms", "2");
  EXPECT_EQ(Context("/properties/owner", R"("x")"), same);
  const std::set<std::string> all = {
      same,
      Context("/last-updated-ms", "2", {}, "other rules"),
      Context("/last-updated-ms", "2", {.depth = Depth::kData}),
      Context("/last-updated-ms", "2", {.column_metrics = false}),
      Context("/format-version", "3"),
      Context("/schemas/0/fields/0/name", R"("b")"),
      Context("/schemas/0/fields/0/type", R"("long")"),
      Context("/schemas/0/fields/0/required", "true"),
      Context("/schemas/0/fields/0/initial-default", "1"),
      Context("/partition-specs/0/fields/0",
              R"({"source-id": 1, "field-id": 1000, "name": "a", "transform": "identity"})"),
      Context("/properties/write.metadata.metrics.default", R"("none")"),
      Context("/properties/schema.name-mapping.default", R"("[]")")};
  EXPECT_EQ(all.size(), 12);
}

TEST(ExaminationKey, FollowsTheStatisticsAndNotTheirOrder) {
  const auto key = [](std::vector<std::pair<int32_t, int64_t>> values,
                      std::vector<std::pair<int32_t, int64_t>> nulls) {
    iceberg::ContentFile file{.path = "a"};
    file.value_counts.items = std::move(values);
    file.null_counts.items = std::move(nulls);
    return scan::ExaminationKey(file, nullptr, true);
  };
  EXPECT_EQ(key({{1, 5}, {2, 6}}, {}), key({{2, 6}, {1, 5}}, {}));
  EXPECT_NE(key({{1, 5}, {2, 6}}, {}), key({{1, 6}, {2, 5}}, {}));
  EXPECT_NE(key({{1, 5}}, {{1, 6}}), key({{1, 6}}, {{1, 5}}));
}

TEST(Overlaps, CommonPathsAreThoseOfEachPair) {
  constexpr uint64_t kSteps = 20'000;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<std::vector<uint64_t>> tables(kMaxPartners);
  for (std::vector<uint64_t>& paths : tables) {
    for (uint64_t path = 0; path <= kSteps; ++path) {
      if (random() % 8 == 0) paths.push_back(path * (UINT64_MAX / kSteps));
    }
  }
  std::map<Pair, std::vector<uint64_t>> expected;
  for (size_t a = 0; a < tables.size(); ++a) {
    for (size_t b = a + 1; b < tables.size(); ++b) {
      std::vector<uint64_t> both;
      std::ranges::set_intersection(tables[a], tables[b], std::back_inserter(both));
      if (!both.empty()) expected[{a, b}] = both;
    }
  }
  const std::vector<std::span<const uint64_t>> spans(tables.begin(), tables.end());
  EXPECT_GT(expected.size(), 5);
  EXPECT_EQ(CommonPaths(spans), expected);
}

TEST(Overlaps, ManyTablesInOnePlaceGiveFewPairsThatNameEach) {
  const std::vector<Pair> pairs = OverlappingLocations(std::vector<std::string>(1000, "s3://b/t"));
  std::set<size_t> named;
  for (const auto& [a, b] : pairs) named.insert({a, b});
  EXPECT_EQ(named.size(), 1000);
  EXPECT_LE(pairs.size(), 1000 * kMaxPartners);
}

}  // namespace
}  // namespace caulk::audit
