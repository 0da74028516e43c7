// What no command line can provoke: a commit whose reply is lost, and tasks that run twice.

#include "commands/repair.h"

#include "caulk/caulk.h"
#include "findings/blocks.h"
#include "plan/saved_plan.h"
#include "support/testing.h"

namespace caulk::commands {
namespace {

namespace fs = std::filesystem;

/// Gives no answer to a commit, whether or not it lets it through.
class Silent final : public catalog::TableHandle {
 public:
  Silent(std::unique_ptr<TableHandle> real, bool applies)
      : real_(std::move(real)), applies_(applies) {}

  const std::string& name() const override { return real_->name(); }
  const catalog::TableDescription& description() const override { return real_->description(); }
  std::shared_ptr<Storage> storage() const override { return real_->storage(); }
  Result<catalog::LoadedTable> Load() override { return real_->Load(); }
  Result<catalog::Pointer> ReadPointer() override { return real_->ReadPointer(); }
  Status CheckWritable(const catalog::LoadedTable& head) override {
    return real_->CheckWritable(head);
  }
  Result<std::string> Repoint(std::string_view from, std::string_view to) override {
    return real_->Repoint(from, to);
  }
  Result<std::string> Register(const catalog::LoadedTable& file) override {
    return real_->Register(file);
  }
  catalog::Attempt TryCommit(const catalog::LoadedTable& base,
                             const catalog::TableUpdate& update) override {
    deliver = [=, this] { return real_->TryCommit(base, update).status; };
    EXPECT_TRUE(!applies_ || deliver().ok());
    return {Error{ErrorKind::kCommitUnknown, "no reply"}};
  }

  std::function<Status()> deliver;

 private:
  std::unique_ptr<TableHandle> real_;
  bool applies_;
};

/// Runs every task twice, and accepts the second attempt.
class Twins final : public Engine {
 public:
  Result<std::vector<std::string>> Run(std::string_view job,
                                       std::span<const std::string> tasks) override {
    CAULK_TRY(RunTasks(job, tasks, blocks_));
    return RunTasks(job, tasks, blocks_);
  }
  std::shared_ptr<checkpoint::Stores> stores() override { return blocks_.stores; }

 private:
  const TaskBlocks blocks_ = findings::MakeScratchBlocks();
};

/// A copy of a table that Spark wrote, in which one record count is wrong.
struct Sample {
  explicit Sample(int version) {
    fs::copy(fmt::format("tests/repair/tables/v{}", version), path, fs::copy_options::recursive);
    options.map_prefix = {{fmt::format("/samples/v{}", version), path}};
  }

  size_t Files() const { return std::distance(fs::directory_iterator(path + "/metadata"), {}); }
  std::optional<Verdict> Check() const {
    return caulk::Check(path, {static_cast<const TableOptions&>(options)}).verdict;
  }

  test::TempFolder folder;
  std::string path = folder / "table";
  RepairOptions options;
};

class EachVersion : public testing::TestWithParam<int> {
 protected:
  Report RepairInSilence(bool applies) {
    return Session::Run(
        Command::kRepair, sample_.path, sample_.options, [&](Session& session) -> Status {
          CAULK_TRY(session.Open(sample_.path, sample_.options, /*detached=*/false));
          session.handle = std::make_unique<Silent>(std::move(session.handle), applies);
          const Status status = RunRepair(session, sample_.options);
          handle_ = std::move(session.handle);
          return status;
        });
  }

  Sample sample_{GetParam()};
  std::unique_ptr<catalog::TableHandle> handle_;
};

INSTANTIATE_TEST_SUITE_P(Repair, EachVersion, testing::Values(1, 2, 3));

TEST_P(EachVersion, FindsItsOwnSnapshotAfterALostReply) {
  const Report report = RepairInSilence(/*applies=*/true);
  EXPECT_EQ(ExitStatus(report), 0);
  EXPECT_EQ(report.committed, true);
  EXPECT_EQ(sample_.Check(), Verdict::kSound);
}

TEST_P(EachVersion, AnUnknownOutcomeDeletesNothingSoTheCommitCanStillLand) {
  const Report report = RepairInSilence(/*applies=*/false);
  EXPECT_EQ(ExitStatus(report), 3);
  EXPECT_EQ(report.committed, std::nullopt);
  ASSERT_TRUE(report.new_snapshot_id);
  EXPECT_THAT(report.error->message, testing::HasSubstr(std::to_string(*report.new_snapshot_id)));
  EXPECT_EQ(sample_.Check(), Verdict::kDamaged);

  ASSERT_OK(static_cast<Silent&>(*handle_).deliver());
  EXPECT_EQ(sample_.Check(), Verdict::kSound);
}

TEST_P(EachVersion, ManifestsOfAttemptsThatLostAreRemoved) {
  Twins engine;
  sample_.options.engine = &engine;
  const size_t before = sample_.Files();
  EXPECT_EQ(ExitStatus(Repair(sample_.path, sample_.options)), 0);
  EXPECT_EQ(sample_.Files(), before + 3);  // A manifest, a list and a metadata file.
  EXPECT_EQ(sample_.Check(), Verdict::kSound);
}

/// Both samples are plans for the table of format 2.
void ExpectOpensWhole(std::string_view path, std::string_view digest,
                      std::optional<iceberg::Effect> effect) {
  ASSERT_OK_AND_ASSIGN(const plan::SavedPlan plan, plan::LoadPlan(path, {}));
  EXPECT_EQ(plan.digest, digest);
  EXPECT_EQ(plan.header.description.table, "/samples/v2");
  EXPECT_EQ(plan.header.message, "a sample");
  EXPECT_EQ(plan.header.manifests.size(), plan.header.contents.size());
  ASSERT_EQ(plan.records.size(), 1);

  std::vector<findings::Edit> edits;
  ASSERT_OK(
      findings::ForEachRecord(plan.records[0], plan.blocks, [&](findings::EntryRecord& record) {
        EXPECT_TRUE(plan.header.selection.TakesAny(record));
        EXPECT_GT(record.info.size_bytes, 0);
        EXPECT_EQ(record.faults[0].effect, effect);
        edits = record.faults[0].edits;
        return Status::Ok();
      }));
  EXPECT_TRUE(
      (edits == std::vector<findings::Edit>{{findings::EntryField::kRecordCount, 0, "110", "10"}}));
}

TEST(Plan, Format1OpensWhole) {
  ExpectOpensWhole("tests/repair/plan-v1",
                   "50ecf84331e618eed0d784489eb40e8b8dde42dc5584c645798ca212ef33e4e7",
                   std::nullopt);
}

TEST(Plan, Format2OpensWhole) {
  ExpectOpensWhole("tests/repair/plan-v2",
                   "b437ab2c76d6454b1218f9395ab3662a24dfc19969266b54658eef4768a23400",
                   iceberg::Effect::kRecount);
}

}  // namespace
}  // namespace caulk::commands
