#include "cli/fleet.h"

#include "base/error.h"
#include "base/escape.h"
#include "cli/console.h"
#include "cli/output_file.h"
#include "report/audit.h"

namespace caulk::cli {

using options::Request;

Result<int> RunAudit(const Request& request) {
  AuditOptions options = std::get<AuditOptions>(request.library);
  for (const std::string& path : {request.html, request.metrics}) {
    if (path.empty()) continue;
    if (options.estimate)
      return Fail(ErrorKind::kUsage, "--estimate writes no page and no metrics");
    CAULK_TRY(EnsureWritable(path));
  }
  Console console(request);
  options.monitor = &console;
  const AuditReport audit = Audit(options);
  console.ClearProgress();
  int status = ExitStatus(audit);
  if (request.json()) {
    status = After(report::WriteAuditJson(audit, Print), status);
  } else {
    report::WriteAuditText(audit, console.text_options(), request.quiet, Print);
  }
  for (const Error& failure : audit.failures) PrintError(failure);
  if (audit.error) PrintError(*audit.error);
  // Also after a failure, so that yesterday's do not pass for today's.
  if (!request.html.empty()) {
    status = After(Save(request.html,
                        [&](const report::Sink& sink) {
                          return WriteAuditHtml(audit, console.text_options().echo, sink);
                        }),
                   status);
  }
  if (!request.metrics.empty())
    status = After(SaveAtOnce(request.metrics, report::AuditMetrics(audit)), status);
  return status;
}

Result<int> RunAccept(const Request& request) {
  const auto& options = std::get<AcceptOptions>(request.library);
  CAULK_ASSIGN(const Acceptance acceptance, Accept(request.target, options));
  Print(request.json() ? report::AcceptanceJson(acceptance)
                       : report::AcceptanceText(acceptance, options.until_ms));
  return 0;
}

Result<int> RunList(const Request& request) {
  ListOptions options = std::get<ListOptions>(request.library);
  Console console(request);
  options.monitor = &console;
  CAULK_ASSIGN(const TableListing listing, List(options));
  if (request.json()) {
    Print(report::ListingJson(listing));
  } else {
    for (const std::string& table : listing.tables)
      Print(ForTerminal(WithoutSecrets(table)) + "\n");
  }
  for (const Error& failure : listing.failures) PrintError(failure);
  return ExitStatus(listing);
}

}  // namespace caulk::cli
