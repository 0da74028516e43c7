#include "base/suggest.h"

#include "support/testing.h"

namespace caulk {
namespace {

TEST(Suggest, OnlyTheNearestNames) {
  const std::string names[] = {"check", "checkpoint", "--all", "--all-snapshots", "db.t1", "db.t2"};
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"chekc", "; did you mean check?"},
      {"CHECK", "; did you mean check?"},
      {"chekpiont", "; did you mean checkpoint?"},
      {"--all-snap", "; did you mean --all-snapshots?"},
      {"db.t3", "; did you mean db.t1 or db.t2?"},
      {"cheese", ""},
      {"--", ""},
      {"", ""}};
  for (const auto& [typed, hint] : cases) EXPECT_EQ(DidYouMean(typed, names), hint) << typed;
}

}  // namespace
}  // namespace caulk
