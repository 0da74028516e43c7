// The sums against the judge's own visit to each delete, on random tuples.

#include <random>

#include "guard/judge.h"
#include "support/testing.h"

namespace caulk::guard {
namespace {

using iceberg::Effect;
using Paths = std::vector<std::vector<Tuple>>;

constexpr uint64_t kDataFiles = 6;

class Dice {
 public:
  explicit Dice(int seed) : random_(seed) {}

  /// The deletes, and then the data files.
  Paths Table() {
    Paths paths;
    const bool is_lenient = Below(2) == 0;
    for (uint64_t key = 100 + Below(5); key >= 100; --key) paths.push_back(Delete(key, is_lenient));
    for (uint64_t key = 1; key <= kDataFiles; ++key) paths.push_back(Data(key));
    for (std::vector<Tuple>& path : paths) std::ranges::stable_sort(path, {}, &Tuple::Fields);
    return paths;
  }

 private:
  uint64_t Below(uint64_t limit) { return random_() % limit; }
  int64_t Number() { return Below(12) == 0 ? kNoNumber : static_cast<int64_t>(Below(5)); }

  Tuple Permit(uint64_t key, bool allows_all) {
    return {.key = key,
            .effect = static_cast<Effect>(allows_all ? ~uint64_t{0} : random_()),
            .side = allows_all || Below(2) == 0 ? Side::kUnsafePermit : Side::kSafePermit};
  }

  std::vector<Tuple> Delete(uint64_t key, bool is_lenient) {
    std::vector<Tuple> path = {Permit(key, is_lenient)};
    const uint64_t family = Below(3);
    int64_t number = Number();
    for (uint64_t copies = 1 + Below(4); copies > 0; --copies) {
      if (Below(3) == 0) number = Number();
      const Kind equality = Below(2) == 0 ? Kind::kEquality : Kind::kEqualityEverywhere;
      path.push_back({.key = key,
                      .file = key * 10 + (family == 1 ? Below(2) : 0),
                      .partition = Below(2),
                      .scope = Below(2) * (1 + Below(kDataFiles)),
                      .sequence_number = number,
                      .kind = family == 0   ? Kind::kPositions
                              : family == 1 ? Kind::kVector
                                            : equality,
                      .side = static_cast<Side>(Below(3))});
    }
    return path;
  }

  std::vector<Tuple> Data(uint64_t key) {
    Tuple data{.key = key, .file = key, .partition = Below(3), .sequence_number = Number()};
    data.side = Below(2) == 0 ? Side::kBoth : Side::kBefore;
    std::vector<Tuple> path = {data};
    if (data.side == Side::kBoth) return path;
    data.side = Side::kAfter;
    data.rows += Below(2) == 0 ? 1 : 0;
    data.partition += Below(8) == 0 ? 1 : 0;
    path.push_back(data);
    path.push_back(Permit(key, false));
    return path;
  }

  std::mt19937_64 random_;
};

Difference Judged(const Paths& paths, PathJudge::Options options) {
  PathJudge judge(options);
  for (const std::vector<Tuple>& path : paths) judge.Judge(path);
  return std::move(judge.difference);
}

auto AllOf(const Difference& d) {
  std::vector<std::pair<uint64_t, std::string>> objections;
  objections.reserve(d.objections.size());
  for (const Objection& o : d.objections) objections.emplace_back(o.path_key, o.reason);
  return std::tuple(d.digest, d.paths, d.rows_leave, d.rows_come_or_change, d.revives_rows,
                    d.shapes, objections);
}

TEST(DeleteSums, GiveTheDifferenceThatVisitsGive) {
  for (int seed = 0; seed < 3000; ++seed) {
    const Paths paths = Dice(seed).Table();
    PathJudge::Options options{static_cast<Mode>(seed % 3), /*sees_surroundings=*/true};
    options.sums_deletes = false;
    std::vector<uint64_t> approved = Judged(paths, options).shapes;
    std::erase_if(approved, [](uint64_t shape) { return shape % 4 == 0; });
    std::ranges::sort(approved);
    if (seed % 2 == 0) options.approved_shapes = &approved;
    const Difference visited = Judged(paths, options);
    options.sums_deletes = true;
    ASSERT_EQ(AllOf(Judged(paths, options)), AllOf(visited)) << "seed " << seed;
  }
}

TEST(DeleteSums, WeighEachDeleteOnceForAllDataFiles) {
  constexpr int64_t kCount = 200;
  DeleteSums sums;
  for (int64_t i = 0; i < kCount; ++i) {
    const Tuple dropped{.key = static_cast<uint64_t>(i),
                        .sequence_number = i + 1,
                        .kind = Kind::kEquality,
                        .side = Side::kBefore};
    sums.Add({&dropped, 1});
  }
  int64_t weighings = 0;
  const Weigh weigh = [&](const Applied&, Side) {
    ++weighings;
    return Weight{.reviving = 1};
  };
  for (int64_t i = 0; i <= kCount; ++i)
    EXPECT_EQ(sums.Sum({.sequence_number = i}, {}, weigh).value().reviving, kCount - i);
  EXPECT_EQ(weighings, kCount);
}

}  // namespace
}  // namespace caulk::guard
