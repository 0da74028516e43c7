// What every Storage promises. It runs on a local folder, or on the store that CAULK_TEST_STORE
// names, with the `key=value` lines of CAULK_TEST_PROPERTIES: see tests/integration/test_stores.py.

#include <sys/stat.h>

#include <atomic>
#include <sstream>

#include "base/parallel.h"
#include "base/system.h"
#include "caulk/storage.h"
#include "storage/blob_api.h"
#include "storage/path.h"
#include "storage/router.h"
#include "storage/s3_client.h"
#include "storage/settings.h"
#include "support/testing.h"

namespace caulk::storage {
namespace {

using test::FailsWith;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

/// Whether CAULK_TEST_TRAITS, which describes the store, has this word.
bool Has(std::string_view trait) {
  return Variable({"CAULK_TEST_TRAITS"}).find(trait) != std::string::npos;
}

class Store : public testing::Test {
 protected:
  void SetUp() override {
    const std::string store = Variable({"CAULK_TEST_STORE"});
    root_ = store.empty() ? local_.path() : JoinPath(store, RandomUuid());
    StorageOptions options;
    std::istringstream lines(Variable({"CAULK_TEST_PROPERTIES"}));
    for (std::string key, value; getline(lines, key, '=') && getline(lines, value);) {
      options.properties[key] = value;
    }
    options.map_prefix = {{"/recorded", root_}, {"/recorded/t/moved", root_ + "/elsewhere"}};
    if (Has("vended")) {
      Grant keys{store};
      for (const char* key : {"s3.access-key-id", "s3.secret-access-key"}) {
        keys.properties[key] = std::exchange(options.properties[key], "wrong");
      }
      auto grants = std::make_shared<const std::vector<Grant>>(1, keys);
      storage_ = OpenVendedStorage(options, [=](bool) { return grants; });
      return;
    }
    ASSERT_OK_AND_ASSIGN(storage_, OpenStorage(options));
  }

  std::string Put(std::string_view name, std::string_view bytes) {
    const std::string path = JoinPath(root_, name);
    const Status written = storage_->Write(path, bytes, WriteMode::kCreate);
    EXPECT_TRUE(written.ok()) << written.error().message;
    return path;
  }

  /// "<size>:<bytes>" for each file, or the kind of its error.
  std::vector<std::string> Tails(const std::vector<std::string>& paths, int64_t tail_bytes,
                                 int64_t expected_size_bytes = 0) {
    std::vector<FileRequest> requests;
    requests.reserve(paths.size());
    for (const std::string& path : paths)
      requests.push_back({path, tail_bytes, expected_size_bytes});
    std::vector<std::string> tails(paths.size());
    storage_->ReadTails(requests, [&](size_t i, const Result<FileTail>& tail) {
      // The bytes stay valid while the callback uses the Storage.
      if (i == 0) std::ignore = storage_->ReadAll(paths.back(), 1000);
      tails[i] += tail.ok() ? fmt::format("{}:{}", tail->info.size_bytes, tail->bytes)
                            : std::string(ToString(tail.error().kind));
    });
    return tails;
  }

  std::vector<std::string> Names(std::string_view folder) {
    const auto listing = storage_->List(folder);
    if (!listing.ok()) return {listing.error().message};
    std::vector<std::string> names;
    for (const ListedFile& file : *listing)
      names.push_back(file.name + (file.is_folder ? "/" : ""));
    return names;
  }

  std::string Text(std::string_view path) {
    const Result<std::string> bytes = storage_->ReadAll(path, 1 << 30);
    return bytes.ok() ? *bytes : bytes.error().message;
  }

  /// "<path>:<size>" for each file.
  std::vector<std::string> Walked(std::string_view folder, const Storage::WalkFilter& wanted = {}) {
    std::vector<std::string> files;
    const auto visit = [&](const WalkedFile& file) {
      EXPECT_LT(std::abs(file.modified_ms - NowMs()), 3'600'000) << file.path;
      files.push_back(fmt::format("{}:{}", file.path, file.size_bytes));
      return Status();
    };
    const Status walked = storage_->Walk(folder, visit, wanted);
    return walked.ok() ? files : std::vector{walked.error().message};
  }

  static WriteMode Safest() {
    return Has("ignores-conditions") ? WriteMode::kCreate : WriteMode::kExclusive;
  }

  test::TempFolder local_;
  std::string root_;
  std::shared_ptr<Storage> storage_;
};

TEST_F(Store, ReadsTailsAndSizes) {
  const std::vector<std::string> paths = {Put("long", "0123456789"), Put("short", "ab"),
                                          root_ + "/absent", root_ + "/no/folder",
                                          Put("empty", "")};
  EXPECT_THAT(Tails(paths, 4), ElementsAre("10:6789", "2:ab", "not-found", "not-found", "0:"));
  EXPECT_THAT(Tails(paths, 0), ElementsAre("10:", "2:", "not-found", "not-found", "0:"));
}

TEST_F(Store, GivesTheTrueSizeWhateverWasExpected) {
  const std::string path = Put("a", "0123456789");
  for (const int64_t expected :
       {int64_t{-1}, int64_t{3}, int64_t{9}, int64_t{10}, int64_t{11}, INT64_MAX}) {
    EXPECT_THAT(Tails({path}, 4, expected), ElementsAre("10:6789")) << expected;
    EXPECT_THAT(Tails({path}, 99, expected), ElementsAre("10:0123456789")) << expected;
  }
}

TEST_F(Store, ReadsRanges) {
  const std::string path = Put("file", "0123456789");
  for (const auto& [offset, length, expected] :
       {std::tuple(2, 3, "234"), {8, 100, "89"}, {10, 5, ""}, {50, 5, ""}, {3, 0, ""}}) {
    std::string bytes = "old";
    ASSERT_OK_AND_ASSIGN(const FileInfo info, storage_->ReadRange(path, offset, length, bytes));
    EXPECT_EQ(info.size_bytes, 10);
    EXPECT_EQ(bytes, expected);
  }
  EXPECT_THAT(storage_->ReadAll(path, 9), FailsWith(ErrorKind::kLimit, path));
  EXPECT_THAT(storage_->ReadAll(path + "x", 9), FailsWith(ErrorKind::kNotFound, path));
}

TEST_F(Store, TakesNamesLiterally) {
  const std::vector<std::string> names = {"a b",   "a+b",     "a%20b", "100%",
                                          "día=ñ", "x&y=<z>", "q?#'"};
  for (const std::string& name : names) Put("odd/" + name, name);
  for (const std::string& name : names) {
    ASSERT_OK_AND_ASSIGN(const std::string bytes, storage_->ReadAll(root_ + "/odd/" + name, 99));
    EXPECT_EQ(bytes, name);
  }
  EXPECT_THAT(Names(root_ + "/odd"), testing::UnorderedElementsAreArray(names));
}

TEST_F(Store, ListsAndDeletes) {
  const std::string path = Put("t/file", "x");
  Put("t/below/other", "y");
  EXPECT_THAT(Names(root_ + "/t/"), UnorderedElementsAre("file", "below/"));
  EXPECT_THAT(Names(root_ + "/absent"), IsEmpty());
  ASSERT_OK(storage_->Delete(path));
  ASSERT_OK(storage_->Delete(path));
  EXPECT_THAT(Names(root_ + "/t"), ElementsAre("below/"));
}

TEST_F(Store, GivesManySizesRightly) {
  std::vector<std::string> paths;
  std::vector<std::string> expected;
  for (int i = 0; i < 40; ++i) {
    const std::string name = fmt::format("p=é {}/f+{}", i % 3, i);
    paths.push_back(i % 13 == 5 ? JoinPath(root_, name) : Put(name, std::string(i, 'x')));
    expected.push_back(i % 13 == 5 ? "not-found" : fmt::format("{}:", i));
  }
  EXPECT_EQ(Tails(paths, 0), expected);
}

TEST_F(Store, ShowsNothingOfAnUnfinishedFile) {
  const std::string path = Put("file", "old");
  {
    ASSERT_OK_AND_ASSIGN(const auto writer, storage_->Create(path, WriteMode::kReplace));
    ASSERT_OK(writer->Append("unfinished"));
  }
  EXPECT_THAT(Names(root_), ElementsAre("file"));
  EXPECT_THAT(Tails({path}, 9), ElementsAre("3:old"));
  ASSERT_OK(storage_->Write(path, "newer", WriteMode::kReplace));
  EXPECT_THAT(Tails({path}, 9), ElementsAre("5:newer"));
}

TEST_F(Store, LetsOneExclusiveWriterWinOrRefuses) {
  const std::string path = root_ + "/v2";
  ASSERT_TRUE(MayWriteExclusively(path));
  if (Has("ignores-conditions")) {
    EXPECT_THAT(storage_->Write(path, "x", WriteMode::kExclusive),
                FailsWith(ErrorKind::kUnsupported, path));
    return;
  }
  std::atomic<int> wins = 0;
  std::atomic<size_t> winner = 0;
  ASSERT_OK(ParallelFor(8, 8, [&](size_t i, int) {
    const Status status = storage_->Write(path, std::to_string(i), WriteMode::kExclusive);
    if (status.ok()) ++wins, winner = i;
    return status.Is(ErrorKind::kAlreadyExists) ? Status() : status;
  }));
  EXPECT_EQ(wins, 1);
  EXPECT_THAT(Tails({path}, 9), ElementsAre(fmt::format("1:{}", winner.load())));
  EXPECT_THAT(Names(root_), ElementsAre("v2"));
}

TEST_F(Store, WritesALargeFileInPieces) {
  const std::string piece = RandomBytes(1'000'003);
  ASSERT_OK_AND_ASSIGN(const auto writer, storage_->Create(root_ + "/large", WriteMode::kCreate));
  std::string whole;
  for (int i = 0; i < 18; ++i) {
    whole += piece;
    ASSERT_OK(writer->Append(piece));
  }
  ASSERT_OK(writer->Finish());
  ASSERT_OK_AND_ASSIGN(const std::string bytes, storage_->ReadAll(root_ + "/large", 1 << 30));
  EXPECT_TRUE(bytes == whole);
}

TEST_F(Store, CopiesWithinAndAcrossStores) {
  for (const size_t size : {0, 10, 18'000'001}) {
    const std::string bytes = RandomBytes(size);
    const std::string from = Put(fmt::format("é +%20?{}", size), bytes);
    const std::string outside = local_ / fmt::format("out/{}", size);
    ASSERT_OK(storage_->Copy(from, from + " copy", Safest()));
    ASSERT_OK(storage_->Copy(from + " copy", outside, WriteMode::kExclusive));
    ASSERT_OK(storage_->Copy(outside, from + " back", Safest()));
    ASSERT_OK(storage_->Copy(from + " back", Put(fmt::format("old{}", size), "old"),
                             WriteMode::kReplace));
    EXPECT_TRUE(Text(fmt::format("/recorded/old{}", size)) == bytes) << size;
  }
  EXPECT_THAT(storage_->Copy(root_ + "/absent", root_ + "/t/to", Safest()),
              FailsWith(ErrorKind::kNotFound, "absent"));
  EXPECT_THAT(Walked(root_ + "/t"), IsEmpty());
}

TEST_F(Store, LetsOneExclusiveCopyWinOrRefuses) {
  const std::string to = root_ + "/t/to";
  std::vector<std::string> sources = {local_ / "outside"};
  test::WriteFile(sources[0], "0");
  for (int i = 1; i < 6; ++i) sources.push_back(Put(std::to_string(i), std::to_string(i)));
  if (Has("ignores-conditions")) {
    EXPECT_THAT(storage_->Copy(sources[1], to, WriteMode::kExclusive),
                FailsWith(ErrorKind::kUnsupported, to));
    return;
  }
  std::atomic<int> wins = 0;
  std::atomic<size_t> winner = 0;
  ASSERT_OK(ParallelFor(sources.size(), 6, [&](size_t i, int) {
    const Status status = storage_->Copy(sources[i], to, WriteMode::kExclusive);
    if (status.ok()) ++wins, winner = i;
    return status.Is(ErrorKind::kAlreadyExists) ? Status() : status;
  }));
  EXPECT_EQ(wins, 1);
  sources.push_back(Put("empty", ""));
  sources.push_back(Put("large", std::string(6 << 20, 'x')));
  for (const std::string& from : sources) {
    EXPECT_THAT(storage_->Copy(from, to, WriteMode::kExclusive),
                FailsWith(ErrorKind::kAlreadyExists, to));
  }
  EXPECT_THAT(
      storage_->Write(to, std::string(17 << 20, 'x'), WriteMode::kExclusive),
      FailsWith(Has("small-conditions") ? ErrorKind::kUnsupported : ErrorKind::kAlreadyExists, to));
  EXPECT_EQ(Text(to), std::to_string(winner));
  EXPECT_THAT(Names(root_ + "/t"), ElementsAre("to"));
}

TEST_F(Store, WalksAllThatIsNotHidden) {
  for (const char* name : {"t/a", "t/p=é 1/b+&", "t/p/q/r/c", "t/.d", "t/.e/f", "t/p/.g", "t2/h",
                           "t/moved/stale", "elsewhere/i"}) {
    Put(name, "xy");
  }
  EXPECT_THAT(Walked(root_ + "/t/p/"), ElementsAre(root_ + "/t/p/q/r/c:2"));
  EXPECT_THAT(Walked("file:/recorded/t"),
              UnorderedElementsAre("file:/recorded/t/a:2", "file:/recorded/t/p=é 1/b+&:2",
                                   "file:/recorded/t/p/q/r/c:2", "file:/recorded/t/moved/i:2"));
  EXPECT_THAT(Walked("/recorded/t", [](std::string_view path) { return path == "/recorded/t/a"; }),
              ElementsAre("/recorded/t/a:2"));
  EXPECT_THAT(Walked(root_ + "/absent"), IsEmpty());
  int visits = 0;
  const auto stop = [&](const WalkedFile&) {
    ++visits;
    return Error{ErrorKind::kUnavailable, "enough"};
  };
  EXPECT_THAT(storage_->Walk(root_, stop), FailsWith(ErrorKind::kUnavailable, "enough"));
  EXPECT_EQ(visits, 1);
}

TEST_F(Store, BringsBackOldVersions) {
  const std::string path = "/recorded/é +%20?";
  for (const char* bytes : {"1", "22", "333"}) {
    ASSERT_OK(storage_->Write(path, bytes, WriteMode::kReplace));
    ASSERT_OK(storage_->Write(path + " neighbour", "other", WriteMode::kReplace));
  }
  ASSERT_OK_AND_ASSIGN(std::vector<OldVersion> versions, storage_->OldVersions(path));
  if (!Has("versions") && !Has("soft-delete")) {
    EXPECT_THAT(versions, IsEmpty());
    return;
  }
  ASSERT_EQ(versions.size(), 2);
  EXPECT_THAT(storage_->Copy(versions[0].path, path, WriteMode::kExclusive),
              FailsWith(ErrorKind::kAlreadyExists, root_));
  ASSERT_OK(storage_->Delete(path));
  ASSERT_OK_AND_ASSIGN(versions, storage_->OldVersions(path));
  ASSERT_EQ(versions.size(), 3);
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(versions[i].info.size_bytes, 3 - i);
    EXPECT_EQ(versions[i].is_readable, Has("versions"));
    EXPECT_THAT(versions[i].path, testing::StartsWith(path));
  }
  const std::string old = versions[1].path;
  if (Has("versions")) {
    EXPECT_THAT(Tails({versions[0].path, path, old}, 2), ElementsAre("3:33", "not-found", "2:22"));
    ASSERT_OK(storage_->Copy(versions[2].path, local_ / "out", WriteMode::kExclusive));
    EXPECT_EQ(Text(local_ / "out"), "1");
  } else {
    EXPECT_THAT(storage_->Stat(old), FailsWith(ErrorKind::kUnavailable, "soft-deleted"));
    EXPECT_THAT(storage_->Copy(old, path + "2", WriteMode::kCreate),
                FailsWith(ErrorKind::kUnavailable, "soft-deleted"));
    ASSERT_OK(storage_->Copy(versions[0].path, path, WriteMode::kExclusive));
    EXPECT_EQ(Text(path), "333");
    ASSERT_OK(storage_->Delete(path));
  }
  if (Has("snapshots")) {  // Azure undeletes a blob with its snapshots.
    EXPECT_THAT(storage_->Copy(old, path, WriteMode::kExclusive),
                FailsWith(ErrorKind::kAlreadyExists, "last state"));
    ASSERT_OK(storage_->Delete(path));
  }
  EXPECT_THAT(storage_->Delete(old), FailsWith(ErrorKind::kUsage, "old version"));
  ASSERT_OK(storage_->Copy(old, path, Has("snapshots") ? WriteMode::kReplace : Safest()));
  EXPECT_EQ(Text(path), "22");
  if (Has("versions")) {  // Enough that sizes would come from a listing of current objects.
    EXPECT_THAT(Tails(std::vector(20, versions[0].path), 0), testing::Each("3:"));
  }
}

TEST_F(Store, SaysWhenASearchForVersionsFails) {
  const std::string cause = Variable({"CAULK_TEST_REFUSAL"});
  const auto versions = storage_->OldVersions(root_ + "/a");
  ASSERT_EQ(versions.ok(), cause.empty());
  if (!versions.ok()) {
    EXPECT_THAT(versions.error().message, testing::HasSubstr(cause));
  }
}

TEST(LocalStorage, WalksThroughLinksButNotInCircles) {
  const test::TempFolder folder;
  const auto storage = MakeLocalStorage();
  ASSERT_OK(storage->Write(folder / "disk/file", "x", WriteMode::kCreate));
  std::filesystem::create_directory(folder / "t");
  for (const auto& [name, target] : {std::pair("data", "../disk"), {"up", "."}, {"loop", "loop"}}) {
    std::filesystem::create_symlink(target, folder / "t/" + name);
  }
  std::vector<std::string> paths;
  ASSERT_OK(storage->Walk(folder / "t", [&](const WalkedFile& file) {
    paths.emplace_back(file.path);
    return Status();
  }));
  EXPECT_THAT(paths, ElementsAre(folder / "t/data/file"));
}

TEST(LocalStorage, CallsOnlyAnAbsentFileMissing) {
  const test::TempFolder folder;
  const auto storage = MakeLocalStorage();
  ASSERT_EQ(mkfifo((folder / "fifo").c_str(), 0600), 0);
  std::filesystem::create_symlink("loop", folder / "loop");
  test::WriteFile(folder / "file", "x");
  for (const std::string& path : {folder / "fifo", folder / "loop", folder.path(),
                                  folder / std::string_view("file\0more", 9)}) {
    EXPECT_THAT(storage->ReadAll(path, 9), FailsWith(ErrorKind::kUnavailable, folder.path()));
    const FileRequest request{path, 8};
    storage->ReadTails({&request, 1}, [&](size_t, const Result<FileTail>& tail) {
      EXPECT_THAT(tail, FailsWith(ErrorKind::kUnavailable, folder.path()));
    });
  }
  EXPECT_THAT(storage->Stat(folder / "file/below"), FailsWith(ErrorKind::kNotFound, "below"));
}

TEST(LocalStorage, FindsFilesInAFolderThatWasReplacedMidway) {
  const test::TempFolder folder;
  const auto storage = MakeLocalStorage();
  const std::string path = folder / "data/file";
  ASSERT_OK(storage->Write(path, "x", WriteMode::kCreate));
  storage->ReadTails(std::vector<FileRequest>(8, {path, 1}), [&](size_t i, const auto& tail) {
    ASSERT_OK(tail);
    if (i != 4) return;
    std::filesystem::remove_all(folder / "data");
    ASSERT_OK(storage->Write(path, "x", WriteMode::kCreate));
  });
}

TEST(Paths, AreMappedByTheLongestPrefixOfWholeSegments) {
  const std::vector<PrefixMapping> mappings = {{"file:/old", "/new"},
                                               {"/old/deep/", "/other"},
                                               {"s3a://bucket/t", "/copy"},
                                               {"./data/t", "s3://b/t"}};
  for (const auto& [recorded, actual] : {std::pair("/old/x", "/new/x"),
                                         {"file:///old/a%20b", "/new/a%20b"},
                                         {"/old", "/new"},
                                         {"/older/x", "/older/x"},
                                         {"file:/old//deep/x", "/other/x"},
                                         {"s3n://bucket/t/x", "/copy/x"},
                                         {"s3://bucket/t2/x", "s3://bucket/t2/x"},
                                         {"file://data/t/x", "s3://b/t/x"},
                                         {"/data/t/x", "/data/t/x"}}) {
    EXPECT_EQ(ActualPath(recorded, mappings), actual);
  }
  EXPECT_EQ(RecordedPath("/copy/metadata", mappings), "s3a://bucket/t/metadata");
}

TEST(Paths, OfOtherStoresAreRefusedByName) {
  ASSERT_OK_AND_ASSIGN(const auto storage, OpenStorage({}));
  EXPECT_THAT(storage->Stat("viewfs://mounts/x"), FailsWith(ErrorKind::kUnsupported, "viewfs"));
  EXPECT_THAT(storage->List("oss://b/x"), FailsWith(ErrorKind::kUnsupported, "--map-prefix"));
}

TEST(Paths, OfOneLakeAndS3ExpressAreKnown) {
  ASSERT_OK_AND_ASSIGN(const AzureAccount account,
                       ReadAzureAccount("work@onelake.dfs.fabric.microsoft.com", {}));
  EXPECT_EQ(account.name + account.blob_authority, "onelake.blob.fabric.microsoft.com");

  for (const char* name : {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"}) unsetenv(name);
  ASSERT_OK_AND_ASSIGN(const auto client, S3Client::Open({{"s3.anonymous", "true"}}, nullptr));
  EXPECT_THAT(client->MakeRequest(S3Path::Parse("s3://b--usw2-az1--x-s3/a"), {}),
              FailsWith(ErrorKind::kUnsupported, "S3 Express"));
}

TEST(Settings, CredentialsThatOnlyArrowCanUseAreNamed) {
  const test::TempFolder folder;
  test::WriteFile(folder / "adc.json", R"({"type": "external_account"})");
  setenv("GOOGLE_APPLICATION_CREDENTIALS", (folder / "adc.json").c_str(), 1);
  for (const char* name : {"AZURE_CLIENT_SECRET", "AZURE_FEDERATED_TOKEN_FILE"}) unsetenv(name);
  for (const auto& [api, kind] : {std::pair(OpenGcsApi({}, nullptr), "external_account"),
                                  {OpenAzureApi({}, nullptr), "managed identity"}}) {
    const auto storage = MakeBlobStorage(MakeLocalStorage(), api);
    EXPECT_THAT(storage->OldVersions("gs://b/a"), FailsWith(ErrorKind::kUnsupported, kind));
    EXPECT_THAT(storage->Write("gs://b/a", "", WriteMode::kExclusive),
                FailsWith(ErrorKind::kUnsupported, kind));
  }
  unsetenv("GOOGLE_APPLICATION_CREDENTIALS");
}

TEST(Settings, UrlsLoseTheirSecrets) {
  EXPECT_EQ(StorableUrl("postgresql://me:p@s/s?@db:5432/x?password=1&sslmode=require"),
            "postgresql://me@db:5432/x?sslmode=require");
  EXPECT_EQ(StorableUrl("http://host:8181/api"), "http://host:8181/api");
  EXPECT_EQ(StorableUrl("sqlite:////a:b/c@d.db"), "sqlite:////a:b/c@d.db");
}

}  // namespace
}  // namespace caulk::storage
