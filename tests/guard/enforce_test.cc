// Files as stored, beside what was declared.

#include "rig.h"

namespace caulk::guard {
namespace {

using enum iceberg::Effect;
using iceberg::EntryStatus;
using namespace toy;

/// A repair in format version 3 that recounts one file, drops a twin and renumbers two files.
class Stored : public testing::Test {
 protected:
  enum Place { kRecounted, kTwin, kPlain, kFresh, kFreshElsewhere, kByKey, kVector };
  enum Listed { kNewData, kMoreNewData, kNewDeletes, kKeptData, kKeptDeletes };

  Stored() {
    const List replaced =
        rig_.table.Write({Data("a"), Data("t"), Data("t").At(2), Data("b"), Data("c"),
                          meant_[kFreshElsewhere], meant_[kByKey], meant_[kVector]});
    kept_ = rig_.table.Write(Join(Bystanders(), {Equality("f").In("far").At(2)}));
    rig_.table.Commit(Join(replaced, kept_));
    declared_ = rig_.Declare(Propose());
    Must(Refusal(declared_.difference));
  }

  Proposal Propose() const {
    return rig_.Propose(kept_, meant_,
                        {Safe(Data("a"), kRecount), Safe(Data("t"), kDropTwin),
                         Unsafe(Data("c"), kRenumber), Unsafe(Data("d"), kRenumber)});
  }

  List Write(const Entries& entries) { return Join(rig_.table.Write(entries), kept_); }

  const Entries meant_ = {
      Data("a").RowId(0).Rows(7),    Data("t").RowId(10), Data("b").RowId(30),   Data("c"),
      Data("d").In("eu", kByPrefix), Equality("e").At(3), Vector("v", "b").At(2)};
  Rig rig_{3};
  List kept_;
  Declaration declared_;
};

TEST_F(Stored, AsDeclaredIsCleared) {
  const iceberg::Snapshot snapshot = rig_.table.Stage(Write(meant_));
  ASSERT_OK_AND_ASSIGN(const Clearance clearance,
                       rig_.guard.Enforce(rig_.table.Model(), declared_, snapshot));
  EXPECT_EQ(clearance.snapshot().manifest_list, snapshot.manifest_list);
}

TEST_F(Stored, InAnotherOrderIsCleared) {
  List list = Write({meant_.rbegin(), meant_.rend()});
  std::ranges::reverse(list);
  ASSERT_OK(rig_.Enforce(declared_, list));
}

TEST_F(Stored, WithNothingChangedIsRefused) {
  EXPECT_THAT(rig_.Enforce(declared_, rig_.table.HeadList()), IsRefused());
}

TEST_F(Stored, WithoutAParentInTheTableIsRefused) {
  iceberg::Snapshot snapshot = rig_.table.Stage(Write(meant_));
  for (const std::optional<int64_t> parent : {std::optional<int64_t>(), {12345}}) {
    snapshot.parent_id = parent;
    EXPECT_THAT(rig_.guard.Enforce(rig_.table.Model(), declared_, snapshot), IsRefused("parent"));
  }
}

TEST_F(Stored, WithoutARivalsManifestIsRefused) {
  rig_.table.Commit(Join(rig_.table.HeadList(), rig_.table.Write({Data("rival")})));
  EXPECT_THAT(rig_.Enforce(declared_, Write(meant_)), IsRefused());
}

TEST_F(Stored, OnAnOlderParentThanWasDeclaredIsRefused) {
  const int64_t older = rig_.table.Head().id;
  const List rival = rig_.table.Write({Data("rival")});
  rig_.table.Commit(Join(rig_.table.HeadList(), rival));
  Proposal proposal = Propose();
  proposal.kept = Join(kept_, rival);
  const Declaration declared = rig_.Declare(proposal);
  ASSERT_OK(Refusal(declared.difference));

  iceberg::Snapshot snapshot = rig_.table.Stage(Write(meant_));
  snapshot.parent_id = older;
  EXPECT_THAT(rig_.guard.Enforce(rig_.table.Model(), declared, snapshot).status(), IsRefused());
}

TEST_F(Stored, OnAListThatStandsInForALongerOneIsRefused) {
  declared_.premises.list = rig_.table.HeadList();
  declared_.premises.list->pop_back();
  kept_.pop_back();
  EXPECT_THAT(rig_.Enforce(declared_, Write(meant_)), IsRefused("would be lost"));
}

template <typename T>
struct Slip {
  std::string name;
  void (*make)(T&);

  friend void PrintTo(const Slip& slip, std::ostream* out) { *out << slip.name; }
};

class EntrySlip : public Stored, public testing::WithParamInterface<Slip<Entries>> {
 public:
  static std::vector<Slip<Entries>> All() {
    return {
        {"EntryDropped", [](Entries& e) { e.erase(e.begin() + kPlain); }},
        {"EntryDoubled", [](Entries& e) { e.push_back(Entry(e[kPlain])); }},
        {"EntryAdded", [](Entries& e) { e.push_back(Data("other").Rows(0)); }},
        {"OtherPath", [](Entries& e) { e[kPlain].path += '2'; }},
        {"OtherSpelling", [](Entries& e) { e[kPlain].path.insert(0, "file://"); }},
        {"OtherCount", [](Entries& e) { e[kRecounted].rows = 8; }},
        {"OtherFileRecounted", [](Entries& e) { std::swap(e[kRecounted].rows, e[kPlain].rows); }},
        {"OtherTwin", [](Entries& e) { e[kTwin] = Data("t").At(2).RowId(20); }},
        {"BothTwins", [](Entries& e) { e.push_back(Data("t").At(2).RowId(20)); }},
        {"OtherPartition", [](Entries& e) { e[kPlain].region = "us"; }},
        {"OtherSpec", [](Entries& e) { e[kPlain].spec = kByPrefix; }},
        {"DataSequenceNumber", [](Entries& e) { e[kPlain].sequence_number = 4; }},
        {"FileSequenceNumber", [](Entries& e) { e[kPlain].file_sequence_number = 4; }},
        {"NoSequenceNumber", [](Entries& e) { e[kPlain].sequence_number.reset(); }},
        {"OtherRowIds", [](Entries& e) { e[kPlain].first_row_id = 27; }},
        {"RowIdsDiscarded", [](Entries& e) { e[kPlain].first_row_id.reset(); }},
        {"UsedRowIdsInPlaceOfFreshOnes", [](Entries& e) { e[kFresh].first_row_id = 5; }},
        {"DeleteDropped", [](Entries& e) { e.erase(e.begin() + kByKey); }},
        {"DeleteMoved", [](Entries& e) { e[kByKey].region = "us"; }},
        {"DeleteMadeOlder", [](Entries& e) { e[kByKey].sequence_number = 1; }},
        {"DeleteOfOtherColumns", [](Entries& e) { e[kByKey].equality_id = 2; }},
        {"VectorDropped", [](Entries& e) { e.erase(e.begin() + kVector); }},
        {"VectorOfAnotherFile", [](Entries& e) { e[kVector].target = e[kTwin].path; }},
        {"VectorAtAnotherOffset", [](Entries& e) { e[kVector].offset = 44; }},
        {"AddedEntry", [](Entries& e) { e[kPlain].status = EntryStatus::kAdded; }},
        {"DeletedEntryForTheTwin",
         [](Entries& e) { e.push_back(Data("t").At(2).As(EntryStatus::kDeleted)); }},
    };
  }
};

INSTANTIATE_TEST_SUITE_P(Enforce, EntrySlip, testing::ValuesIn(EntrySlip::All()),
                         testing::PrintToStringParamName());

TEST_P(EntrySlip, IsRefused) {
  Entries entries = meant_;
  GetParam().make(entries);
  EXPECT_THAT(rig_.Enforce(declared_, Write(entries)), IsRefused());
}

class ListSlip : public Stored, public testing::WithParamInterface<Slip<List>> {
 public:
  static std::vector<Slip<List>> All() {
    return {
        {"NewDataLeftOut", [](List& l) { l.erase(l.begin() + kMoreNewData); }},
        {"NewDeletesLeftOut", [](List& l) { l.erase(l.begin() + kNewDeletes); }},
        {"KeptDataLeftOut", [](List& l) { l.erase(l.begin() + kKeptData); }},
        {"KeptDeletesLeftOut", [](List& l) { l.erase(l.begin() + kKeptDeletes); }},
        {"NewListedTwice", [](List& l) { l.push_back(iceberg::ManifestFile(l[kNewData])); }},
        {"KeptListedTwice", [](List& l) { l.push_back(iceberg::ManifestFile(l[kKeptData])); }},
        {"NewListedAsEmpty", [](List& l) { l[kNewDeletes].existing = {0, 0}; }},
        {"KeptListedAsEmpty", [](List& l) { l[kKeptDeletes].existing = {0, 0}; }},
        {"NewListedWithOtherRows", [](List& l) { l[kNewData].existing.rows = 1; }},
        {"NewListedShort", [](List& l) { --l[kNewData].length_bytes; }},
        {"KeptListedShort", [](List& l) { --l[kKeptData].length_bytes; }},
        {"NewDeletesListedAsData", [](List& l) { l[kNewDeletes].holds_deletes = false; }},
        {"KeptDeletesListedAsData", [](List& l) { l[kKeptDeletes].holds_deletes = false; }},
        {"NewUnderAnotherSpec", [](List& l) { l[kNewDeletes].spec_id = kByPrefix; }},
        {"KeptUnderAnotherSpec", [](List& l) { l[kKeptDeletes].spec_id = kByPrefix; }},
        // Java's next commit drops the deletes that are older than all data is said to be.
        {"NewListedAsNewerThanItsEntries", [](List& l) { l[kNewData].min_sequence_number = 9; }},
        {"NewWithoutRowIds", [](List& l) { l[kNewData].first_row_id.reset(); }},
        {"FreshRowIdsNeverGiven", [](List& l) { l[kMoreNewData].first_row_id.reset(); }},
        {"FreshRowIdsBelowTheNext", [](List& l) { --*l[kNewData].first_row_id; }},
        {"FreshRowIdsGivenTwice",
         [](List& l) { l[kMoreNewData].first_row_id = l[kNewData].first_row_id; }},
        {"KeptWithoutRowIds", [](List& l) { l[kKeptData].first_row_id.reset(); }},
        {"KeptWithOtherRowIds", [](List& l) { l[kKeptData].first_row_id = 1000; }},
    };
  }
};

INSTANTIATE_TEST_SUITE_P(Enforce, ListSlip, testing::ValuesIn(ListSlip::All()),
                         testing::PrintToStringParamName());

TEST_P(ListSlip, IsRefused) {
  List list = Write(meant_);
  GetParam().make(list);
  EXPECT_THAT(rig_.Enforce(declared_, list), IsRefused());
}

TEST_F(Stored, ASecondAttemptsListIsJudgedAnew) {
  const List good = Write(meant_);
  for (const Slip<List>& slip : ListSlip::All()) {
    List list = good;
    slip.make(list);
    Guard unprejudiced(rig_.table.storage(), rig_.progress, 1);
    ASSERT_OK(rig_.Enforce(declared_, good));
    EXPECT_EQ(rig_.Enforce(declared_, list).ok(),
              unprejudiced.Enforce(rig_.table.Model(), declared_, rig_.table.Stage(list)).ok())
        << slip.name;
  }
}

TEST(Enforce, AKeptManifestKeepsTheSequenceNumberThatItsEntriesInherit) {
  Rig rig;
  List list = rig.table.Write({Data("a").At(std::nullopt).As(EntryStatus::kAdded)});
  rig.table.Commit(list);
  const Declaration declared = rig.Declare(rig.Propose(list, {}));
  ASSERT_OK(rig.Enforce(declared, list));
  ++list[0].sequence_number;
  EXPECT_THAT(rig.Enforce(declared, list), IsRefused());
}

TEST(Enforce, AManifestFromBeforeRowIdsGetsFreshOnes) {
  Rig rig(3);
  List list = rig.table.Write({Data("a")});
  list[0].first_row_id.reset();
  rig.table.Commit(list);
  const Declaration declared = rig.Declare(rig.Propose(list, {}));
  list[0].first_row_id = rig.table.Model().metadata().next_row_id;
  ASSERT_OK(rig.Enforce(declared, list));
  --*list[0].first_row_id;
  EXPECT_THAT(rig.Enforce(declared, list), IsRefused());
}

}  // namespace
}  // namespace caulk::guard
