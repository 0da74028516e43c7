#include <nlohmann/json.hpp>
#include <sqlite3.h>

#include "base/parallel.h"
#include "base/system.h"
#include "catalog/catalog.h"
#include "caulk/caulk.h"
#include "support/testing.h"

namespace caulk::catalog {
namespace {

using nlohmann::json;
using test::FailsWith;
using testing::ElementsAre;
using testing::SizeIs;

json FirstMetadata(const std::string& location, int version = 3) {
  json metadata = json::parse(R"({
    "table-uuid": "9c12d441-03fe-4693-9a96-a0705ddf69c1", "last-sequence-number": 4,
    "last-updated-ms": 1700000000000, "last-column-id": 1, "current-schema-id": 0,
    "schemas": [{"type": "struct", "schema-id": 0,
                 "fields": [{"id": 1, "name": "x", "required": false, "type": "long"}]}],
    "default-spec-id": 0, "partition-specs": [{"spec-id": 0, "fields": []}],
    "properties": {"commit.status-check.min-wait-ms": "1"}, "next-row-id": 10,
    "current-snapshot-id": 9007199254740993, "vendor": {"id": 9223372036854775807},
    "refs": {"main": {"snapshot-id": 9007199254740993, "type": "branch", "max-ref-age-ms": 5}},
    "snapshots": [{"snapshot-id": 9007199254740993, "timestamp-ms": 1700000000000,
                   "sequence-number": 4, "summary": {"operation": "append"}}]})");
  metadata["format-version"] = version;
  metadata["location"] = location;
  metadata["snapshots"][0]["manifest-list"] = location + "/metadata/list.avro";
  return metadata;
}

Prepare Appending(int64_t id, const std::string& branch = "main") {
  return [=](const LoadedTable& head, int attempt) {
    const iceberg::TableMetadata& metadata = *head.metadata;
    TableUpdate update{
        iceberg::Snapshot{.id = id,
                          .parent_id = metadata.Head("main")->id,
                          .sequence_number = metadata.last_sequence_number + 1,
                          .manifest_list = fmt::format("{}/{}", head.metadata_folder, attempt),
                          .summary = {{"operation", "replace"}}},
        branch};
    if (metadata.format_version == 3) {
      update.snapshot->first_row_id = metadata.next_row_id;
      update.snapshot->added_rows = 7;
    }
    return update;
  };
}

Result<Committed> Commit(TableHandle& table, int64_t id, const std::string& branch = "main") {
  CAULK_ASSIGN(const LoadedTable base, table.Load());
  return CommitUpdate(table, base, id, Appending(id, branch));
}

/// Reports `outcome` for every commit, whether or not it lets it through.
class Lying final : public TableHandle {
 public:
  Lying(TableHandle& real, bool applies, ErrorKind outcome)
      : real_(real), applies_(applies), outcome_(outcome) {}

  const std::string& name() const override { return real_.name(); }
  const TableDescription& description() const override { return real_.description(); }
  std::shared_ptr<Storage> storage() const override { return real_.storage(); }
  Result<Pointer> ReadPointer() override { return real_.ReadPointer(); }
  Status CheckWritable(const LoadedTable& head) override { return real_.CheckWritable(head); }
  Result<std::string> Repoint(std::string_view from, std::string_view to) override {
    return real_.Repoint(from, to);
  }
  Result<std::string> Register(const LoadedTable& file) override { return real_.Register(file); }
  Result<LoadedTable> Load() override {
    if (goes_down && attempts > 0) return Error{ErrorKind::kUnavailable, "down"};
    return real_.Load();
  }
  Attempt TryCommit(const LoadedTable& base, const TableUpdate& update) override {
    ++attempts;
    Attempt attempt{.metadata_location = base.metadata_folder + "/staged", .staged = true};
    if (applies_) {
      attempt = real_.TryCommit(base, update);
    } else {
      test::WriteFile(attempt.metadata_location, "");
    }
    attempt.status = Error{outcome_, "injected"};
    return attempt;
  }

  bool goes_down = false;
  int attempts = 0;

 private:
  TableHandle& real_;
  bool applies_;
  ErrorKind outcome_;
};

class Folder : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(folder_ + "/metadata"); }

  std::string Path(std::string_view name) const {
    return fmt::format("{}/metadata/{}", folder_, name);
  }
  void Put(std::string_view name, const json& metadata) {
    test::WriteFile(Path(name), metadata.dump());
  }
  void Put(std::string_view name) { Put(name, FirstMetadata(folder_)); }

  std::unique_ptr<TableHandle> Open(bool detached = false) {
    auto table = OpenTable(name_, options_, detached);
    EXPECT_TRUE(table.ok()) << table.error().message;
    return *std::move(table);
  }

  std::vector<std::string> MetadataFiles() const {
    std::vector<std::string> names;
    for (const auto& file : std::filesystem::directory_iterator(Path(""))) {
      if (file.path().filename() != "version-hint.text") names.push_back(file.path().filename());
    }
    std::ranges::sort(names);
    return names;
  }

  void Sql(const std::string& statements) {
    sqlite3* database = nullptr;
    sqlite3_open((root_ / "catalog.db").c_str(), &database);
    EXPECT_EQ(sqlite3_exec(database, statements.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(database);
  }

  test::TempFolder root_;
  std::string folder_ = root_ / "db/t";
  std::string name_ = folder_;
  TableOptions options_;
};

TEST_F(Folder, TheHeadIsTheHighestVersionWhateverTheHintSays) {
  Put("v9.metadata.json");
  Put("v10.gz.metadata.json");
  for (const char* hint : {"9", "10\r\n", "", "junk", "-1"}) {
    test::WriteFile(Path("version-hint.text"), hint);
    EXPECT_EQ(Open()->ReadPointer()->metadata_location, Path("v10.gz.metadata.json")) << hint;
  }
}

TEST_F(Folder, AnAmbiguousHeadListsTheCandidates) {
  Put("00002-a.metadata.json");
  Put("00002-b.metadata.json");
  EXPECT_THAT(Open()->Load(), FailsWith(ErrorKind::kUsage, Path("00002-a.metadata.json") + "\n  " +
                                                               Path("00002-b.metadata.json")));
  Put("00003-a.metadata.json");
  ASSERT_OK(Open()->Load());
  Put("v1.metadata.json");
  EXPECT_THAT(Open()->Load(), FailsWith(ErrorKind::kUsage, "ambiguous"));
}

TEST_F(Folder, ALostHeadIsToldFromNoTableAndCanBeRepointed) {
  EXPECT_THAT(Open()->Load(), FailsWith(ErrorKind::kUsage, "no Iceberg table"));
  Put("v1.metadata.json");
  test::WriteFile(Path("version-hint.text"), "2");
  const auto table = Open();
  EXPECT_THAT(table->Load(), FailsWith(ErrorKind::kNotFound, "v2.metadata.json"));
  ASSERT_OK_AND_ASSIGN(const Pointer lost, table->ReadPointer());
  ASSERT_OK(table->Repoint(lost.metadata_location, lost.previous_location));
  EXPECT_EQ(table->Load()->metadata_location, Path("v3.metadata.json"));
  EXPECT_THAT(table->Repoint(lost.metadata_location, lost.previous_location),
              FailsWith(ErrorKind::kConflict, ""));
}

TEST_F(Folder, ACatalogsTableNeedsDetached) {
  Put("00004-a.metadata.json");
  EXPECT_THAT(Commit(*Open(), 1), FailsWith(ErrorKind::kUsage, "--detached"));
  ASSERT_OK_AND_ASSIGN(const Committed committed, Commit(*Open(true), 1));
  EXPECT_TRUE(committed.detached);
  EXPECT_THAT(committed.metadata_location, testing::StartsWith(Path("00005-")));
}

TEST_F(Folder, DetachedMovesNoHead) {
  Put("v1.metadata.json");
  test::WriteFile(Path("version-hint.text"), "1");
  ASSERT_OK(Commit(*Open(true), 1));
  EXPECT_THAT(MetadataFiles(), ElementsAre(testing::StartsWith("00002-"), "v1.metadata.json"));
  EXPECT_EQ(Open()->Load()->metadata_location, Path("v1.metadata.json"));
}

TEST_F(Folder, OnlyTheHeadFileTakesACommit) {
  Put("v1.metadata.json");
  name_ = Path("v1.metadata.json");
  ASSERT_OK(Commit(*Open(), 1));
  EXPECT_THAT(Commit(*Open(), 2), FailsWith(ErrorKind::kUsage, "not the table's head"));
}

TEST_F(Folder, ACopyIsWrittenOnlyThroughAMapping) {
  Put("v1.metadata.json", FirstMetadata("file:" + root_.path()));
  EXPECT_THAT(Commit(*Open(), 1), FailsWith(ErrorKind::kUsage, "--map-prefix"));
  options_.map_prefix = {{root_.path(), folder_}};
  ASSERT_OK(Commit(*Open(), 1));
  EXPECT_THAT(Open()->Load()->metadata->metadata_log,
              ElementsAre("file:" + root_ / "metadata/v1.metadata.json"));
}

TEST_F(Folder, HonoursGzipAndTheLengthOfTheLog) {
  json first = FirstMetadata(folder_);
  first["properties"] = {{"write.metadata.compression-codec", "GZIP"},
                         {"write.metadata.previous-versions-max", "2"}};
  Put("v1.metadata.json", first);
  for (int id = 1; id <= 3; ++id) ASSERT_OK(Commit(*Open(), id));
  EXPECT_THAT(test::ReadFile(Path("v4.gz.metadata.json")), testing::StartsWith("\x1f\x8b"));
  EXPECT_EQ(test::ReadFile(Path("version-hint.text")), "4");
  EXPECT_THAT(Open()->Load()->metadata->metadata_log,
              ElementsAre(Path("v2.gz.metadata.json"), Path("v3.gz.metadata.json")));
}

TEST_F(Folder, NeverReusesAVersionThatWasPruned) {
  Put("v1.metadata.json");
  const auto table = Open();
  ASSERT_OK_AND_ASSIGN(const LoadedTable base, table->Load());
  std::filesystem::rename(Path("v1.metadata.json"), Path("v5.metadata.json"));
  ASSERT_OK(CommitUpdate(*table, base, 1, Appending(1)));
  EXPECT_THAT(MetadataFiles(), ElementsAre("v5.metadata.json", "v6.metadata.json"));
}

TEST_F(Folder, TimeNeverRunsBackwards) {
  json first = FirstMetadata(folder_);
  first["last-updated-ms"] = NowMs() + 86'400'000;
  Put("v1.metadata.json", first);
  EXPECT_THAT(Commit(*Open(), 1), FailsWith(ErrorKind::kConfig, "clock"));
  first["last-updated-ms"] = NowMs() + 600'000;
  Put("v1.metadata.json", first);
  ASSERT_OK(Commit(*Open(), 1));
  EXPECT_GT(Open()->Load()->metadata->Head("main")->timestamp_ms, first["last-updated-ms"]);
}

TEST_F(Folder, ABranchLeavesMainAloneInMetadataWithoutRefs) {
  json first = FirstMetadata(folder_, 1);
  first.erase("refs");
  Put("v1.metadata.json", first);
  ASSERT_OK(Commit(*Open(), 1, "audit"));
  const json next = json::parse(test::ReadFile(Path("v2.metadata.json")));
  EXPECT_EQ(next["refs"]["audit"]["snapshot-id"], 1);
  EXPECT_EQ(next["refs"]["main"]["snapshot-id"], first["current-snapshot-id"]);
  EXPECT_EQ(next["current-snapshot-id"], first["current-snapshot-id"]);
}

TEST_F(Folder, AWarehouseIsACatalog) {
  Put("v1.metadata.json");
  options_ = {.catalog = "folders", .warehouse = root_.path()};
  name_ = "db.t";
  ASSERT_OK(Commit(*Open(), 1));
  EXPECT_THAT(*ListTables("", options_), ElementsAre("db.t"));
}

TEST_F(Folder, SqliteIsNeverCreatedAndItsValuesStayText) {
  options_ = {.catalog = "c", .uri = "sqlite:///" + root_ / "catalog.db"};
  EXPECT_THAT(OpenTable("db.t", options_), FailsWith(ErrorKind::kConfig, "catalog.db"));
  EXPECT_FALSE(std::filesystem::exists(root_ / "catalog.db"));
  Sql("CREATE TABLE other (x)");
  EXPECT_THAT(OpenTable("db.t", options_), FailsWith(ErrorKind::kConfig, "iceberg_tables"));
  Sql("CREATE TABLE iceberg_tables (catalog_name, table_namespace, table_name, metadata_location,"
      " previous_metadata_location, iceberg_type); INSERT INTO iceberg_tables VALUES"
      " ('c', 'db', 'it''s', '/lost', '/earlier', NULL), ('c', 'db', 'view', '/v', NULL, 'VIEW'),"
      " ('c', 'db.in', 't', '/t', NULL, 'TABLE'), ('c', 'db2', 't', '/t', NULL, 'TABLE')");
  EXPECT_THAT(*ListTables("db", options_), ElementsAre("db.in.t", "db.it's"));
  name_ = "db.it's";
  EXPECT_EQ(Open()->ReadPointer()->previous_location, "/earlier");
  for (const char* name : {"db.view", "db.x' OR ''='"}) {
    name_ = name;
    EXPECT_THAT(Open()->Load(), FailsWith(ErrorKind::kUsage, "no table"));
  }
  options_.catalog = "wrong";
  EXPECT_THAT(Open()->Load(), FailsWith(ErrorKind::kUsage, "the database has: c"));
}

/// A table in a folder, or in SQLite with or without the column iceberg_type.
class Commits : public Folder, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    Folder::SetUp();
    const char* first = GetParam() == "folder" ? "v1.metadata.json" : "00000-a.metadata.json";
    Put(first);
    if (GetParam() == "folder") return;
    Sql("CREATE TABLE iceberg_tables (catalog_name, table_namespace, table_name, metadata_location,"
        " previous_metadata_location); INSERT INTO iceberg_tables VALUES ('c', 'db', 't', '" +
        Path(first) + "', NULL)");
    if (GetParam() == "sqlite_v1") Sql("ALTER TABLE iceberg_tables ADD COLUMN iceberg_type");
    name_ = "db.t";
    options_ = {.catalog = "c", .uri = "sqlite:///" + root_ / "catalog.db"};
  }
};

INSTANTIATE_TEST_SUITE_P(In, Commits, testing::Values("folder", "sqlite_v0", "sqlite_v1"),
                         [](const auto& info) { return info.param; });

TEST_P(Commits, ChangeWhatTheyMustAndNothingElse) {
  const auto table = Open();
  ASSERT_OK_AND_ASSIGN(const LoadedTable base, table->Load());
  ASSERT_OK_AND_ASSIGN(const Committed committed, Commit(*table, INT64_MAX));
  ASSERT_OK_AND_ASSIGN(const LoadedTable head, table->Load());
  EXPECT_EQ(head.metadata_location, committed.metadata_location);
  EXPECT_EQ(table->ReadPointer()->previous_location, base.metadata_location);

  const json& next = *head.metadata->document;
  json expected = *base.metadata->document;
  const int64_t time_ms = head.metadata->Head("main")->timestamp_ms;
  expected["snapshots"].push_back(next["snapshots"][1]);
  expected["current-snapshot-id"] = expected["refs"]["main"]["snapshot-id"] = INT64_MAX;
  expected["last-sequence-number"] = 5;
  expected["next-row-id"] = 17;
  expected["last-updated-ms"] = time_ms;
  expected["snapshot-log"] = {{{"snapshot-id", INT64_MAX}, {"timestamp-ms", time_ms}}};
  expected["metadata-log"] = {
      {{"metadata-file", base.metadata_location}, {"timestamp-ms", 1700000000000}}};
  EXPECT_EQ(next.dump(), expected.dump());
}

TEST_P(Commits, AllLandInARaceAndLeaveNoLitter) {
  ASSERT_OK(ParallelFor(16, 4, [&](size_t i, int) { return Commit(*Open(), i + 1).status(); }));
  const auto metadata = Open()->Load()->metadata;
  ASSERT_THAT(metadata->snapshots, SizeIs(17));
  for (size_t i = 1; i < 17; ++i) {
    EXPECT_EQ(metadata->snapshots[i].parent_id, metadata->snapshots[i - 1].id);
  }
  EXPECT_THAT(MetadataFiles(), SizeIs(17));
}

TEST_P(Commits, AreFoundWhateverTheReplySaid) {
  int id = 0;
  for (const auto kind :
       {ErrorKind::kCommitUnknown, ErrorKind::kConflict, ErrorKind::kCommitFailed}) {
    const auto table = Open();
    Lying lying(*table, /*applies=*/true, kind);
    ASSERT_OK_AND_ASSIGN(const Committed committed, Commit(lying, ++id));
    EXPECT_EQ(lying.attempts, 1);
    EXPECT_EQ(table->Load()->metadata_location, committed.metadata_location);
  }
}

TEST_P(Commits, CleanUpOnlyAfterADefiniteOutcome) {
  const auto table = Open();
  for (const auto kind :
       {ErrorKind::kConflict, ErrorKind::kCommitFailed, ErrorKind::kCommitUnknown}) {
    Lying lying(*table, /*applies=*/false, kind);
    EXPECT_THAT(Commit(lying, 1), FailsWith(kind, "injected"));
    EXPECT_EQ(std::filesystem::exists(Path("staged")), kind == ErrorKind::kCommitUnknown);
    EXPECT_EQ(lying.attempts, kind == ErrorKind::kConflict ? 5 : 1);
  }
}

TEST_P(Commits, AreUnknownIfAConflictCannotBeLookedInto) {
  const auto table = Open();
  Lying lying(*table, /*applies=*/true, ErrorKind::kConflict);
  lying.goes_down = true;
  EXPECT_THAT(Commit(lying, 1), FailsWith(ErrorKind::kCommitUnknown, "could not be reloaded"));
  EXPECT_EQ(table->Load()->metadata->Head("main")->id, 1);
}

TEST_P(Commits, StopAtAnotherTableAnInterruptOrAStaleSnapshot) {
  const auto table = Open();
  ASSERT_OK_AND_ASSIGN(const LoadedTable base, table->Load());
  EXPECT_THAT(CommitUpdate(*table, base, 2, Appending(2), [] { return true; }),
              FailsWith(ErrorKind::kInterrupted, ""));
  ASSERT_OK_AND_ASSIGN(const Committed rival, Commit(*table, 1));
  const Prepare stale = [&](const LoadedTable&, int) { return Appending(2)(base, 0); };
  EXPECT_THAT(CommitUpdate(*table, base, 2, stale), FailsWith(ErrorKind::kCommitFailed, "stale"));
  json other = FirstMetadata(folder_);
  other["table-uuid"] = RandomUuid();
  test::WriteFile(rival.metadata_location, other.dump());
  EXPECT_THAT(CommitUpdate(*table, base, 2, Appending(2)), FailsWith(ErrorKind::kConflict, "anew"));
  EXPECT_THAT(MetadataFiles(), SizeIs(2));
}

}  // namespace
}  // namespace caulk::catalog
