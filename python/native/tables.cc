// check, repair, apply and undo for caulk/_tables.py. _native.pyi documents them.

#include "base/error.h"
#include "binding.h"
#include "canceller.h"
#include "caulk/caulk.h"
#include "engine.h"
#include "findings/origin.h"
#include "options/parse.h"
#include "options/run.h"
#include "report/render.h"

namespace caulk::python {
namespace {

using options::FrontEnd;
using options::Request;

/// For each keyword, its values: each a key or None, and a text.
using Flags =
    std::map<std::string, std::vector<std::pair<std::optional<std::string>, std::string>>>;

Command CommandNamed(const std::string& name) {
  for (const options::CommandInfo& info : options::AllCommands()) {
    if (info.name == name) return info.command;
  }
  throw Failure(Fail(ErrorKind::kUsage, "no command is called '{}'", name));
}

std::vector<std::string> KeywordsOf(const options::Option& option) {
  if (option.second_keyword.empty()) return {option.Keyword()};
  return {option.Keyword(), std::string(option.second_keyword)};
}

const char* NameOf(options::Shape shape) {
  switch (shape) {
    case options::Shape::kSwitch:
      return "switch";
    case options::Shape::kText:
      return "text";
    case options::Shape::kInteger:
      return "integer";
    case options::Shape::kNumber:
      return "number";
    case options::Shape::kTexts:
      return "texts";
    case options::Shape::kPairs:
      return "pairs";
    case options::Shape::kSettings:
      return "settings";
    case options::Shape::kTime:
      return "time";
  }
  AssertionFailed("a known shape", __FILE__, __LINE__);
}

nb::list DescribeOptions(const std::string& command) {
  nb::list rows;
  for (const options::Option* option : OptionsOf(CommandNamed(command), FrontEnd::kPython)) {
    for (const std::string& keyword : KeywordsOf(*option)) {
      rows.append(nb::make_tuple(keyword, NameOf(option->type.shape), option->type.wanted));
    }
  }
  return rows;
}

Request Parse(const std::string& name, const std::string& target, const Flags& flags) {
  const Command command = CommandNamed(name);
  std::vector<options::GivenOption> given;
  for (const options::Option* option : OptionsOf(command, FrontEnd::kPython)) {
    for (const std::string& keyword : KeywordsOf(*option)) {
      const auto found = flags.find(keyword);
      if (found == flags.end()) continue;
      given.push_back({option});
      for (const auto& [key, text] : found->second) given.back().values.push_back({text, key});
    }
  }
  return Take(ParseRequest(command, target, std::move(given), FrontEnd::kPython));
}

Report RunRequest(Request request, Canceller& canceller, const nb::object& cluster) {
  std::optional<PythonEngine> engine;
  if (!cluster.is_none()) {
    auto* check = request.Find<CheckOptions>();
    if (check == nullptr) throw Failure(Fail(ErrorKind::kUsage, "this command takes no engine"));
    check->engine = &engine.emplace(cluster);
  }
  const nb::gil_scoped_release unlocked;
  return options::Run(std::move(request), canceller);
}

std::string Render(const Report& report, const std::string& form, std::optional<int64_t> time_ms) {
  std::string text;
  const report::Sink sink = [&](std::string_view piece) { text += piece; };
  if (form == "text") {
    report::WriteText(report, {}, sink);
  } else if (form == "html") {
    Take(report::WriteHtml(report, sink, {}, time_ms));
  } else {
    Take(report::WriteJson(report, sink, /*with_findings=*/form == "json"));
  }
  return text;
}

// In the order of caulk.result.FINDINGS_SCHEMA.
nb::tuple ToRow(const Finding& f) {
  const auto or_none = [](std::string_view text) {
    return text.empty() ? nb::none() : ToText(text);
  };
  const auto maybe = [](const auto& text) { return text ? ToText(*text) : nb::none(); };
  const auto id = [&](std::optional<int64_t> number) {
    return or_none(number ? std::to_string(*number) : "");
  };
  const FindingInfo& kind = Describe(f.kind);
  const Origin& from = f.origin;
  const nb::tuple origin =
      nb::make_tuple(id(from.snapshot_id), from.timestamp_ms, or_none(from.operation),
                     or_none(from.engine), or_none(from.version), or_none(from.job_id),
                     or_none(from.writer), from.snapshot_id && findings::BlamesOrigin(f.kind));
  return nb::make_tuple(ToText(kind.code), ToText(kind.name), ToText(ToString(f.severity)),
                        ToText(ToString(f.fix)), or_none(f.file), or_none(f.manifest), f.field_id,
                        or_none(f.column), maybe(f.recorded), maybe(f.actual), ToText(f.message),
                        or_none(f.advice), or_none(f.partition), id(f.snapshot_id), f.rows_at_stake,
                        f.planned, or_none(f.source), origin, or_none(f.witness),
                        or_none(f.status ? ToString(*f.status) : ""));
}

void VisitFindings(const Report& report, const nb::callable& visit) {
  if (!report.findings) return;
  std::exception_ptr raised;  // It must not unwind through the library.
  const Status listed = report.findings->ForEach([&](const Finding& finding) {
    try {
      if (!raised) visit(ToRow(finding));
    } catch (...) {
      raised = std::current_exception();
    }
  });
  if (raised) std::rethrow_exception(raised);
  Take(listed);
}

class FetchedFindings final : public FindingList {
 public:
  explicit FetchedFindings(const FindingList& source) {
    Take(source.ForEach([&](const Finding& finding) { findings_.push_back(finding); }));
  }

  Status ForEach(const std::function<void(const Finding&)>& visit) const override {
    for (const Finding& finding : findings_) visit(finding);
    return {};
  }

 private:
  std::vector<Finding> findings_;
};

void FetchFindings(Report& report) {
  if (report.findings) report.findings = std::make_shared<FetchedFindings>(*report.findings);
}

}  // namespace

void BindTables(nb::module_& module) {
  nb::class_<Canceller>(module, "Canceller").def(nb::init()).def("cancel", &Canceller::Cancel);
  nb::class_<Report>(module, "Report")
      .def("render", &Render, nb::arg("form"), nb::arg("time_ms") = nb::none(), WithoutGil())
      .def("fetch_findings", &FetchFindings, WithoutGil())
      .def("visit_findings", &VisitFindings);
  module.def("version", [] { return std::string(Version()); });
  module.def("options_of", &DescribeOptions);
  nb::class_<Request>(module, "Request")
      .def_static("parse", &Parse)
      .def_prop_ro("html", [](const Request& request) { return request.html; })
      .def_prop_ro("engine_path", [](const Request& request) { return request.engine_path; })
      .def_prop_ro("properties",
                   [](Request& request) { return request.Find<TableOptions>()->properties; })
      .def_prop_ro("metrics", [](const Request& request) { return request.metrics; })
      .def("run", &RunRequest, nb::arg("canceller"), nb::arg("engine").none());
}

}  // namespace caulk::python
