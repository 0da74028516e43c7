// A guard that has cleared one attempt, when another writer commits first.

#include "rig.h"

namespace caulk::guard {
namespace {

using enum iceberg::Effect;
using namespace toy;

struct Race {
  std::string name;
  Entries before;
  Entries after;
  std::vector<Permit> permits;
  Entries rival;
  bool bears_on_it = true;
};

void PrintTo(const Race& race, std::ostream* out) { *out << race.name; }

std::vector<Race> Races() {
  const Entry a = Data("a");
  const Entry e = Equality("e").At(2);
  const Entry p = Positions("p", "a").At(2);
  const Permit twin = Safe(a, kDropTwin);
  return {
      {"Append", {a, a.At(3)}, {a}, {twin}, {Data("b").At(10)}, false},
      {"DeleteOfBothTwins", {a, a.At(3)}, {a}, {twin}, {e.At(10)}, false},
      {"DeleteOfARecountedFile", {a}, {a.Rows(7)}, {Safe(a, kRecount)}, {p.At(10)}, false},
      {"DataNewerThanADroppedDelete", {e}, {}, {Safe(e, kDrop)}, {a.At(10)}, false},
      {"DeleteBetweenTwins", {a, a.At(3)}, {a}, {twin}, {e}},
      {"TwinOfADroppedFile", {a}, {}, {Unsafe(a, kDrop)}, {a.At(10)}},
      {"DeleteWhereAFileMovesFrom", {a}, {a.In("us")}, {Safe(a, kMove)}, {e.At(10)}},
      {"DeleteWhereAFileMovesTo", {a}, {a.In("us")}, {Safe(a, kMove)}, {e.At(10).In("us")}},
      {"DataBelowADroppedDelete", {e}, {}, {Safe(e, kDrop)}, {a}},
      {"FileThatADroppedDeleteNames", {p}, {}, {Unsafe(p, kDrop | kDetach)}, {a}},
      {"AddedFileAddedToo", {}, {a}, {Unsafe(a, kAdd)}, {a.At(10)}},
      {"DeleteOfOneAddedTwin", {}, {a, a.At(3)}, {Unsafe(a, kAdd)}, {e}},
      {"AddedFileMarkedDeleted",
       {},
       {a},
       {Unsafe(a, kAdd)},
       {a.As(iceberg::EntryStatus::kDeleted)}},
  };
}

class Rival : public testing::TestWithParam<Race> {};

INSTANTIATE_TEST_SUITE_P(Guard, Rival, testing::ValuesIn(Races()),
                         testing::PrintToStringParamName());

TEST_P(Rival, OverturnsTheFirstAnswerOnlyIfItBearsOnIt) {
  const Race& race = GetParam();
  Rig rig;
  List kept = rig.table.Write(Bystanders());
  rig.table.Commit(Join(kept, rig.table.Write(race.before)));
  const Declaration approved = rig.Declare(rig.Propose(kept, race.after, race.permits));
  const List written = rig.table.Write(race.after);
  ASSERT_OK(rig.Enforce(approved, Join(kept, written)));

  const List rival = rig.table.Write(race.rival);
  rig.table.Commit(Join(rig.table.HeadList(), rival));
  kept = Join(kept, rival);
  const Declaration rebased = rig.Declare(rig.Propose(kept, race.after, race.permits), &approved);
  if (race.bears_on_it) {
    EXPECT_THAT(Refusal(rebased.difference), IsRefused());
    EXPECT_THAT(rig.Enforce(approved, Join(kept, written)), IsRefused());
  } else {
    ASSERT_OK(rig.Enforce(rebased, Join(kept, written)));
  }
}

TEST(Guard, NoticesThatARivalTookTheTwinThatWasToStay) {
  Rig rig;
  const List kept = rig.table.Write(Bystanders());
  const List staying = rig.table.Write({Data("a")});
  const List surplus = rig.table.Write({Data("a").At(2)});
  const std::vector<Permit> permits = {Safe(Data("a"), kDropTwin)};
  rig.table.Commit(Join(Join(kept, staying), surplus));
  const Declaration approved = rig.Declare(rig.Propose(Join(kept, staying), {}, permits));
  ASSERT_OK(rig.Enforce(approved, Join(kept, staying)));

  rig.table.Commit(Join(kept, surplus), "delete");
  EXPECT_THAT(Refusal(rig.Declare(rig.Propose(kept, {}, permits), &approved).difference),
              IsRefused("no other entry"));
  EXPECT_THAT(rig.Enforce(approved, kept), IsRefused());
}

TEST(Guard, NoticesThatARivalsDeleteNowDependsOnMendedStatistics) {
  Rig rig;
  const std::vector<Permit> permits = {Safe(Data("a"), kPrune)};
  rig.table.Commit(rig.table.Write({Data("a")}));
  const Declaration approved = rig.Declare(rig.Propose({}, {Data("a")}, permits));
  EXPECT_EQ(OutcomeOf(approved.difference), Outcome("replace", 0, 0));

  const List rival = rig.table.Write({Equality("e").At(10)});
  rig.table.Commit(Join(rig.table.HeadList(), rival));
  EXPECT_EQ(OutcomeOf(rig.Declare(rig.Propose(rival, {Data("a")}, permits), &approved).difference),
            Outcome("delete", 0, 0));
}

}  // namespace
}  // namespace caulk::guard
