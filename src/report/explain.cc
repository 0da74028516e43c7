// The table of finding kinds, as `caulk explain` and docs/findings.md show it.

#include <fmt/core.h>

#include <algorithm>

#include "report/json_writer.h"
#include "report/phrases.h"
#include "report/render.h"

namespace caulk::report {
namespace {

constexpr std::string_view kMarkdownIntroduction = R"(# Findings

<!-- Made by `caulk explain --output markdown` from the texts in src/rules. Edit those. -->

Each finding has a code and a name, which are never reused. `caulk explain` and `repair --only` take
either. The severity below is the usual one; each finding states its own, and its fix.

| Severity | Meaning |
| --- | --- |
| error | Proven, and it can change a result or break a read in some engine. A healthy table has none. |
| warning | Proven and unwelcome, but legal, or still written by stock Java. |
| note | The evidence cannot tell, or no read is harmed. |

| Fix | Meaning |
| --- | --- |
| safe | Loses no row or history, and leaves each data file's deletes as they were meant. |
| unsafe | Needs `--unsafe-fixes`, and states the rows at stake. |
| manual | caulk gives advice only. |
| none | There is nothing to do. |

| Code | Name | Severity | What is wrong |
| --- | --- | --- | --- |
)";

std::vector<const FindingInfo*> KindsByCode() {
  std::vector<const FindingInfo*> kinds;
  for (const FindingInfo& kind : AllFindingKinds()) kinds.push_back(&kind);
  std::ranges::sort(kinds, {}, &FindingInfo::code);
  return kinds;
}

}  // namespace

std::string ExplainText(const FindingInfo& kind, bool color) {
  const std::string label = fmt::format("{}[{}]", ToString(kind.severity), kind.code);
  return fmt::format("{} {}: {}\n\n{}{}{}", Paint(label, InkFor(kind.severity), color),
                     Paint(kind.name, Ink::kBold, color), kind.summary,
                     Paragraph("  impact  ", kind.impact), Paragraph("  cause   ", kind.cause),
                     Paragraph("  fix     ", kind.remedy));
}

std::string ListKindsText(bool color) {
  std::string out;
  for (const FindingInfo* kind : KindsByCode()) {
    const std::string severity = fmt::format("{:<7}", ToString(kind->severity));
    out += fmt::format("{}  {:<25}  {}  {}\n", kind->code, kind->name,
                       Paint(severity, InkFor(kind->severity), color), kind->summary);
  }
  return out + "\nFor more on one of them: caulk explain NAME\n";
}

std::string ExplainJson(std::span<const FindingInfo> kinds) {
  JsonWriter json;
  json.Open('{');
  json.Field("version", 1);
  json.Open('[', "kinds");
  for (const FindingInfo& kind : kinds) {
    json.Open('{');
    json.Field("code", kind.code);
    json.Field("name", kind.name);
    json.Field("severity", ToString(kind.severity));
    json.Field("summary", kind.summary);
    json.Field("impact", kind.impact);
    json.Field("cause", kind.cause);
    json.Field("remedy", kind.remedy);
    json.Close('}');
  }
  json.Close(']');
  json.Close('}');
  return json.text() + "\n";
}

std::string ExplainMarkdown(const FindingInfo& kind) {
  return fmt::format("## {}\n\n`{}`, {}: {}\n\n{}{}{}", kind.name, kind.code,
                     ToString(kind.severity), kind.summary,
                     Paragraph("- ", fmt::format("**Impact.** {}", kind.impact)),
                     Paragraph("- ", fmt::format("**Cause.** {}", kind.cause)),
                     Paragraph("- ", fmt::format("**Fix.** {}", kind.remedy)));
}

std::string ListKindsMarkdown() {
  std::string index(kMarkdownIntroduction);
  std::string sections;
  for (const FindingInfo* kind : KindsByCode()) {
    index += fmt::format("| {0} | [{1}](#{1}) | {2} | {3} |\n", kind->code, kind->name,
                         ToString(kind->severity), kind->summary);
    sections += "\n" + ExplainMarkdown(*kind);
  }
  return index + sections;
}

}  // namespace caulk::report
