#include "options/parse.h"

#include <set>

#include "support/testing.h"

namespace caulk::options {
namespace {

using enum Command;
using test::FailsWith;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

constexpr FindingInfo kKinds[] = {{FindingKind::kFileMissing, "DAT001", "file-missing"},
                                  {FindingKind::kManifestMissing, "MAN001", "manifest-missing"}};

constexpr Vocabulary kVocabulary = {[](std::string_view name) {
                                      return name == "data" ? std::optional(Depth::kData)
                                                            : std::nullopt;
                                    },
                                    [](std::string_view name) -> const FindingInfo* {
                                      for (const FindingInfo& kind : kKinds) {
                                        if (kind.name == name) return &kind;
                                      }
                                      return nullptr;
                                    },
                                    [] { return std::span<const FindingInfo>(kKinds); }};

using Words = std::vector<std::pair<std::string_view, std::vector<std::string>>>;

Result<Request> Parse(Command command, const Words& words,
                      FrontEnd front_end = FrontEnd::kCommandLine) {
  std::vector<GivenOption> given;
  for (const auto& [name, texts] : words) {
    for (const Option* option : OptionsOf(command, front_end)) {
      if (option->name != name) continue;
      given.push_back({option});
      for (const std::string& text : texts) given.back().values.push_back({text});
    }
  }
  EXPECT_EQ(given.size(), words.size()) << "the command lacks an option";
  return ParseRequest(command, "db.t", given, front_end, kVocabulary);
}

FrontEnd FrontEndOf(const Option& option) {
  return option.only_in.value_or(FrontEnd::kCommandLine);
}

TEST(Table, HasDistinctNamesAndAFormForEachValue) {
  std::set<std::string> keywords;
  for (const Option& option : AllOptions()) {
    SCOPED_TRACE(option.name);
    EXPECT_TRUE(keywords.insert(option.Keyword()).second);
    EXPECT_FALSE(option.help.empty() || option.commands.empty());
    const bool is_flag = !option.positional() && option.only_in != FrontEnd::kPython;
    EXPECT_EQ(option.heading != nullptr, is_flag);
    EXPECT_EQ(!option.form.empty(), is_flag && option.type.shape != Shape::kSwitch);
  }
}

// A row whose command lacks its member trips an assertion.
TEST(Table, GivesEachOptionAMemberInEachOfItsCommands) {
  for (const Option& option : AllOptions()) {
    for (const Command command : option.commands) {
      bool accepted = false;
      for (const char* text : {"1", "a=b", "data", "file-missing", "text", "auto", "error", "1h"}) {
        accepted |= Parse(command, {{option.name, {text}}}, FrontEndOf(option)).ok();
      }
      EXPECT_TRUE(accepted) << option.name << " accepts none of this test's values";
    }
  }
}

TEST(Parse, RefusesEveryEmptyValue) {
  for (const Option& option : AllOptions()) {
    if (option.type.shape == Shape::kSwitch) continue;
    EXPECT_THAT(Parse(option.commands[0], {{option.name, {""}}}, FrontEndOf(option)),
                FailsWith(ErrorKind::kUsage, "the value is empty"))
        << option.name;
  }
}

TEST(Parse, RefusesAnEmptySelectionButNotEmptySettings) {
  for (const char* name : {"--file", "--partition", "--only"}) {
    EXPECT_THAT(Parse(kRepair, {{name, {}}}), FailsWith(ErrorKind::kUsage, name));
  }
  ASSERT_OK(Parse(kRepair, {{"--property", {}}, {"--map-prefix", {}}}));
}

TEST(Parse, SetsTheMembers) {
  ASSERT_OK_AND_ASSIGN(const Request request,
                       Parse(kRepair, {{"--credential", {"me:key"}},
                                       {"--property", {"credential=other", "a=b=c"}},
                                       {"--depth", {"data"}},
                                       {"--partition", {"day=", "region=eu"}},
                                       {"--sample", {"2.5%"}},
                                       {"--since", {"-7"}},
                                       {"--threads", {"1024"}},
                                       {"--only", {"file-missing, manifest-missing"}},
                                       {"--no-rebase", {}},
                                       {"--yes", {}}}));
  const auto& repair = std::get<RepairOptions>(request.library);
  EXPECT_THAT(repair.properties, ElementsAre(Pair("a", "b=c"), Pair("credential", "me:key")));
  EXPECT_EQ(repair.depth, Depth::kData);
  EXPECT_THAT(repair.partition, ElementsAre(Pair("day", ""), Pair("region", "eu")));
  EXPECT_EQ(repair.sample_percent, 2.5);
  EXPECT_EQ(repair.since, -7);
  EXPECT_EQ(repair.threads, 1024);
  EXPECT_THAT(repair.only, ElementsAre(FindingKind::kFileMissing, FindingKind::kManifestMissing));
  EXPECT_TRUE(request.yes && !repair.rebase && !repair.unsafe_fixes && repair.column_metrics);
  EXPECT_EQ(repair.branch, "main");
}

TEST(Parse, SetsTheMembersOfUndo) {
  ASSERT_OK_AND_ASSIGN(
      const Request request,
      Parse(kUndo, {{"SNAPSHOT", {"42"}}, {"--unsafe-fixes", {}}, {"--message", {"why"}}}));
  const auto& undo = std::get<UndoOptions>(request.library);
  EXPECT_EQ(undo.snapshot_id, 42);
  EXPECT_EQ(undo.message, "why");
  EXPECT_TRUE(undo.unsafe_fixes && !undo.dry_run && !undo.detached);
}

TEST(Parse, NamesWhatIsWanted) {
  const struct {
    const char* name;
    const char* text;
    const char* message;
  } kCases[] = {
      {"--threads", "1025", "--threads takes 1 to 1024, not '1025'"},
      {"--max-rate", "inf", "--max-rate takes a number above 0, not 'inf'"},
      {"--sample", "0%", "--sample takes a percentage above 0, up to 100, not '0%'"},
      {"--color", "red", "--color takes auto, always or never, not 'red'"},
      {"--partition", "=1", "--partition takes FIELD=VALUE"},
      {"--only", "missing", "similar names: file-missing, manifest-missing"},
      {"--only", "file-missing,", "no finding is called ''"},
  };
  for (const auto& [name, text, message] : kCases) {
    EXPECT_THAT(Parse(kRepair, {{name, {text}}}), FailsWith(ErrorKind::kUsage, message));
  }
}

TEST(Parse, RepeatsNoValueInPythonAndNoPairAnywhere) {
  EXPECT_EQ(Parse(kCheck, {{"--max-rate", {"hunter2"}}}, FrontEnd::kPython).error().message,
            "max_rate takes a number above 0");
  EXPECT_EQ(Parse(kCheck, {{"--property", {"hunter2"}}}).error().message,
            "--property takes KEY=VALUE");
}

TEST(Echo, RepeatsEachOptionInItsPartQuotedForAShell) {
  ASSERT_OK_AND_ASSIGN(const Request request, Parse(kRepair, {{"--catalog", {"prod"}},
                                                              {"--threads", {"2"}},
                                                              {"--file", {"a b", "c"}},
                                                              {"--sample", {"5"}},
                                                              {"--dry-run", {}},
                                                              {"--unsafe-fixes", {}}}));
  EXPECT_EQ(request.echo.connection, " --catalog prod");
  EXPECT_EQ(request.echo.selection, " --file 'a b' --file c");
  EXPECT_EQ(request.echo.fixes, " --unsafe-fixes");
}

TEST(Echo, HidesSecrets) {
  ASSERT_OK_AND_ASSIGN(
      const Request request,
      Parse(kCheck,
            {{"--uri", {"postgresql://me:hunter2@db/lake"}},
             {"--warehouse", {"abfs://lake/w?sig=hunter2"}},
             {"--credential", {"me:hunter2"}},
             {"--property",
              {"token=hunter2", "Header.X-Region-name=hunter2", "s3.region=eu-west-1",
               "s3.endpoint=https://me:hunter2@store"}},
             {"--map-prefix", {"/old=abfs://new?sig=hunter2", "abfs://old?sig=hunter2=/new"}}}));
  EXPECT_THAT(request.echo.connection, Not(HasSubstr("hunter2")));
  EXPECT_THAT(request.echo.connection, HasSubstr(" --property s3.region=eu-west-1 "));
  EXPECT_THAT(request.echo.connection, HasSubstr(" --credential ... "));
}

}  // namespace
}  // namespace caulk::options
