#include "report/comparison.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/phrases.h"

namespace caulk::report {
namespace {

using Kind = FileDifference::Kind;

constexpr size_t kShown = 10;

struct KindText {
  Kind kind;
  std::string_view key;
  std::string_view heading;
  std::string_view tally;
};

constexpr KindText kKinds[] = {
    {Kind::kMissing, "files_missing", "Missing from the copy", "missing"},
    {Kind::kDiffers, "files_differing", "Different in the copy", "different"},
    {Kind::kShared, "files_shared", "Not copied, or else found with --copy-map-prefix",
     "not copied"},
    {Kind::kOnlyInCopy, "files_only_in_copy", "Lost from the table", "only in the copy"},
    {Kind::kUnchecked, "files_unchecked", "No answer", "with no answer"}};

int64_t CountOf(const Comparison& comparison, Kind kind) {
  const auto found = comparison.file_counts.find(kind);
  return found == comparison.file_counts.end() ? 0 : found->second;
}

std::optional<std::string_view> VerdictOf(const Report& report) {
  if (!report.comparison.finished) return std::nullopt;
  if (report.errors_remaining > 0) return "different";
  return report.complete ? "same" : "incomplete";
}

std::string More(int64_t count) {
  const int64_t more = count - static_cast<int64_t>(kShown);
  return more > 0 ? fmt::format("  ... and {} more (see --output json)\n\n", WithCommas(more))
                  : "\n";
}

std::string Heading(std::string_view title, int64_t count, bool color) {
  return Paint(fmt::format("{} ({})", title, WithCommas(count)), Ink::kBold, color) + "\n";
}

std::string Commits(std::string_view title, std::span<const LoneCommit> commits, bool color) {
  if (commits.empty()) return {};
  std::string out = Heading(title, std::ssize(commits), color);
  for (const LoneCommit& commit : commits.last(std::min(commits.size(), kShown))) {
    out += fmt::format("  {:>19}  {}  {}\n", commit.snapshot_id, UtcTime(commit.timestamp_ms),
                       ForTerminal(commit.operation));
  }
  return out + More(std::ssize(commits));
}

std::string Files(const Report& report, const KindText& text, bool color) {
  const int64_t count = CountOf(report.comparison, text.kind);
  if (count == 0) return {};
  std::string out = Heading(text.heading, count, color);
  size_t shown = 0;
  for (const FileDifference& file : report.comparison.files) {
    if (file.kind != text.kind || shown++ >= kShown) continue;
    out += fmt::format("  {}\n", ForTerminal(ShortPath(file.file, report)));
    if (file.kind == Kind::kDiffers || file.kind == Kind::kUnchecked)
      out += Paragraph("    ", file.message);
  }
  return out + More(count);
}

std::string Tally(const Comparison& comparison) {
  std::string text;
  const auto add = [&](int64_t count, std::string_view noun, std::string_view rest) {
    if (count > 0)
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", Plural(count, noun), rest);
  };
  add(std::ssize(comparison.commits_lacking), "commit", "lacking");
  add(std::ssize(comparison.commits_extra), "commit", "extra");
  add(std::ssize(comparison.metadata), "difference", "in the metadata");
  for (const KindText& kind : kKinds) add(CountOf(comparison, kind.kind), "file", kind.tally);
  return text.empty() ? "no difference" : text;
}

void WriteCommits(std::string_view key, std::span<const LoneCommit> commits, JsonWriter& json) {
  json.Open('[', key);
  for (const LoneCommit& commit : commits) {
    json.Open('{');
    json.Field("snapshot_id", std::to_string(commit.snapshot_id));
    json.Field("timestamp_ms", commit.timestamp_ms);
    json.Field("operation", commit.operation);
    json.Close('}');
  }
  json.Close(']');
}

}  // namespace

void WriteComparisonText(const Report& report, const TextOptions& options, const Sink& sink) {
  const Comparison& comparison = report.comparison;
  const std::optional<std::string_view> verdict = VerdictOf(report);
  if (!verdict) return;
  const bool color = options.color;
  sink(Paint(ForTerminal(WithoutSecrets(report.table) + " and its copy " +
                         WithoutSecrets(comparison.copy)),
             Ink::kBold, color) +
       "\n\n");
  sink(Commits("Commits that the copy lacks", comparison.commits_lacking, color));
  sink(Commits("Commits that only the copy has", comparison.commits_extra, color));
  if (const std::span<const std::string> all = comparison.metadata; !all.empty()) {
    sink(Heading("Metadata", std::ssize(all), color));
    for (const std::string& sentence : all.first(std::min(all.size(), kShown)))
      sink(Paragraph("  ", sentence));
    sink(More(std::ssize(all)));
  }
  for (const KindText& kind : kKinds) sink(Files(report, kind, color));
  std::string work = fmt::format("Compared {} in {:.2f} s",
                                 Plural(comparison.files_compared, "file"), report.elapsed_seconds);
  if (report.traffic.requests > 0) {
    work += fmt::format(", with {} that read {}", Plural(report.traffic.requests, "request"),
                        ByteSize(report.traffic.bytes_read));
  }
  sink(work + ".\n");
  for (const std::string& phrase : report.not_checked) sink(Paragraph("Not compared: ", phrase));
  for (const std::string& warning : report.warnings) sink(Paragraph("Warning: ", warning));
  const std::string word = verdict == "same"        ? Paint("SAME", Ink::kGreen, color)
                           : verdict == "different" ? Paint("DIFFERENT", Ink::kRed, color)
                                                    : Paint("INCOMPLETE", Ink::kYellow, color);
  sink(fmt::format("{}: {}.\n", word, Tally(comparison)));
}

void WriteComparisonFields(const Report& report, JsonWriter& json) {
  const Comparison& comparison = report.comparison;
  const auto text = [&](std::string_view key, const std::string& value) {
    json.Field(key, value.empty() ? std::nullopt : std::optional(value));
  };
  json.Field("version", 1);
  json.Field("command", ToString(report.command));
  text("table", WithoutSecrets(report.table));
  text("copy", WithoutSecrets(comparison.copy));
  text("metadata_location", report.metadata_location);
  text("copy_metadata_location", comparison.copy_metadata_location);
  json.Field("depth", ToString(report.depth));
  json.Field("verdict", VerdictOf(report));
  json.Field("complete", comparison.finished && report.complete);
  json.Open('{', "counts");
  json.Field("files_compared", comparison.files_compared);
  for (const KindText& kind : kKinds) json.Field(kind.key, CountOf(comparison, kind.kind));
  json.Close('}');
  WriteCommits("commits_lacking", comparison.commits_lacking, json);
  WriteCommits("commits_extra", comparison.commits_extra, json);
  json.Field("metadata", comparison.metadata);
  json.Open('[', "files");
  for (const FileDifference& file : comparison.files) {
    json.Open('{');
    json.Field("kind", ToString(file.kind));
    json.Field("file", file.file);
    json.Field("copy_file", file.copy_file);
    json.Field("message", file.message);
    json.Close('}');
  }
  json.Close(']');
}

}  // namespace caulk::report
