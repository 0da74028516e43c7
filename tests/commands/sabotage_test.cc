// Whole commands with a bug in a rule or a writer, so that only the guard can save the table.

#include "caulk/caulk.h"
#include "commands/apply.h"
#include "commands/execute.h"
#include "commands/repair.h"
#include "commands/undo.h"
#include "saboteurs.h"

namespace caulk::commands {
namespace {

using findings::Fault;
using iceberg::Effect;
using iceberg::ManifestEntry;
using testing::HasSubstr;
using namespace toy;

// An upsert landed at sequence number 3, and again at 4. A repair drops what came at 3.
const Entry kUpserted = Data("upserted");
const Entry kUpsertDelete = Equality("upsert-delete");
const Entry kPlain = Data("plain");
const Entry kDeletedFrom = Data("deleted-from").In("us");
const Entry kDelete = Equality("delete").In("us").At(2);
const Entry kInheriting = Data("inheriting").At(std::nullopt).As(iceberg::EntryStatus::kAdded);

Fault SafeDrop(const ManifestEntry& entry, FindingKind kind, Effect effect) {
  return {{kind, Severity::kError, FixSafety::kSafe}, {findings::DropEntry(entry.file)}, effect};
}

/// A bug that drops one entry, in the belief that this is harmless.
Sabotage Dropping(std::string name, const Entry& victim, FindingKind kind, Effect effect) {
  return {.name = std::move(name),
          .judge =
              [=](const ManifestEntry& entry, std::vector<Fault>& faults) {
                if (entry.file.path == victim.path) faults = {SafeDrop(entry, kind, effect)};
              },
          .miswrite =
              [=](Entries& entries) {
                std::erase_if(entries, [&](const Entry& e) { return e.path == victim.path; });
              }};
}

std::vector<Sabotage> Sabotages() {
  return {
      {.name = "WrongTwin",
       .judge =
           [](const ManifestEntry& entry, std::vector<Fault>& faults) {
             if (entry.file.path != kUpserted.path) return;
             faults.clear();
             if (entry.sequence_number == 4)
               faults = {SafeDrop(entry, FindingKind::kFileDuplicate, Effect::kDropTwin)};
           },
       .miswrite =
           [](Entries& entries) {
             const auto twin = std::ranges::find(entries, kUpserted.path, &Entry::path);
             if (twin != entries.end()) *twin = twin->At(twin->sequence_number == 3 ? 4 : 3);
           }},
      Dropping("LostDelete", kDelete, FindingKind::kDeleteDangling,
               Effect::kDrop | Effect::kRescope),
      {.name = "ShiftedSequenceNumber",
       .misread = [](iceberg::ManifestFile& manifest) { manifest.sequence_number = 2; },
       .miswrite =
           [](Entries& entries) {
             const auto entry = std::ranges::find(entries, kDeletedFrom.path, &Entry::path);
             if (entry != entries.end()) entry->sequence_number = 5;
           }},
      Dropping("DroppedEntry", kPlain, FindingKind::kFileDuplicate, Effect::kDropTwin),
  };
}

enum class Culprit {
  kRule,  ///< Of an undo: whatever works out the reverse of the repair.
  kWriter,
};

/// What another writer commits just ahead of the first attempt.
using Rival = void (*)(Table&);

void Append(Table& table) {
  table.Commit(
      Join(table.HeadList(),
           table.Write({Data("appended").At(std::nullopt).As(iceberg::EntryStatus::kAdded)})));
}

void RewriteManifests(Table& table) {
  table.Commit(table.Write(table.Read(table.HeadList())), "replace");
}

struct Route {
  std::string name;
  Command command{};
  Culprit culprit{};
  bool on_engine = false;  ///< Apply takes no engine: it is its plan that one made.
  Rival rival = nullptr;
};

std::vector<Route> Routes() {
  using enum Command;
  using enum Culprit;
  return {
      {"RepairRule", kRepair, kRule},
      {"RepairRuleOnEngine", kRepair, kRule, true},
      {"RepairWriter", kRepair, kWriter},
      {"RepairWriterOnEngine", kRepair, kWriter, true},
      {"RepairWriterAfterAppend", kRepair, kWriter, false, Append},
      {"RepairWriterAfterRewrite", kRepair, kWriter, false, RewriteManifests},
      {"RepairWriterOnEngineAfterAppend", kRepair, kWriter, true, Append},
      {"RepairWriterOnEngineAfterRewrite", kRepair, kWriter, true, RewriteManifests},
      {"ApplyRule", kApply, kRule},
      {"ApplyRuleOnEngine", kApply, kRule, true},
      {"ApplyWriter", kApply, kWriter},
      {"ApplyWriterAfterAppend", kApply, kWriter, false, Append},
      {"ApplyWriterAfterRewrite", kApply, kWriter, false, RewriteManifests},
      {"UndoRule", kUndo, kRule},
      {"UndoWriter", kUndo, kWriter},
      {"UndoWriterAfterAppend", kUndo, kWriter, false, Append},
      {"UndoWriterAfterRewrite", kUndo, kWriter, false, RewriteManifests},
  };
}

/// One command on a table of its own.
class Trial {
 public:
  Trial(int format_version, Route route, Sabotage sabotage)
      : table(format_version), route_(std::move(route)), sabotage_(std::move(sabotage)) {
    table.Commit(table.Write({kPlain, kDeletedFrom, kUpserted.At(3), kUpserted.At(4), kInheriting,
                              kDelete, kUpsertDelete.At(3), kUpsertDelete.At(4)}));
    options_.depth = Depth::kMetadata;
    if (route_.on_engine) options_.engine = &engine_;
    if (route_.command == Command::kUndo) {
      parent_list_ = table.Head().manifest_list;
      EXPECT_EQ(ExitStatus(Repair(table.path(), options_)), 0);
    }
    if (route_.command == Command::kApply) SavePlan();
    if (EngineIsCulprit())
      (route_.culprit == Culprit::kRule ? engine_.rule : engine_.writer) = sabotage_;
    files_ = Files();
    pointer_ = Pointer();
  }

  Report Run() {
    Report report = Session::Run(route_.command, table.path(), options_,
                                 [&](Session& session) { return Work(session); });
    EXPECT_EQ(engine_.stages_run > 0, route_.on_engine);
    EXPECT_EQ(rival_has_won_, route_.rival != nullptr);
    return report;
  }

  /// Apart from what a rival did.
  void ExpectUntouched() const {
    EXPECT_EQ(Pointer(), pointer_);
    EXPECT_EQ(Files(), files_);
  }

  /// The sequence numbers at which a file is live.
  std::multiset<int64_t> Copies(const Entry& file) const {
    std::multiset<int64_t> numbers;
    for (const Entry& entry : table.Read(table.HeadList())) {
      if (entry.path == file.path) numbers.insert(*entry.sequence_number);
    }
    return numbers;
  }

  Table table;

 private:
  static findings::Selection Wanted() { return {.errors = true}; }

  bool EngineIsCulprit() const {
    return route_.on_engine && (route_.culprit == Culprit::kRule || route_.rival == nullptr);
  }

  std::string Pointer() const {
    return Must(Must(catalog::OpenTable(table.path(), {}))->ReadPointer()).metadata_location;
  }

  std::set<std::string> Files() const {
    std::set<std::string> paths;
    for (const auto& file : std::filesystem::recursive_directory_iterator(table.path()))
      paths.insert(file.path());
    return paths;
  }

  Result<std::shared_ptr<scan::SnapshotCheck>> Check(Session& session) const {
    CAULK_ASSIGN(auto check, session.CheckBranch(options_, /*for_repair=*/true,
                                                 [](scan::CheckRequest& request, auto&) {
                                                   request.scope.for_repair = true;
                                                   return Status::Ok();
                                                 }));
    if (route_.culprit == Culprit::kRule) Misjudge(sabotage_, *check);
    return check;
  }

  /// Past the guard, at which `repair --save-plan` would stop.
  void SavePlan() {
    Session session{.progress = std::make_shared<Progress>(nullptr)};
    Must(session.Open(table.path(), options_, /*detached=*/false));
    Must(Must(plan::PlanFolder::Open(plan_.path(), options_))
             .Save(Wanted(), *Must(Check(session)), *session.handle, options_, "a plan"));
  }

  Status Work(Session& session) {
    const Interference interference{
        [this](std::string_view path, int nth) { return Swap(path, nth); },
        [this] { LetRivalWin(); }};
    if (route_.command == Command::kApply) {
      CAULK_ASSIGN(plan::SavedPlan saved, OpenPlan(session, plan_.path(), {}));
      Interfere(session, interference);
      return RunApply(session, std::move(saved), plan_.path(), {});
    }
    CAULK_TRY(session.Open(table.path(), options_, /*detached=*/false));
    Interfere(session, interference);
    if (route_.command == Command::kUndo) return RunUndo(session, {.unsafe_fixes = true});
    if (route_.on_engine || route_.culprit != Culprit::kRule) return RunRepair(session, options_);

    CAULK_ASSIGN(const auto check, Check(session));
    const plan::Workshop workshop(check->access, check->runtime);
    Result<plan::Proposed> proposed = plan::Propose(check, Wanted(), workshop);
    CAULK_TRY(Present(session, check, proposed, /*keep_tag=*/true));
    return Execute(session, *std::move(proposed), workshop, {options_});
  }

  /// A writer's list is swapped once it has been read back. The reverse of a repair is worked out
  /// from the first reading of its parent.
  std::string Swap(std::string_view path, int nth) const {
    const bool is_new_list =
        path.find("/snap-") != std::string::npos && !files_.contains(std::string(path));
    const bool swaps = route_.culprit == Culprit::kRule
                           ? path == parent_list_ && nth == 1
                           : !EngineIsCulprit() && is_new_list && nth == 2 &&
                                 (route_.rival == nullptr || rival_has_won_);
    return swaps ? ForgeList(sabotage_, table, path, forgeries_) : std::string(path);
  }

  void LetRivalWin() {
    if (route_.rival == nullptr || std::exchange(rival_has_won_, true)) return;
    const std::set<std::string> before = Files();
    route_.rival(table);
    std::ranges::set_difference(Files(), before, std::inserter(files_, files_.end()));
    pointer_ = Pointer();
  }

  const Route route_;
  const Sabotage sabotage_;
  CrookedEngine engine_{table};
  RepairOptions options_;
  test::TempFolder plan_;
  test::TempFolder forgeries_;
  std::string parent_list_;
  bool rival_has_won_ = false;
  std::set<std::string> files_;
  std::string pointer_;
};

using Numbers = std::multiset<int64_t>;

void PrintTo(const Route& route, std::ostream* out) { *out << route.name; }

class EachRoute : public testing::TestWithParam<std::tuple<Route, int>> {
 protected:
  const Route& route_ = std::get<Route>(GetParam());
  const int version_ = std::get<int>(GetParam());
};

INSTANTIATE_TEST_SUITE_P(Sabotage, EachRoute,
                         testing::Combine(testing::ValuesIn(Routes()), testing::Values(2, 3)),
                         [](const auto& info) {
                           return fmt::format("{}V{}", std::get<0>(info.param).name,
                                              std::get<1>(info.param));
                         });

TEST_P(EachRoute, CommitsWithoutABug) {
  Trial trial(version_, route_, {});
  const Report report = trial.Run();
  ASSERT_EQ(ExitStatus(report), 0) << report.error.value_or(Error{}).message;
  EXPECT_EQ(report.new_snapshot_id, trial.table.Head().id);
  const Numbers upserts = route_.command == Command::kUndo ? Numbers{3, 4} : Numbers{4};
  EXPECT_EQ(trial.Copies(kUpserted), upserts);
  EXPECT_EQ(trial.Copies(kUpsertDelete), upserts);
  EXPECT_EQ(trial.Copies(kPlain), Numbers{1});
  EXPECT_EQ(trial.Copies(kDeletedFrom), Numbers{1});
  EXPECT_EQ(trial.Copies(kDelete), Numbers{2});
  EXPECT_EQ(trial.Copies(kInheriting), Numbers{Table::kFirstSequenceNumber});
}

TEST_P(EachRoute, RefusesEachBugAndCommitsNothing) {
  for (const Sabotage& sabotage : Sabotages()) {
    SCOPED_TRACE(sabotage.name);
    Trial trial(version_, route_, sabotage);
    const Report report = trial.Run();
    EXPECT_EQ(ExitStatus(report), 4);
    EXPECT_THAT(report.error.value_or(Error{}).message, HasSubstr("the guard refuses"));
    EXPECT_EQ(report.committed, false);
    trial.ExpectUntouched();
  }
}

/// A rule that does not say that its fixes rest on other entries, so no rebase proves them again.
class ForgetfulRule : public testing::TestWithParam<bool> {
 protected:
  /// The rival changes the newer copy of `file`, which was to stay.
  template <const Entry& file, bool moves>
  static void Overwrite(Table& table) {
    Entries entries = table.Read(table.HeadList());
    const auto newer = std::ranges::find_if(
        entries, [](const Entry& e) { return e.path == file.path && e.sequence_number == 4; });
    newer->region = "asia";
    if (!moves) entries.erase(newer);
    table.Commit(table.Write(entries), "overwrite");
  }

  static void ExpectWithdrawn(Rival rival, const Entry& file, const Numbers& copies) {
    Trial trial(2, {"", Command::kRepair, Culprit::kRule, GetParam(), rival},
                {.judge = [](const ManifestEntry&, std::vector<Fault>& faults) {
                  for (Fault& fault : faults) fault.rests_on_peers = false;
                }});
    const Report report = trial.Run();
    EXPECT_EQ(trial.Copies(file), copies);
    EXPECT_GT(report.plan.fixes_skipped, 0);
    // An error remains only if the rival has left the file live twice.
    EXPECT_EQ(ExitStatus(report), copies.size() > 1 ? 1 : 0);
  }
};

INSTANTIATE_TEST_SUITE_P(Sabotage, ForgetfulRule, testing::Bool(),
                         [](const auto& info) { return info.param ? "OnEngine" : "Local"; });

TEST_P(ForgetfulRule, KeepsNoTwinThatARivalHasMoved) {
  ExpectWithdrawn(Overwrite<kUpserted, true>, kUpserted, {3, 4});
}

TEST_P(ForgetfulRule, DropsNoEntryThatARivalHasMadeTheLast) {
  ExpectWithdrawn(Overwrite<kUpserted, false>, kUpserted, {3});
}

TEST_P(ForgetfulRule, DropsNoDeleteThatARivalHasMadeTheLast) {
  ExpectWithdrawn(Overwrite<kUpsertDelete, false>, kUpsertDelete, {3});
}

}  // namespace
}  // namespace caulk::commands
