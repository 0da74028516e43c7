#include "report/blame.h"

#include <fmt/core.h>

#include <array>
#include <ctime>

#include "base/text.h"
#include "report/phrases.h"

namespace caulk::report {
namespace {

constexpr size_t kWritersNamed = 3;

/// Such as "3 March 2026", in UTC.
std::string Day(int64_t timestamp_ms) {
  constexpr std::array kMonths = {"January",   "February", "March",    "April",
                                  "May",       "June",     "July",     "August",
                                  "September", "October",  "November", "December"};
  const std::time_t seconds = timestamp_ms / 1000;
  std::tm time{};
  gmtime_r(&seconds, &time);
  return fmt::format("{} {} {}", time.tm_mday, kMonths.at(time.tm_mon), time.tm_year + 1900);
}

std::string Period(const WriterSummary& writer) {
  if (!writer.first_ms || !writer.last_ms) return {};
  const std::string first = Day(*writer.first_ms);
  const std::string last = Day(*writer.last_ms);
  return " since " + first + (last == first ? "" : ", last on " + last);
}

}  // namespace

std::string EngineName(std::string_view engine, std::string_view version) {
  std::string name(engine == "kafka-connect" ? "Kafka Connect" : engine);
  if (name != "caulk" && !name.empty() && name[0] >= 'a' && name[0] <= 'z') name[0] += 'A' - 'a';
  return name.empty() || version.empty() ? name : fmt::format("{} {}", name, version);
}

std::string CommitPhrase(const Origin& origin) {
  if (!origin.snapshot_id) return {};
  std::string text = fmt::format("{} {}", origin.operation.empty() ? "snapshot" : origin.operation,
                                 *origin.snapshot_id);
  if (!origin.timestamp_ms) return text + ", which the table no longer lists";
  text += " of " + UtcTime(*origin.timestamp_ms);
  if (!origin.engine.empty()) text += " by " + EngineName(origin.engine, origin.version);
  return origin.job_id.empty() ? text : text + ", job " + origin.job_id;
}

std::string OriginPhrase(const Finding& finding) {
  const Origin& origin = finding.origin;
  std::string text = CommitPhrase(origin);
  if (!text.empty()) text.insert(0, findings::BlamesOrigin(finding.kind) ? "from " : "added in ");
  if (origin.writer.empty()) return text;
  return fmt::format("{}{}written with {}", text, text.empty() ? "" : "; ",
                     origin.writer.substr(0, origin.writer.find(" (build")));
}

std::string WritersPhrase(std::span<const WriterSummary> writers) {
  int64_t total = 0;
  for (const WriterSummary& writer : writers) total += writer.findings;
  std::string text;
  size_t named = 0;
  int64_t others = 0;
  int64_t untraced = 0;
  for (const WriterSummary& writer : writers) {
    if (writer.engine.empty() || ++named > kWritersNamed) {
      (writer.engine.empty() ? untraced : others) += writer.findings;
      continue;
    }
    const std::string count = WithCommas(writer.findings);
    text += named > 1                  ? "; " + count
            : total == 1               ? "the only one came"
            : writer.findings == total ? fmt::format("all {} came", count)
                                       : fmt::format("{} of {} came", count, WithCommas(total));
    text += " from " + EngineName(writer.engine, writer.version) + Period(writer);
  }
  if (others > 0) text += fmt::format("; {} from other engines or versions", WithCommas(others));
  if (named > 0 && untraced > 0)
    text += fmt::format("; {} cannot be traced to an engine", WithCommas(untraced));
  return text;
}

std::string WritersParagraph(std::span<const WriterSummary> writers) {
  const std::string phrase = WritersPhrase(writers);
  return phrase.empty() ? "" : Paragraph("Origin: ", "of the errors and warnings, " + phrase + ".");
}

}  // namespace caulk::report
