// Which changes to entries need which permits.

#include "rig.h"

namespace caulk::guard {
namespace {

using enum iceberg::Effect;
using namespace toy;

struct Case {
  std::string name;
  Entries before;
  Entries after;
  std::vector<Permit> permits;  ///< Of an allowed case, one effect each and none to spare.
  Entries around;               ///< In manifests that stay.
  Outcome outcome;              ///< Of an allowed case.
  std::string reason;           ///< Of a refused one.
  int version = 2;
};

void PrintTo(const Case& c, std::ostream* out) { *out << c.name; }

const Entry kA = Data("a");
const Entry kB = Data("b");
const Entry kByKey = Equality("e").At(2);
const Entry kEverywhere = kByKey.In("", kUnpartitioned);
const Entry kOfA = Positions("p", "a").At(2);
const Entry kOfAny = Positions("p").At(2);
const Entry kVector = Vector("v", "a").At(2);

const Outcome kNoRowChanges = {"replace", 0, 0};
const Outcome kRowsHide = {"delete", 0, 0};
const Outcome kRowsShow = {"overwrite", 0, 0};
const Outcome kTwinGoes = {"delete", -10, 0};

// Every permit. kAdopt is a demand, which the guard makes itself.
constexpr auto kAnything =
    static_cast<iceberg::Effect>(UINT16_MAX ^ static_cast<int>(iceberg::Effect::kAdopt));

std::vector<Case> AllowedCases() {
  return {
      {"Unchanged", {kA, kB, kByKey}, {kB, kByKey, kA}, {}, {}, kNoRowChanges},
      {"InheritedNumbersMadeExplicit",
       {kA.At(std::nullopt).As(iceberg::EntryStatus::kAdded)},
       {kA.At(Table::kFirstSequenceNumber)},
       {},
       {},
       kNoRowChanges},
      {"DeletedEntryLeftOut",
       {kA, kB.As(iceberg::EntryStatus::kDeleted)},
       {kA},
       {},
       {},
       kNoRowChanges},
      {"Recount", {kA}, {kA.Rows(7)}, {Safe(kA, kRecount)}, {}, {"replace", -3, 0}},
      {"RecountOfADelete", {kOfA}, {kOfA.Rows(5)}, {Safe(kOfA, kRecount)}, {kA}, kNoRowChanges},
      {"Drop", {kA, kB}, {kB}, {Unsafe(kA, kDrop)}, {}, {"delete", -10, 10}},
      {"DropWithItsDelete",
       {kA, kOfA},
       {},
       {Unsafe(kA, kDrop), Safe(kOfA, kDrop)},
       {},
       {"delete", -10, 10}},
      {"DropOfBothTwins", {kA, kA.At(2)}, {}, {Unsafe(kA, kDrop)}, {}, {"delete", -20, 10}},
      {"Add", {kB}, {kA, kB}, {Unsafe(kA, kAdd)}, {}, {"overwrite", 10, 10}},
      {"DropAndAdd", {kA}, {kB}, {Unsafe(kA, kDrop), Unsafe(kB, kAdd)}, {}, {"overwrite", 0, 20}},

      {"Twin", {kA, kA.At(2)}, {kA}, {Safe(kA, kDropTwin)}, {}, kTwinGoes},
      {"IdenticalTwin", {kA, kA}, {kA}, {Safe(kA, kDropTwin)}, {}, kTwinGoes},
      {"TwinOfAKeptManifest", {kA.At(2)}, {}, {Safe(kA, kDropTwin)}, {kA}, kTwinGoes},
      {"TwinWithTheSameDeletes",
       {kA, kA.At(2)},
       {kA},
       {Safe(kA, kDropTwin)},
       {kByKey.At(3), kOfA},
       kTwinGoes},
      {"TwinInAnotherPartition",
       {kA, kA.In("us")},
       {kA},
       {Safe(kA, kDropTwin), Safe(kA, kMove)},
       {},
       kTwinGoes},
      {"TwinThatEscapedAnEqualityDelete",
       {kA, kA.At(3)},
       {kA},
       {Safe(kA, kDropTwin), Unsafe(kA, kAttach)},
       {kByKey},
       kTwinGoes},
      {"OlderTwinOfADelete",
       {kByKey, kByKey.At(4)},
       {kByKey.At(4)},
       {Safe(kByKey, kDropTwin)},
       {kA, kB.At(3)},
       kNoRowChanges},
      {"UpsertThatLandedTwice",
       {kA.At(2), kByKey, kA.At(3), kByKey.At(3)},
       {kA.At(3), kByKey.At(3)},
       {Safe(kA, kDropTwin), Safe(kByKey, kDropTwin)},
       {kB},
       kTwinGoes},
      {"UpsertThatLandedTwiceKeptAsItFirstWas",
       {kA.At(2), kByKey, kA.At(3), kByKey.At(3)},
       {kA.At(2), kByKey},
       {Safe(kA, kDropTwin), Safe(kByKey, kDropTwin)},
       {kB},
       kTwinGoes},

      {"MoveThatChangesAColumn", {kA}, {kA.In("us")}, {Safe(kA, kMove)}, {}, kRowsShow},
      {"MoveThatChangesNoColumn",
       {kA.In("eu", kByPrefix)},
       {kA.In("us", kByPrefix)},
       {Safe(kA, kMove)},
       {},
       kNoRowChanges},
      {"MoveWithItsDelete",
       {kA, kOfA},
       {kA.In("us"), kOfA.In("us")},
       {Safe(kA, kMove), Safe(kOfA, kMove)},
       {},
       kRowsShow},
      {"MoveBelowAGlobalDelete", {kA}, {kA.In("us")}, {Safe(kA, kMove)}, {kEverywhere}, kRowsShow},
      {"MoveFromADelete",
       {kA},
       {kA.In("us")},
       {Safe(kA, kMove), Unsafe(kA, kDetach)},
       {kByKey},
       kRowsShow},
      {"MoveToAnEqualityDelete",
       {kA},
       {kA.In("us")},
       {Safe(kA, kMove), Unsafe(kA, kAttach)},
       {kByKey.In("us")},
       kRowsShow},
      {"MoveOfADeleteToItsFile",
       {kOfA.In("us")},
       {kOfA},
       {Safe(kOfA, kMove), Safe(kOfA, kAttach)},
       {kA},
       kRowsHide},

      {"AddOfADelete",
       {kB},
       {kB, kByKey},
       {Unsafe(kByKey, kAdd), Safe(kByKey, kAttach)},
       {},
       kRowsHide},
      {"DropOfAnEqualityDelete",
       {kByKey},
       {},
       {Safe(kByKey, kDrop), Unsafe(kByKey, kDetach)},
       {kA},
       kRowsShow},
      {"DropOfAPositionDelete",
       {kOfA},
       {},
       {Safe(kOfA, kDrop), Unsafe(kOfA, kDetach)},
       {kA},
       kRowsShow},
      {"DropOfADeleteWithoutItsFile", {kOfA}, {}, {Safe(kOfA, kDrop)}, {kB}, kNoRowChanges},
      {"DropOfAnEqualityDeleteAsOldAsTheData",
       {kByKey},
       {},
       {Safe(kByKey, kDrop)},
       {kA.At(2)},
       kNoRowChanges},
      {"DropOfADeleteOfAnotherSpec",
       {kByKey.In("eu", kByPrefix)},
       {},
       {Safe(kByKey, kDrop)},
       {kA},
       kNoRowChanges},
      {"Rescope", {kOfAny}, {kOfA}, {Safe(kOfA, kRescope)}, {kA, kB}, kNoRowChanges},
      {"RescopeToMoreFiles",
       {kOfA},
       {kOfAny},
       {Safe(kOfA, kRescope), Safe(kOfA, kAttach)},
       {kA, kB},
       kRowsHide},

      {"Relocate",
       {kVector},
       {Vector("new", "a").At(2)},
       {Safe(kVector, kRelocate)},
       {kA},
       kNoRowChanges,
       "",
       3},
      {"RelocateWithinItsFile",
       {kVector},
       {Vector("v", "a", 44).At(2)},
       {Safe(kVector, kRelocate)},
       {kA},
       kNoRowChanges,
       "",
       3},
      {"DropOfAVector",
       {kVector, Vector("v", "b", 44)},
       {Vector("v", "b", 44)},
       {Safe(kVector, kDrop), Unsafe(kVector, kDetach)},
       {kA, kB},
       kRowsShow,
       "",
       3},
      {"MergeOfVectors",
       {kVector, Vector("u", "a").At(3)},
       {Vector("new", "a").At(3).Rows(4)},
       {Safe(kVector, kDrop), Safe(kVector, kRelocate), Safe(kVector, kRecount),
        Safe(kVector, kAttach)},
       {kA},
       kRowsHide,
       "",
       3},

      {"InheritedRowIdsMadeExplicit",
       {kA, kB},
       {kA.RowId(0), kB.RowId(10)},
       {},
       {},
       kNoRowChanges,
       "",
       3},
      {"RecountThatKeepsLaterRowIds",
       {kA, kB},
       {kA.RowId(0).Rows(7), kB.RowId(10)},
       {Safe(kA, kRecount)},
       {},
       {"replace", -3, 0},
       "",
       3},
      {"FreshRowIds", {kA}, {kA}, {Unsafe(kA, kRenumber)}, {}, kRowsShow, "", 3},
  };
}

Case Refused(std::string name, Entries before, Entries after, std::vector<Permit> permits,
             Entries around, std::string reason, int version = 2) {
  return {std::move(name),   std::move(before),
          std::move(after),  std::move(permits),
          std::move(around), {},
          std::move(reason), version};
}

std::vector<Case> RefusedCases() {
  const char* const shows = "deleted rows would show";
  const char* const shifts = "sequence number would change";
  return {
      Refused("DropUnderAnotherFilesPermit", {kA, kB}, {kB}, {Unsafe(kB, kAnything)}, {},
              "/a: its entry would be dropped"),
      Refused("DropAsTheTwinOfNothing", {kA}, {}, {Unsafe(kA, kDropTwin)}, {}, "no other entry"),
      Refused("DropOfBothAsTwins", {kA, kA.At(2)}, {}, {Safe(kA, kDropTwin)}, {}, "no other entry"),
      Refused("DropAsTheTwinOfADeletedEntry", {kA}, {}, {Safe(kA, kDropTwin)},
              {kA.As(iceberg::EntryStatus::kDeleted), kB}, "no other entry"),
      Refused("AddOfATwin", {kA}, {kA, kA}, {Safe(kA, kAnything)}, {}, "would be added"),

      Refused("TwinThatStaysIsElsewhere", {kA}, {}, {Safe(kA, kDropTwin)}, {kA.In("us")},
              "another partition"),
      Refused("TwinThatStaysHasAnotherSpec", {kA}, {}, {Safe(kA, kDropTwin)},
              {kA.In("eu", kByPrefix)}, "another partition"),
      Refused("TwinThatStaysHasAPositionDeleteMore", {kA, kA.At(3)}, {kA}, {Safe(kA, kDropTwin)},
              {kOfA}, "hide rows"),
      Refused("TwinThatStaysHasAPositionDeleteLess", {kA, kA.At(3)}, {kA.At(3)},
              {Safe(kA, kDropTwin)}, {kOfA}, "/a: "),
      Refused("TwinThatStaysHasAnEqualityDeleteLess", {kA, kA.At(3)}, {kA.At(3)},
              {Safe(kA, kDropTwin)}, {kByKey}, "/a: "),
      Refused("UpsertKeepsOlderDataAndNewerDelete", {kA.At(2), kByKey, kA.At(3), kByKey.At(3)},
              {kA.At(2), kByKey.At(3)}, {Safe(kA, kDropTwin), Safe(kByKey, kDropTwin)}, {kB},
              "hide rows"),
      Refused("DropOfADeleteOfOneTwin", {kA, kA.At(3), kByKey}, {kA, kA.At(3)},
              {Safe(kByKey, kDrop)}, {}, shows),
      Refused("NewerTwinOfADelete", {kByKey, kByKey.At(4)}, {kByKey}, {Safe(kByKey, kDropTwin)},
              {kB.At(3)}, shows),
      Refused("TwinOfADeleteWithAnotherScope", {kOfAny, kOfA}, {kOfA}, {Safe(kOfA, kDropTwin)},
              {kA, kB}, "other files or columns"),
      Refused("TwinOfADeleteWithOtherColumns", {kByKey, Equality("e", 2).At(2)}, {kByKey},
              {Safe(kByKey, kDropTwin)}, {kA}, "/e: "),

      Refused("DropOfAGlobalDelete", {kEverywhere}, {}, {Safe(kEverywhere, kAnything)}, {}, shows),
      Refused("DropOfAPositionDeleteAsOldAsTheData", {kOfAny}, {}, {Safe(kOfAny, kDrop)},
              {kA.At(2)}, shows),
      Refused("DropOfADeleteThatNamesALiveFile", {kOfA}, {}, {Safe(kOfA, kAnything)}, {kA}, shows),
      Refused("DropOfADeleteThatNamesAFileElsewhere", {kOfA.In("us")}, {}, {Safe(kOfA, kAnything)},
              {kA}, shows),
      Refused("MoveLeavesAPositionDeleteBehind", {kA}, {kA.In("us")}, {Safe(kA, kAnything)},
              {kOfAny}, shows),
      Refused("MoveLeavesAVectorBehind", {kA}, {kA.In("us").RowId(0)}, {Safe(kA, kAnything)},
              {kVector}, shows, 3),
      Refused("MoveOfAnEqualityDelete", {kByKey}, {kByKey.In("us")}, {Safe(kByKey, kAnything)},
              {kA}, shows),
      Refused("MoveOfADeleteFromTheFileItNames", {kOfA}, {kOfA.In("us")}, {Safe(kOfA, kAnything)},
              {kA}, shows),
      Refused("GlobalDeleteConfined", {kEverywhere}, {kByKey}, {Safe(kByKey, kAnything)}, {kA},
              shows),
      Refused("OtherEqualityColumns", {kByKey}, {Equality("e", 2).At(2)}, {Safe(kByKey, kAnything)},
              {kA}, "other files or columns"),
      Refused("EqualityDeleteBecomesPositional", {kByKey}, {Positions("e").At(2)},
              {Safe(kByKey, kAnything)}, {kA}, "other files or columns"),
      Refused("DropOfTheOnlyVector", {kVector}, {}, {Safe(kVector, kAnything)}, {kA}, shows, 3),
      Refused("DropOfOneOfTwoVectorsAsATwin", {kVector, Vector("u", "a").At(3)}, {kVector},
              {Safe(kVector, kDropTwin)}, {kA}, shows, 3),
      Refused("VectorGivenToAnotherFile", {kVector}, {Vector("v", "b").At(2)},
              {Safe(kVector, kAnything), Safe(Vector("v", "b"), kAnything)}, {kA, kB}, "/v: ", 3),

      Refused("DataSequenceNumberRaised", {kA}, {kA.At(3, 1)}, {Unsafe(kA, kAnything)}, {kByKey},
              shifts),
      Refused("DataSequenceNumberLowered", {kA.At(3)}, {kA.At(1, 3)}, {Unsafe(kA, kAnything)}, {},
              shifts),
      Refused("FileSequenceNumberRaised", {kA}, {kA.At(1, 3)}, {Unsafe(kA, kAnything)}, {}, shifts),
      Refused("FileSequenceNumberDiscarded", {kA}, {kA.At(1, std::nullopt)},
              {Unsafe(kA, kAnything)}, {}, shifts),
      Refused("SequenceNumberOfADelete", {kByKey}, {kByKey.At(1)}, {Unsafe(kByKey, kAnything)},
              {kA}, shifts),
      Refused("SequenceNumberOfAVector", {kVector}, {Vector("new", "a").At(3)},
              {Unsafe(kVector, kAnything)}, {kA}, shifts, 3),
      Refused("SequenceNumberBetweenTwins", {kA, kA.At(3)}, {kA.At(2)}, {Unsafe(kA, kAnything)}, {},
              shifts),

      Refused("RowIdsDiscarded", {kA}, {kA}, {Safe(kA, kAnything)}, {}, "row ids", 3),
      Refused("RowIdsSwapped", {kA, kB}, {kA.RowId(10), kB.RowId(0)}, {}, {}, "row ids", 3),
      Refused("RecountShiftsLaterRowIds", {kA, kB}, {kA.RowId(0).Rows(7), kB.RowId(7)},
              {Unsafe(kA, kAnything)}, {}, "/b: its row ids", 3),
  };
}

class Declared : public testing::TestWithParam<Case> {
 protected:
  Declared() {
    const List replaced = rig_.table.Write(case_.before);
    kept_ = rig_.table.Write(Join(case_.around, Bystanders()));
    rig_.table.Commit(Join(replaced, kept_));
  }

  Declaration Declare(std::vector<Permit> permits) {
    return rig_.Declare(rig_.Propose(kept_, case_.after, std::move(permits)));
  }

  Status StoreAsDeclared(const Declaration& declared) {
    return rig_.Enforce(declared, Join(rig_.table.Write(case_.after), kept_));
  }

  const Case& case_ = GetParam();
  Rig rig_{case_.version};
  List kept_;
};

class Allowed : public Declared {};
class Forbidden : public Declared {};

INSTANTIATE_TEST_SUITE_P(Declare, Allowed, testing::ValuesIn(AllowedCases()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Declare, Forbidden, testing::ValuesIn(RefusedCases()),
                         testing::PrintToStringParamName());

TEST_P(Allowed, WithAllItsPermitsAndNoLess) {
  const Declaration declared = Declare(case_.permits);
  ASSERT_OK(Refusal(declared.difference));
  EXPECT_EQ(OutcomeOf(declared.difference), case_.outcome);
  ASSERT_OK(StoreAsDeclared(declared));

  for (size_t i = 0; i < case_.permits.size(); ++i) {
    SCOPED_TRACE(fmt::format("permit {}", i));
    std::vector<Permit> permits = case_.permits;
    if (!std::exchange(permits[i].is_safe, true)) {
      EXPECT_THAT(Refusal(Declare(permits).difference), IsRefused()) << "called safe";
    }
    permits[i].effect = kNone;
    EXPECT_THAT(Refusal(Declare(permits).difference), IsRefused()) << "left out";
  }
}

TEST_P(Forbidden, AndNeverCleared) {
  const Declaration declared = Declare(case_.permits);
  ASSERT_THAT(Refusal(declared.difference), IsRefused(case_.reason));
  EXPECT_THAT(StoreAsDeclared(declared), IsRefused(case_.reason));
}

/// The guard cannot see these effects, so the permit alone says what becomes of the rows.
Outcome OutcomeOfPermit(const Permit& permit, const Entries& around) {
  Rig rig;
  const List kept = rig.table.Write(around);
  rig.table.Commit(Join(kept, rig.table.Write({permit.entry})));
  const Declaration declared = rig.Declare(rig.Propose(kept, {permit.entry}, {permit}));
  Must(Refusal(declared.difference));
  return OutcomeOf(declared.difference);
}

TEST(Declare, StatisticsThatMakeDeletesApplyAgainHideRows) {
  EXPECT_EQ(OutcomeOfPermit(Safe(kA, kPrune), {kByKey}), kRowsHide);
  EXPECT_EQ(OutcomeOfPermit(Safe(kByKey, kPrune), {kA}), kRowsHide);
}

TEST(Declare, StatisticsThatNoDeleteIsComparedWithChangeNoRow) {
  EXPECT_EQ(OutcomeOfPermit(Safe(kA, kPrune), {kB}), kNoRowChanges);
  EXPECT_EQ(OutcomeOfPermit(Safe(kA, kPrune), {kByKey.In("us"), kOfA}), kNoRowChanges);
}

TEST(Declare, OtherContentIsAnOverwrite) {
  EXPECT_EQ(OutcomeOfPermit(Unsafe(kA, kOverwrite), {kB}), kRowsShow);
}

}  // namespace
}  // namespace caulk::guard
