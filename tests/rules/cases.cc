// Turns the tables into tests, and holds them against the list of kinds.

#include "rules/cases.h"

#include <gtest/gtest.h>

#include <functional>
#include <set>
#include <utility>

namespace caulk::rules::test {
namespace {

class TextTest : public testing::Test {
 public:
  TextTest(std::function<std::string()> run, const char* expected)
      : run_(std::move(run)), expected_(expected) {}
  void TestBody() override { EXPECT_EQ(run_(), expected_); }

 private:
  std::function<std::string()> run_;
  const char* expected_;
};

std::string& AllExpectations() {
  static std::string text;
  return text;
}

void Register(const char* rule, const char* name, const std::function<std::string()>& run,
              const char* expected) {
  AllExpectations().append(expected).append("\n");
  testing::RegisterTest(rule, name, nullptr, nullptr, __FILE__, __LINE__,
                        [=] { return new TextTest(run, expected); });
}

/// The compiler spells a value that has no enumerator as a cast.
template <FindingKind Kind>
bool IsEnumerator() {
  return std::string_view(__PRETTY_FUNCTION__).find("FindingKind::k") != std::string_view::npos;
}

template <size_t... Values>
size_t CountEnumerators(std::index_sequence<Values...>) {
  return (size_t{IsEnumerator<static_cast<FindingKind>(Values)>()} + ...);
}

TEST(Kinds, AllAreListed) {
  EXPECT_EQ(AllFindingKinds().size(), CountEnumerators(std::make_index_sequence<200>()));
}

TEST(Kinds, EachIsExpectedBySomeCase) {
  for (const FindingInfo& info : AllFindingKinds()) {
    const auto is_followed_by = [&](char next) {
      return AllExpectations().find(" " + std::string(info.name) + next) != std::string::npos;
    };
    EXPECT_TRUE(is_followed_by(':') || is_followed_by('(')) << "no case expects " << info.name;
  }
}

TEST(Kinds, AreListedInOrderUnderUniqueCodesAndNames) {
  std::set<std::string_view> taken;
  size_t place = 0;
  for (const FindingInfo& info : AllFindingKinds()) {
    EXPECT_EQ(static_cast<size_t>(info.kind), place++) << info.name;
    for (const std::string_view key : {info.code, info.name}) {
      EXPECT_TRUE(taken.insert(key).second) << key << " is used twice";
      EXPECT_EQ(FindFindingKind(key), &info) << key;
    }
  }
}

}  // namespace

template <typename Scene>
Cases<Scene>::Cases(const char* rule, std::initializer_list<Case<Scene>> cases) {
  for (const Case<Scene>& one : cases) {
    const auto run = [arrange = one.arrange] {
      Scene scene;
      arrange(scene);
      return scene.Judge();
    };
    Register(rule, one.name, run, one.expected);
  }
}

template struct Cases<EntryScene>;
template struct Cases<PathScene>;
template struct Cases<ManifestScene>;
template struct Cases<SnapshotScene>;
template struct Cases<RemovalScene>;
template struct Cases<TableScene>;

Property::Property(const char* rule, const char* name, std::string (*refute)()) {
  Register(rule, name, refute, "");
}

}  // namespace caulk::rules::test
