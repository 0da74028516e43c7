// What no permit allows: the loss of most files, of a manifest that is not lost, or of a live file
// to snapshot expiry.

#include "rig.h"

namespace caulk::guard {
namespace {

using enum iceberg::Effect;
using iceberg::EntryStatus;
using namespace toy;

Entries Files(std::string_view prefix, int count) {
  Entries entries;
  for (int i = 0; i < count; ++i) entries.push_back(Data(fmt::format("{}{}", prefix, i)));
  return entries;
}

enum class Way { kDropped, kWithTheirManifest, kWrittenOff };

class MassLoss : public testing::TestWithParam<Way> {
 protected:
  static Difference Lose(int lost, int of, bool are_named = false) {
    Rig rig;
    const Entries leaving = Files("lost", lost);
    const List kept = rig.table.Write(Files("kept", of - lost));
    const List gone = GetParam() == Way::kWrittenOff ? List() : rig.table.Write(leaving);
    rig.table.Commit(Join(kept, gone));
    std::vector<Permit> permits;
    for (const Entry& entry : leaving) permits.push_back(Unsafe(entry, kDrop));
    Proposal proposal = rig.Propose(kept, {}, permits);
    proposal.premises.files_are_named = are_named;
    if (GetParam() == Way::kWithTheirManifest) {
      std::filesystem::remove(gone[0].path);
      proposal.premises.lost[gone[0].path].may_lose_files = true;
    } else if (GetParam() == Way::kWrittenOff) {
      proposal.premises.written_off_data_files = lost;
      proposal.premises.written_off_rows = 10 * lost;
    }
    return rig.Declare(proposal).difference;
  }
};

INSTANTIATE_TEST_SUITE_P(Loss, MassLoss,
                         testing::Values(Way::kDropped, Way::kWithTheirManifest, Way::kWrittenOff));

TEST_P(MassLoss, IsRefused) {
  EXPECT_THAT(Refusal(Lose(1, 1)), IsRefused("1 of 1 data file"));
  EXPECT_THAT(Refusal(Lose(3, 5)), IsRefused("3 of 5 data files"));
  EXPECT_THAT(Refusal(Lose(6, 6)), IsRefused("6 of 6 data files"));
}

TEST_P(MassLoss, IsAllowedIfTheFilesAreNamed) {
  const Difference difference = Lose(6, 6, /*are_named=*/true);
  ASSERT_OK(Refusal(difference));
  EXPECT_EQ(OutcomeOf(difference), Outcome("delete", -60, 60));
}

TEST_P(MassLoss, TakesMoreThanHalf) {
  const Difference difference = Lose(3, 6);
  ASSERT_OK(Refusal(difference));
  EXPECT_EQ(OutcomeOf(difference), Outcome("delete", -30, 30));
}

TEST(Loss, AllWaysCountTogether) {
  Rig rig;
  const List kept = rig.table.Write(Files("kept", 2));
  const List lost = rig.table.Write({Data("a")});
  rig.table.Commit(Join(Join(kept, lost), rig.table.Write({Data("b")})));
  std::filesystem::remove(lost[0].path);
  Proposal proposal = rig.Propose(kept, {}, {Unsafe(Data("b"), kDrop)});
  proposal.premises.lost[lost[0].path].may_lose_files = true;
  proposal.premises.written_off_data_files = 1;
  EXPECT_THAT(Refusal(rig.Declare(proposal).difference), IsRefused("3 of 5 data files"));
}

class LostManifest : public testing::Test {
 protected:
  Difference Replace(const Entries& after, const Premises::LostManifest& premise) {
    rig_.table.Commit(Join(kept_, {manifest_}));
    Proposal proposal = rig_.Propose(kept_, after);
    proposal.premises.lost[manifest_.path] = premise;
    return rig_.Declare(proposal).difference;
  }

  Premises::LostManifest FoundAs(const Entries& entries) {
    StandIn other{rig_.table.Write(entries)[0]};
    iceberg::ManifestReader reader;
    Must(reader.Open(rig_.table.storage(), other.manifest));
    Must(reader.ForEachLive([&](const iceberg::ManifestEntry& entry) {
      other.positions.push_back(entry.position);
      return Status::Ok();
    }));
    return {{other}};
  }

  Rig rig_;
  const Entries entries_ = Files("a", 2);
  const List kept_ = rig_.table.Write(Bystanders());
  iceberg::ManifestFile manifest_ = rig_.table.Write(entries_)[0];
};

TEST_F(LostManifest, ThatCanBeReadIsNotDropped) {
  EXPECT_THAT(Refusal(Replace({}, {.may_lose_files = true})), IsRefused("can be read"));
}

TEST_F(LostManifest, ThatCanBeReadIsNotDroppedAsEmpty) {
  manifest_.existing = {0, 0};
  EXPECT_THAT(Refusal(Replace({}, {})), IsRefused(manifest_.path));
}

TEST_F(LostManifest, ThatCanBeReadIsNotRebuiltFromOtherFiles) {
  const Entries others = Files("b", 2);
  EXPECT_THAT(Refusal(Replace(others, FoundAs(others))), IsRefused());
}

TEST_F(LostManifest, WithFilesIsNotDroppedSafely) {
  std::filesystem::remove(manifest_.path);
  EXPECT_THAT(Refusal(Replace({}, {})), IsRefused("other files than the list counts"));
}

TEST_F(LostManifest, OfDeletesBringsRowsBack) {
  manifest_ = rig_.table.Write({Equality("e").In("far").At(2)})[0];
  std::filesystem::remove(manifest_.path);
  const Difference difference = Replace({}, {.may_lose_files = true});
  ASSERT_OK(Refusal(difference));
  EXPECT_EQ(OutcomeOf(difference), Outcome("overwrite", 0, 0));
}

TEST_F(LostManifest, IsRebuiltFromStandIns) {
  std::filesystem::remove(manifest_.path);
  const Difference difference = Replace(entries_, FoundAs(entries_));
  ASSERT_OK(Refusal(difference));
  EXPECT_EQ(OutcomeOf(difference), Outcome("replace", 0, 0));
}

TEST_F(LostManifest, ThatIsKeptInPartLosesTheRest) {
  std::filesystem::remove(manifest_.path);
  Premises::LostManifest part = FoundAs({entries_[0]});
  part.may_lose_files = true;
  const Difference difference = Replace({entries_[0]}, part);
  ASSERT_OK(Refusal(difference));
  EXPECT_EQ(difference.data_files_leaving, 1);
  EXPECT_EQ(difference.row_change, -*manifest_.existing.rows / 2 - *manifest_.added.rows / 2);
}

TEST_F(LostManifest, AdoptsNoFileThatIsLiveOrWasDeleted) {
  std::filesystem::remove(manifest_.path);
  const auto adopt = [&](const Entries& entries) {
    Premises::LostManifest adopted = FoundAs(entries);
    adopted.stand_ins[0].is_adopted = true;
    return Refusal(Replace(entries, adopted));
  };
  ASSERT_OK(adopt(entries_));
  EXPECT_THAT(adopt({entries_[0], Bystanders()[0]}), IsRefused("it has another entry"));
  const Entry buried = Data("buried");
  rig_.table.Commit(rig_.table.Write({buried.As(EntryStatus::kDeleted)}), "delete");
  EXPECT_THAT(adopt({entries_[0], buried}), IsRefused("marks it DELETED"));
}

TEST_F(LostManifest, IsNotRebuiltFromTooFew) {
  std::filesystem::remove(manifest_.path);
  EXPECT_THAT(Refusal(Replace({entries_[0]}, FoundAs({entries_[0]}))),
              IsRefused("other files than the list counts"));
}

TEST_F(LostManifest, IsNotEmptyWhileTheListCountsItsRows) {
  std::filesystem::remove(manifest_.path);
  manifest_.added.files = manifest_.existing.files = 0;
  EXPECT_THAT(Refusal(Replace({}, {})), IsRefused("other files than the list counts"));
  EXPECT_EQ(Replace({}, {.may_lose_files = true}).data_files_leaving, 1);
}

TEST_F(LostManifest, IsNotRebuiltWithLessThanItsStandInsHold) {
  std::filesystem::remove(manifest_.path);
  EXPECT_THAT(Refusal(Replace({entries_[0]}, FoundAs(entries_))), IsRefused("would be dropped"));
}

/// A table whose head's parent marks a file DELETED.
class Revival : public testing::Test {
 protected:
  void Bury(const Entry& entry, const Entries& live = {}) {
    rig_.table.Commit(Join(kept_, rig_.table.Write({entry.As(EntryStatus::kDeleted)})), "delete");
    rig_.table.Commit(Join(kept_, rig_.table.Write(live)));
  }

  Status Bring(const Entry& entry, iceberg::Effect effect = kAdd | kAttach) {
    return Refusal(rig_.Declare(rig_.Propose(kept_, {entry}, {Unsafe(entry, effect)})).difference);
  }

  Rig rig_{3};
  const List kept_ = rig_.table.Write(Bystanders());
};

TEST_F(Revival, OfADataFileIsRefused) {
  Bury(Data("a"));
  EXPECT_THAT(Bring(Data("a")), IsRefused("marks it DELETED"));
}

TEST_F(Revival, UnderAnotherSpellingIsRefused) {
  Bury(Data("a"));
  EXPECT_THAT(Bring({.path = "file://" + Data("a").path}), IsRefused("marks it DELETED"));
}

TEST_F(Revival, OfADeleteIsRefused) {
  Bury(Equality("e"));
  EXPECT_THAT(Bring(Equality("e")), IsRefused("marks it DELETED"));
}

TEST_F(Revival, OfAVectorIsRefused) {
  Bury(Vector("v", "x"));
  EXPECT_THAT(Bring(Vector("v", "x")), IsRefused("marks it DELETED"));
}

TEST_F(Revival, OfAVectorInPlaceOfAnotherIsRefused) {
  Bury(Vector("v", "x"), {Vector("u", "x")});
  EXPECT_THAT(Bring(Vector("v", "x"), kRelocate), IsRefused("marks it DELETED"));
}

TEST_F(Revival, IsRefusedAfterAnotherFileWasAllowed) {
  Bury(Data("a"));
  ASSERT_OK(Bring(Data("b")));
  EXPECT_THAT(Bring(Data("a")), IsRefused("marks it DELETED"));
}

}  // namespace
}  // namespace caulk::guard
