#include "catalog/config.h"

#include <cstdlib>

#include "catalog/backend.h"
#include "support/testing.h"

namespace caulk::catalog {
namespace {

using test::FailsWith;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

class Config : public testing::Test {
 protected:
  void SetUp() override {
    Set("PYICEBERG_HOME", first_.path());
    Set("HOME", home_.path());
  }
  void TearDown() override {
    for (const auto& [name, value] : saved_) {
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
  }

  void Set(const std::string& name, const std::string& value) {
    const char* old = getenv(name.c_str());
    saved_.emplace(name, old == nullptr ? std::nullopt : std::optional<std::string>(old));
    setenv(name.c_str(), value.c_str(), 1);
  }

  Result<CatalogConfig> Read(std::string_view yaml, const TableOptions& options = {}) {
    test::WriteFile(first_ / ".pyiceberg.yaml", yaml);
    return ReadConfig(options);
  }

  test::TempFolder first_;
  test::TempFolder home_;
  std::map<std::string, std::optional<std::string>> saved_;
};

TEST_F(Config, ReadsFilesAsPeopleSaveThem) {
  for (const char* yaml : {
           "catalog:\n  default:\n    uri: http://h\n    ssl:\n      cabundle: 007\n",
           "\xef\xbb\xbf"
           "catalog:\r\n  default:\r\n    uri: http://h\r\n    ssl.cabundle: 007",
           "---\n# ours\nCatalog:\n  DEFAULT:\n    URI: 'http://h' # x\n    SSL: {CaBundle: "
           "\"007\"}",
       }) {
    ASSERT_OK_AND_ASSIGN(const CatalogConfig config, Read(yaml));
    EXPECT_THAT(config.properties,
                ElementsAre(Pair("ssl.cabundle", "007"), Pair("uri", "http://h")));
    EXPECT_THAT(config.warnings, ElementsAre());
  }
}

TEST_F(Config, NamesTheFaultOfABadFileAndNoSecret) {
  for (const auto& [yaml, cause] :
       {std::pair("catalog:\n\tdefault:\n\t\ttoken: hunter2\n", "line 2"),
        {"catalog:\n  default:\n    token: \"\\hunter2\"\n", "line 3"},
        {"catalog:\n  default: hunter2\n", "catalog default must hold"},
        {"catalog:\n  a:\n    token: hunter2\n    TOKEN: b\n", "token is given twice"},
        {"catalog:\n  a: &a\n    b: *a\n", "nested too deeply"},
        {"- hunter2\n", "the file must hold"}}) {
    const Result<CatalogConfig> config = Read(yaml);
    ASSERT_THAT(config, FailsWith(ErrorKind::kConfig, cause)) << yaml;
    EXPECT_THAT(config.error().message, HasSubstr(first_ / ".pyiceberg.yaml"));
    EXPECT_THAT(config.error().message, Not(HasSubstr("hunter2")));
  }
}

TEST_F(Config, FlagsBeatVariablesWhichBeatTheFile) {
  Set("PYICEBERG_CATALOG__MY_LAKE__S3__ACCESS_KEY_ID", "variable");
  Set("pyiceberg_catalog__my_lake__uri", "variable");
  ASSERT_OK_AND_ASSIGN(const CatalogConfig config,
                       Read("default-catalog: My-Lake\ncatalog:\n  my-lake:\n    uri: file\n"
                            "    s3.access-key-id: file\n    token: file\n",
                            {.uri = "flag"}));
  EXPECT_EQ(config.name, "My-Lake");
  EXPECT_THAT(config.properties, ElementsAre(Pair("s3.access-key-id", "variable"),
                                             Pair("token", "file"), Pair("uri", "flag")));
}

TEST_F(Config, UsesTheFirstFileThatSaysAnything) {
  test::WriteFile(home_ / ".pyiceberg.yaml", "catalog:\n  default:\n    token: home\n");
  EXPECT_THAT(Read("# nothing\n")->properties, ElementsAre(Pair("token", "home")));
  EXPECT_THAT(Read("catalog:\n  default:\n    uri: x\n")->properties,
              ElementsAre(Pair("uri", "x")));
}

TEST_F(Config, WarnsOfWhatItIgnores) {
  EXPECT_THAT(Read("catalogs: 1\ncatalog:\n  default:\n    s3.access_key_id: x\n    header.a: b\n")
                  ->warnings,
              ElementsAre(HasSubstr("catalogs is ignored"), HasSubstr("mean s3.access-key-id?")));
}

TEST_F(Config, ADescriptionHoldsNoSecretAndOpensTheSameCatalog) {
  const char* yaml =
      "catalog:\n  default:\n    uri: postgresql://me:pw@db/x\n    s3.region: r\n    token: t\n"
      "    s3.secret-access-key: s\n    header.x-key: k\n    unknown: u\n    jdbc.password: p\n"
      "    s3.proxy-uri: http://me:pw@proxy\n    auth: {basic: {password: p}}\n";
  const TableDescription description = Describe("a.b", *Read(yaml));
  EXPECT_EQ(description.uri, "postgresql://me@db/x");
  EXPECT_THAT(description.properties, ElementsAre(Pair("s3.region", "r")));
  EXPECT_EQ(Read(yaml, {.uri = description.uri})->properties["uri"], "postgresql://me:pw@db/x");
}

TEST_F(Config, RefusesByNameWithTheWayRound) {
  ASSERT_OK(Read("catalog:\n  prod:\n    type: dynamodb\n"));
  EXPECT_THAT(OpenTable("a.b", {}), FailsWith(ErrorKind::kConfig, "--catalog with one of: prod"));
  EXPECT_THAT(OpenTable("a.b", {.catalog = "prod"}),
              FailsWith(ErrorKind::kUnsupported, "dynamodb"));
  EXPECT_THAT(OpenTable("a.b", {.uri = "jdbc:oracle://127.0.0.1:1/x"}),
              FailsWith(ErrorKind::kUnsupported, "--detached"));
  EXPECT_THAT(OpenTable("a.b", {.catalog = "prod", .map_prefix = {{"/a", "/b"}}}),
              FailsWith(ErrorKind::kUsage, "--map-prefix"));
  EXPECT_THAT(OpenTable("orders", {}), FailsWith(ErrorKind::kUsage, "namespace.table"));
}

}  // namespace
}  // namespace caulk::catalog
