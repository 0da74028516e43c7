#pragma once

// A Report as text, JSON or HTML, and the kinds of finding as reference pages. Each renderer
// escapes the table's own bytes for its medium, and takes little memory for any number of findings.

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "caulk/report.h"

namespace caulk::report {

/// Receives the output, a piece at a time.
using Sink = std::function<void(std::string_view)>;

/// One object on one line. It is well-formed even if the findings cannot be read back: that error
/// is then both in the object and returned.
Status WriteJson(const Report& report, const Sink& sink, bool with_findings = true);

/// The user's own arguments, for the commands that a report suggests. Each is quoted for a shell,
/// free of secrets, and either empty or led by a space.
struct Echo {
  std::string connection;  ///< How the table was reached.
  std::string selection;   ///< What was checked.
  std::string fixes;       ///< What was to be repaired, and how.
};

/// One self-contained page, dated `time_ms` or else now.
Status WriteHtml(const Report& report, const Sink& sink, const Echo& echo = {},
                 std::optional<int64_t> time_ms = std::nullopt);

struct TextOptions {
  bool color = false;
  Echo echo;
};

/// WritePlan, then WriteOutcome. None of them shows Report::error, which belongs on stderr.
void WriteText(const Report& report, const TextOptions& options, const Sink& sink);

/// What was found and what a repair would do: all that is needed to approve it.
void WritePlan(const Report& report, const TextOptions& options, const Sink& sink);

/// The verdict, what was committed, and what to run next.
void WriteOutcome(const Report& report, const TextOptions& options, const Sink& sink);

/// One table's line in a run over many.
std::string SummaryLine(const Report& report, bool color);

/// The question that asks for approval of a plan, with the rows at stake.
std::string ApprovalQuestion(const Report& plan);

std::string ExplainText(const FindingInfo& kind, bool color);
std::string ListKindsText(bool color);
std::string ExplainJson(std::span<const FindingInfo> kinds);
std::string ExplainMarkdown(const FindingInfo& kind);

/// The whole of docs/findings.md.
std::string ListKindsMarkdown();

}  // namespace caulk::report
