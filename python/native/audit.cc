// audit, accept and list for caulk/_audit.py. _native.pyi documents them.

#include "report/audit.h"

#include "binding.h"
#include "canceller.h"
#include "engine.h"
#include "options/request.h"

namespace caulk::python {
namespace {

using options::Request;

/// With the words by which its suggested commands reach the catalog.
struct Audited {
  AuditReport report;
  report::Echo echo;
};

Audited RunAudit(const Request& request, Canceller& canceller, const nb::object& cluster) {
  AuditOptions options = std::get<AuditOptions>(request.library);
  options.monitor = &canceller;
  std::optional<PythonEngine> engine;
  if (!cluster.is_none()) options.engine = &engine.emplace(cluster);
  const nb::gil_scoped_release unlocked;
  return {Audit(options), {request.echo.connection, request.echo.selection}};
}

std::string Render(const Audited& audit, const std::string& form) {
  if (form == "totals") return report::AuditTotalsJson(audit.report);
  if (form == "metrics") return report::AuditMetrics(audit.report);
  std::string text;
  const report::Sink sink = [&](std::string_view piece) { text += piece; };
  if (form == "text") {
    report::WriteAuditText(audit.report, {.echo = audit.echo}, /*quiet=*/false, sink);
  } else {
    Take(form == "html" ? WriteAuditHtml(audit.report, audit.echo, sink)
                        : report::WriteAuditJson(audit.report, sink));
  }
  return text;
}

std::string RunAccept(const Request& request) {
  return report::AcceptanceJson(
      Take(Accept(request.target, std::get<AcceptOptions>(request.library))));
}

nb::tuple RunList(const Request& request, Canceller& canceller) {
  ListOptions options = std::get<ListOptions>(request.library);
  options.monitor = &canceller;
  TableListing listing;
  {
    const nb::gil_scoped_release unlocked;
    listing = Take(List(options));
  }
  nb::list names;
  nb::list failures;
  for (const std::string& table : listing.tables) names.append(ToText(table));
  for (const Error& failure : listing.failures)
    failures.append(nb::make_tuple(ToText(ToString(failure.kind)), ToText(failure.message)));
  return nb::make_tuple(names, failures);
}

}  // namespace

void BindAudit(nb::module_& module) {
  nb::class_<Audited>(module, "AuditReport")
      .def("tables", [](const Audited& audit) { return audit.report.tables; })
      .def("render", &Render, WithoutGil());
  module.def("audit", &RunAudit, nb::arg("request"), nb::arg("canceller"),
             nb::arg("engine").none());
  module.def("accept", &RunAccept, WithoutGil());
  module.def("list_tables", &RunList);
}

}  // namespace caulk::python
