#include "cli/commands.h"

#include <map>
#include <set>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "caulk/caulk.h"
#include "cli/console.h"
#include "cli/fleet.h"
#include "cli/output_file.h"
#include "commands/check.h"
#include "options/run.h"
#include "options/vocabulary.h"
#include "report/blame.h"
#include "report/phrases.h"

namespace caulk::cli {
namespace {

using options::Request;

/// The namespace of `NAMESPACE.*`, an empty one for `--all`, or nothing for a single table.
std::optional<std::string> NamespaceToList(const Request& request) {
  const std::string& target = request.target;
  if (request.all_tables) return "";
  if (!target.ends_with(".*") || target.find('/') != std::string::npos) return std::nullopt;
  return target.substr(0, target.size() - 2);
}

Status Validate(const Request& request) {
  if (request.all_tables != request.target.empty()) {
    return Error{ErrorKind::kUsage, "name a TABLE or give --all, and not both"};
  }
  if (request.command == Command::kCompare && request.copy.empty()) {
    return Error{ErrorKind::kUsage, "COPY is required; see 'caulk compare --help'"};
  }
  if (request.command != Command::kApply && NamespaceToList(request)) {
    if (request.command != Command::kCheck) {
      return Error{ErrorKind::kUsage, request.command == Command::kCompare
                                          ? "compare takes one table at a time"
                                          : "only check takes many tables: change one at a time"};
    }
    if (!request.html.empty()) return Error{ErrorKind::kUsage, "--html takes a single table"};
    if (std::get<CheckOptions>(request.library).since) {
      return Error{ErrorKind::kUsage,
                   "--since: a snapshot id belongs to one table; for many, give a time such as "
                   "24h, or a branch"};
    }
  }
  return request.html.empty() ? Status() : EnsureWritable(request.html);
}

int Show(const Report& report, const Request& request, const Console& console) {
  int status = ExitStatus(report);
  if (request.json()) {
    status = After(report::WriteJson(report, Print), status);
  } else if (console.printed_plan()) {
    report::WriteOutcome(report, console.text_options(), Print);
  } else {
    report::WriteText(report, console.text_options(), Print);
  }
  if (report.error) PrintError(*report.error);
  if (request.html.empty()) return status;
  return After(Save(request.html,
                    [&](const report::Sink& sink) {
                      return WriteHtml(report, sink, console.text_options().echo);
                    }),
               status);
}

/// The text of a run over many tables: a line for each as it finishes, then the totals.
class Roll {
 public:
  explicit Roll(const report::TextOptions& options) : options_(options) {}

  void Add(const Report& report) {
    Print(report::SummaryLine(report, options_.color));
    ++finished_;
    ++tally_[report::OutcomeOf(report)];
    warnings_.insert(report.warnings.begin(), report.warnings.end());
    for (const std::string& phrase : report.rests_on) {
      if (std::ranges::count(totals_.rests_on, phrase) == 0) totals_.rests_on.push_back(phrase);
    }
    report::MergeWriters(report.writers, totals_.writers);
    const Counts& counts = report.counts;
    totals_.counts.entries_checked += counts.entries_checked;
    totals_.counts.entries_unchecked += counts.entries_unchecked;
    totals_.counts.entries_skipped += counts.entries_skipped;
    unseen_ += counts.entries_checked == 0 && counts.entries_skipped > 0 ? 1 : 0;
    traffic_.requests += report.traffic.requests;
    traffic_.bytes_read += report.traffic.bytes_read;
    if (first_damaged_.empty() && ExitStatus(report) == 1) first_damaged_ = report.table;
  }

  void Finish(int64_t tables) const {
    std::string text =
        fmt::format("\nChecked {} of {}", WithCommas(finished_), Plural(tables, "table"));
    for (const auto& [word, count] : tally_)
      text += fmt::format(", {} {}", WithCommas(count), word);
    if (traffic_.requests > 0) {
      text += fmt::format(", with {} that read {}", Plural(traffic_.requests, "request"),
                          ByteSize(traffic_.bytes_read));
    }
    if (!totals_.rests_on.empty())
      text += ". This rests on " + ForTerminal(report::RestsOnPhrase(totals_));
    if (unseen_ > 0) text += fmt::format("; {} had no file opened", Plural(unseen_, "table"));
    Print(text + ".\n");
    Print(report::WritersParagraph(totals_.writers));
    for (const std::string& warning : warnings_) Print(report::Paragraph("Warning: ", warning));
    if (first_damaged_.empty()) return;
    const std::string next = ForShell(first_damaged_) + options_.echo.connection;
    Print(fmt::format("Next: caulk check {}  # the details\n",
                      ForTerminal(next + options_.echo.selection)));
  }

 private:
  const report::TextOptions& options_;
  int64_t finished_ = 0;
  std::map<std::string_view, int64_t> tally_;
  std::set<std::string> warnings_;
  Traffic traffic_;
  Report totals_;
  int64_t unseen_ = 0;  ///< Tables all of whose files were left out.
  std::string first_damaged_;
};

Result<int> CheckMany(const std::string& name_space, const Request& request, Console& console) {
  CheckOptions options = std::get<CheckOptions>(request.library);
  options.monitor = &console;
  CAULK_ASSIGN(const TableListing listing,
               List({options, {{name_space.empty() ? "*" : name_space + ".*"}}}));
  const std::vector<std::string>& tables = listing.tables;
  Roll roll(console.text_options());
  std::vector<Report> outcomes;
  Status output;
  for (const std::string& table : tables) {
    console.SetSubject(fmt::format("{}/{} {}: ", outcomes.size() + 1, tables.size(), table));
    Report report{.table = table, .error = Error{ErrorKind::kInterrupted, "interrupted"}};
    if (!console.Cancelled()) report = commands::CheckOneOfMany(table, options);
    console.ClearProgress();
    const bool interrupted = report.error && report.error->kind == ErrorKind::kInterrupted;
    if (request.json()) {
      if (Status written = report::WriteJson(report, Print); !written.ok()) output = written;
    } else if (!interrupted) {
      roll.Add(report);
    }
    if (interrupted) PrintError(*report.error);
    report.findings.reset();
    for (FindingGroup& group : report.groups) group.examples = {};
    outcomes.push_back(std::move(report));
    if (interrupted) break;
  }
  if (!request.json()) roll.Finish(std::ssize(tables));
  for (const Error& failure : listing.failures) {
    outcomes.push_back({.error = failure});
    if (request.json()) std::ignore = report::WriteJson(outcomes.back(), Print);
    PrintError(failure);
  }
  return After(output, OverallExitStatus(outcomes));
}

Result<int> RunAndShow(const Request& request) {
  if (request.command == Command::kAudit) return RunAudit(request);
  if (request.command == Command::kAccept) return RunAccept(request);
  if (request.command == Command::kList) return RunList(request);
  CAULK_TRY(Validate(request));
  Console console(request);
  if (const auto name_space = NamespaceToList(request);
      name_space && request.command == Command::kCheck) {
    return CheckMany(*name_space, request, console);
  }
  const Report report = options::Run(request, console);
  console.ClearProgress();
  return Show(report, request, console);
}

}  // namespace

int RunCommand(const Request& request) {
  const Result<int> status = RunAndShow(request);
  if (!status.ok()) return Refuse(request.command, request.target, request.json(), status.error());
  return After(OutputStatus(), *status);
}

int Explain(const ExplainArguments& arguments) {
  const bool json = arguments.output == "json";
  const bool markdown = arguments.output == "markdown";
  if (arguments.name.empty()) {
    Print(json       ? report::ExplainJson(AllFindingKinds())
          : markdown ? report::ListKindsMarkdown()
                     : report::ListKindsText(UseColor(arguments.color)));
  } else {
    const Result<const FindingInfo*> kind = options::FindKind(arguments.name, {});
    if (!kind.ok()) return Refuse(Command::kCheck, "", json, kind.error());
    Print(json       ? report::ExplainJson({*kind, 1})
          : markdown ? report::ExplainMarkdown(**kind)
                     : report::ExplainText(**kind, UseColor(arguments.color)));
  }
  return After(OutputStatus(), 0);
}

int Refuse(Command command, const std::string& target, bool as_json, const Error& error) {
  const Report report{.command = command, .table = target, .error = error};
  const Status output = as_json ? report::WriteJson(report, Print) : Status();
  PrintError(error);
  return After(output.ok() ? OutputStatus() : output, ExitStatus(report));
}

}  // namespace caulk::cli
