#include <nlohmann/json.hpp>

#include "base/escape.h"
#include "base/text.h"
#include "report/phrases.h"
#include "report/render.h"
#include "support/testing.h"

namespace caulk::report {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kHostile =
    "a\x1b[2J\n\"\\</script><img src=x>\xff\xc2\x9b\xe2\x80\xa8 é";

Finding WrongCount(int64_t i) {
  return {.kind = FindingKind::kRecordCountWrong,
          .severity = Severity::kError,
          .fix = FixSafety::kSafe,
          .file = fmt::format("s3://b/t/data/{}.parquet", i),
          .recorded = "1100",
          .actual = "1000",
          .message = "recorded as 1,100 rows, holds 1,000",
          .partition = fmt::format("day={}", i % 100),
          .snapshot_id = 7731940268114502871};
}

struct MadeFindings : FindingList {
  Status ForEach(const std::function<void(const Finding&)>& visit) const override {
    for (int64_t i = 0; i < count; ++i) visit(make(i));
    return ending;
  }

  int64_t count = 0;
  std::function<Finding(int64_t)> make;
  Status ending;
};

Report Damaged(int64_t count, const std::function<Finding(int64_t)>& make = WrongCount,
               const Status& ending = {}) {
  auto findings = std::make_shared<MadeFindings>();
  findings->count = count;
  findings->make = make;
  findings->ending = ending;
  const Finding first = make(0);
  FindingGroup group{first.kind, first.severity, first.fix, count};
  for (int64_t i = 0; i < std::min<int64_t>(count, 10); ++i) group.examples.push_back(make(i));
  return {.table = "sales.orders",
          .catalog = "prod",
          .branch = "main",
          .format_version = 2,
          .snapshot_id = 7731940268114502871,
          .verdict = Verdict::kDamaged,
          .counts = {.entries_checked = 9480, .manifests_checked = 2, .total_rows = 7204113},
          .groups = {group},
          .findings = findings,
          .metadata_location = "s3://b/t/metadata/v3.metadata.json",
          .errors_remaining = count};
}

Report Hostile() {
  Report report = Damaged(1, [](int64_t i) {
    Finding finding = WrongCount(i);
    finding.file = finding.column = finding.message = finding.advice = finding.partition = kHostile;
    return finding;
  });
  const std::string text(kHostile);
  report.table = report.branch = report.catalog = report.plan.tag = text;
  report.plan.fixes = 1;
  report.warnings = report.not_checked = {text};
  report.snapshots = {{.operation = text, .refs = {text}}};
  return report;
}

std::string Text(const Report& report, const TextOptions& options = {}) {
  std::string out;
  WriteText(report, options, [&](std::string_view piece) { out += piece; });
  return out;
}

/// The text with its line breaks and indents taken out.
std::string Prose(const Report& report) {
  std::string out;
  for (const char c : Text(report)) {
    if ((c != ' ' && c != '\n') || !out.ends_with(' ')) out += c == '\n' ? ' ' : c;
  }
  return out;
}

nlohmann::json Json(const Report& report, bool findings_readable = true) {
  std::string out;
  const Status status = WriteJson(report, [&](std::string_view piece) { out += piece; });
  EXPECT_EQ(status.ok(), findings_readable);
  EXPECT_EQ(out.find('\n'), out.size() - 1);
  return nlohmann::json::parse(out);
}

std::string Html(const Report& report) {
  std::string out;
  EXPECT_TRUE(WriteHtml(report, [&](std::string_view piece) { out += piece; }).ok());
  return out;
}

nlohmann::json Embedded(const std::string& html) {
  const size_t start = html.find("{\"total\"");
  return nlohmann::json::parse(html.substr(start, html.find("</script>", start) - start));
}

TEST(Json, KeepsIdsExactAndTellsUnknownFromFalse) {
  Report report = Damaged(1);
  EXPECT_EQ(Json(report)["snapshot_id"], "7731940268114502871");
  EXPECT_EQ(Json(report)["committed"], false);
  EXPECT_FALSE(Json(report).contains("error"));
  report.committed.reset();
  report.error = Error{ErrorKind::kCommitUnknown, "no reply"};
  EXPECT_TRUE(Json(report)["committed"].is_null());
  EXPECT_EQ(Json(report)["error"]["message"], "no reply");
  EXPECT_EQ(Json(report)["exit_status"], 3);
}

TEST(Json, IsValidWhateverTheBytes) {
  std::string expected(kHostile);
  expected.replace(expected.find('\xff'), 1, "\uFFFD");
  EXPECT_EQ(Json(Hostile())["findings"][0]["file"], expected);
}

TEST(Json, StreamsInSmallPieces) {
  size_t largest = 0;
  size_t total = 0;
  ASSERT_OK(WriteJson(Damaged(20'000), [&](std::string_view piece) {
    largest = std::max(largest, piece.size());
    total += piece.size();
  }));
  EXPECT_GT(total, 5'000'000);
  EXPECT_LT(largest, 100'000);
}

TEST(Json, StaysWellFormedWhenFindingsAreLost) {
  const auto json = Json(Damaged(2, WrongCount, Error{ErrorKind::kCorrupt, "block 3"}), false);
  EXPECT_EQ(json["findings"].size(), 2);
  EXPECT_EQ(json["error"]["message"], "block 3");
}

TEST(Text, GroupsCutsAndSaysWhatToRun) {
  Report report = Damaged(1205);
  report.traffic = {.requests = 9500, .bytes_read = 3 << 20};
  EXPECT_THAT(
      Text(report, {.echo = {.connection = " --catalog prod"}}),
      AllOf(HasSubstr("sales.orders (catalog prod, format v2), branch main at 77319"),
            HasSubstr("error[STA002] record-count-wrong"), HasSubstr("  data/4.parquet\n"),
            Not(HasSubstr("data/5.parquet")), HasSubstr("and 1,200 more"), HasSubstr("  impact  "),
            HasSubstr("  fix     safe: "), HasSubstr("9,500 requests that read 3.0 MiB"),
            HasSubstr("DAMAGED: 1,205 errors, 1,205 with a safe fix. Nothing was changed."),
            HasSubstr("Next: caulk repair sales.orders --catalog prod ")));
}

TEST(Text, StatesTheRowsThatAPlanChanges) {
  Report report = Damaged(1);
  report.command = Command::kRepair;
  report.groups[0].planned = 1;
  report.plan = {.fixes = 1, .operation = "replace"};
  EXPECT_THAT(Prose(report), AllOf(HasSubstr("No rows change"), Not(HasSubstr("compaction"))));
  report.groups[0].rows_at_stake = 80150;
  report.plan = {.fixes = 1, .operation = "delete", .row_change = -80150, .changes_rows = true};
  report.plan.rows_at_stake = 80150;
  EXPECT_THAT(Prose(report), AllOf(HasSubstr("80,150 rows fewer"), HasSubstr("Pause compaction"),
                                   HasSubstr("reload consumers")));
  EXPECT_THAT(ApprovalQuestion(report), HasSubstr("80,150 of 7,204,113 rows (1.1%)"));
}

TEST(Text, NeverClaimsThatAnUnknownCommitChangedNothing) {
  Report report = Damaged(1);
  report.command = Command::kRepair;
  report.committed.reset();
  EXPECT_THAT(Text(report), AllOf(HasSubstr("UNKNOWN"), Not(HasSubstr("Nothing was changed")),
                                  HasSubstr("Next: caulk check sales.orders")));
}

TEST(Text, LetsNoTableSteerTheTerminal) {
  const Report report = Hostile();
  for (const std::string& text :
       {Text(report), SummaryLine(report, false), ApprovalQuestion(report)}) {
    EXPECT_TRUE(IsUtf8(text));
    EXPECT_THAT(text, AllOf(HasSubstr("a\\x1b[2J\\x0a"), HasSubstr("\\xff\\u009b\\u2028 é"),
                            Not(HasSubstr("\x1b"))));
  }
}

TEST(Html, KeepsATablesTextAsText) {
  const std::string html = Html(Hostile());
  EXPECT_TRUE(IsUtf8(html));
  EXPECT_THAT(html, Not(HasSubstr("<img")));
  EXPECT_EQ(Embedded(html)["findings"][0]["file"], ForTerminal(kHostile));
}

TEST(Html, ListsEveryFindingOfASmallReport) {
  EXPECT_EQ(Embedded(Html(Damaged(300)))["findings"].size(), 300);
}

TEST(Html, SamplesALargeReportWithExamplesForEachBar) {
  const std::string html = Html(Damaged(100'000, [](int64_t i) {
    Finding finding = WrongCount(i);
    if (i >= 90'000) finding.partition = "day=last";
    return finding;
  }));
  EXPECT_LT(html.size(), 2'000'000);
  EXPECT_THAT(html, AllOf(HasSubstr("<code>day=last</code>"), HasSubstr("<small>10,000</small>")));
  const auto data = Embedded(html);
  EXPECT_EQ(data["total"], 100'000);
  EXPECT_EQ(data["findings"].back()["partition"], "day=last");
}

TEST(Escape, QuotesForAShell) {
  EXPECT_EQ(ForShell("s3://b/day=1"), "s3://b/day=1");
  EXPECT_EQ(ForShell("it's $(x)"), "'it'\\''s $(x)'");
  EXPECT_EQ(ForShell(""), "''");
}

TEST(Escape, HidesPasswordsAndQueries) {
  const std::pair<const char*, const char*> kCases[] = {
      {"postgresql://me:p@ss/w@db:5432/x", "postgresql://me:...@db:5432/x"},
      {"postgresql://me:pa?ss@db/x", "postgresql://me:..."},
      {"postgresql://db:5432/x?password=a@b", "postgresql://db:..."},
      {"https://host:8181/api?token=t", "https://host:8181/api?..."},
      {"abfss://box@account/t", "abfss://box@account/t"},
      {"sqlite:////data/a@b.db", "sqlite:////data/a@b.db"},
      {"/data/what?", "/data/what?"},
  };
  for (const auto& [url, shown] : kCases) EXPECT_EQ(WithoutSecrets(url), shown);
}

TEST(Phrases, ShortensOnlyPathsWithinTheTable) {
  const Report report{.metadata_location = "file:///t/metadata/v1.metadata.json"};
  EXPECT_EQ(ShortPath("file:/t/data/a", report), "data/a");
  EXPECT_EQ(ShortPath("/t2/data/a", report), "/t2/data/a");
}

}  // namespace
}  // namespace caulk::report
