// The commands and their help. Their options come from options/table.cc.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

#include <deque>

#include "base/suggest.h"
#include "caulk/caulk.h"
#include "cli/checkpoint_command.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/not_empty.h"
#include "options/parse.h"

namespace caulk::cli {
namespace {

constexpr const char* kTableHelp = "A table's folder, a metadata file, or namespace.table";
constexpr std::string_view kExitStatusHelp = R"(Exit status, the first that holds:
  130  interrupted
    2  bad usage or configuration, or an unsupported table
    3  the commit's outcome is unknown
    4  conflict, stale plan, refused by the guard or declined; nothing was written
    1  an error remains in the table, or a copy differs
    3  could not look at everything
    0  none of these)";

struct CommandHelp {
  Command command;
  const char* purpose;
  const char* target;  ///< Null for a command that takes patterns.
  const char* target_help;
  const char* examples;
};

constexpr CommandHelp kCommandHelp[] = {
    {Command::kCheck, "Compare a table's metadata with its files; never writes", "TABLE",
     "A folder, a metadata file, namespace.table or 'namespace.*'",
     "  caulk check sales.orders\n"
     "  caulk check /data/orders --depth data --html report.html\n"
     "  caulk check 'sales.*' --catalog prod --output json"},
    {Command::kRepair, "Check, show a plan, ask, and commit the fixes as one snapshot", "TABLE",
     kTableHelp,
     "  caulk repair sales.orders\n"
     "  caulk repair sales.orders --only file-missing --unsafe-fixes --dry-run\n"
     "  caulk repair sales.orders --save-plan plans/orders"},
    {Command::kApply, "Commit a plan that 'repair --save-plan' kept", "DIR", "The plan's folder",
     "  caulk apply plans/orders --expect \"$DIGEST\" --yes"},
    {Command::kUndo, "Commit the inverse of a repair, keeping later commits", "TABLE", kTableHelp,
     "  caulk undo sales.orders\n"
     "  caulk undo sales.orders 7731940268114502871 --dry-run"},
    {Command::kCompare, "Say how a copy differs from its table; never writes", "TABLE", kTableHelp,
     "  caulk compare sales.orders s3://backup/orders\n"
     "  caulk compare sales.orders sales.orders --copy-catalog dr --depth data"},
    {Command::kRecover, "Point the catalog at a table's right metadata, or register the table",
     "TABLE", "namespace.table, or a table's folder",
     "  caulk recover sales.orders\n"
     "  caulk recover sales.orders --from s3://lake/sales/orders\n"
     "  caulk recover sales.orders --from \"$METADATA_FILE\" --unsafe-fixes --dry-run"},
    {Command::kAudit, "Check many tables, at the cost of what changed since the last audit",
     nullptr, nullptr,
     "  caulk audit --state s3://ops/caulk --html audit.html --quiet\n"
     "  caulk audit sales 'logs.*_v2' --exclude sales.tmp --state ~/audits --max-time 2h\n"
     "  caulk audit --state ~/audits --estimate"},
    {Command::kAccept, "Keep findings that an audit has reported from failing later ones", "TABLE",
     "The table, as the audit named it",
     "  caulk accept sales.orders file-missing --state ~/audits --reason 'OPS-412' --until 30d"},
    {Command::kList, "Print the names of a catalog's tables", nullptr, nullptr,
     "  caulk list\n"
     "  caulk list 'sales.*' --exclude '*_tmp'"},
};

CLI::App* AddCommand(CLI::App& parent, std::string_view name, const char* purpose,
                     std::string_view examples) {
  CLI::App* app = parent.add_subcommand(std::string(name), purpose);
  app->footer(fmt::format("Examples:\n{}\n\n{}", examples, kExitStatusHelp));
  return app;
}

/// A command on a table, with the options that the table of options gives it. CLI11 only collects
/// their words, and keeps pointers into this object.
class TableCommand {
 public:
  TableCommand(CLI::App& parent, const CommandHelp& help)
      : command_(help.command),
        app_(AddCommand(parent, options::InfoOf(command_).name, help.purpose, help.examples)) {
    if (help.target != nullptr) {
      app_->add_option(help.target, target_, help.target_help)
          ->type_name("")
          ->check(NotEmpty())
          ->required(command_ != Command::kCheck);  // It has --all.
    }
    for (const options::Option* option : OptionsOf(command_, options::FrontEnd::kCommandLine)) {
      Declare(slots_.emplace_back(Slot{option}));
    }
  }

  Command command() const { return command_; }
  bool chosen() const { return app_->parsed(); }

  int Run(bool asks_for_json) const {
    std::vector<options::GivenOption> given;
    for (const Slot& slot : slots_) {
      if (slot.words == nullptr ? !slot.on : slot.words->empty()) continue;
      given.push_back({slot.option});
      if (slot.words == nullptr) continue;
      for (const std::string& word : slot.words->results()) given.back().values.push_back({word});
    }
    const Result<options::Request> request =
        ParseRequest(command_, target_, std::move(given), options::FrontEnd::kCommandLine);
    return request.ok() ? RunCommand(*request)
                        : Refuse(command_, target_, asks_for_json, request.error());
  }

 private:
  struct Slot {
    const options::Option* option;
    const CLI::Option* words = nullptr;  ///< Null for a switch.
    bool on = false;
  };

  void Declare(Slot& slot) {
    const options::Option& option = *slot.option;
    const std::string name(option.name);
    const std::string help =
        fmt::format("{}{}", option.help, option.type.repeatable() ? "; repeatable" : "");
    CLI::Option* declared = nullptr;
    if (option.type.shape == options::Shape::kSwitch) {
      declared = app_->add_flag(name, slot.on, help);
    } else {
      slot.words = declared = app_->add_option(name, CLI::callback_t(), help);
      if (option.type.repeatable()) declared->take_all();
      if (option.positional() && option.type.repeatable()) declared->allow_extra_args();
      if (!option.positional()) declared->option_text(std::string(option.form));
    }
    if (const options::Heading* heading = option.heading) {
      declared->group(heading->note.empty()
                          ? std::string(heading->title)
                          : fmt::format("{} ({})", heading->title, heading->note));
    }
  }

  Command command_;
  CLI::App* app_;
  std::string target_;
  std::deque<Slot> slots_;
};

CLI::App* AddExplain(CLI::App& parent, ExplainArguments& a) {
  CLI::App* app =
      AddCommand(parent, "explain", "Say what a finding means, how it arises and what to do",
                 "  caulk explain\n"
                 "  caulk explain record-count-wrong");
  app->add_option("NAME", a.name, "A finding's name or code; without one, list them all")
      ->type_name("")
      ->check(NotEmpty());
  app->add_option("--output", a.output, "")
      ->option_text("text|json|markdown")
      ->check(CLI::IsMember({"text", "json", "markdown"}));
  app->add_option("--color", a.color, "Beats NO_COLOR and FORCE_COLOR")
      ->option_text("auto|always|never")
      ->check(CLI::IsMember({"auto", "always", "never"}));
  return app;
}

/// The arguments, with `--flag=` as `--flag ""`, which is refused. CLI11 would take the next word
/// for its value, even `--dry-run`, or turn a switch on.
std::vector<std::string> WordsOf(int argc, char** argv) {
  std::vector<std::string> words;
  bool options_ended = false;
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    options_ended |= word == "--";
    if (!options_ended && word.starts_with("--") && word.find('=') == word.size() - 1) {
      words.emplace_back(word.substr(0, word.size() - 1));
      words.emplace_back();
    } else {
      words.emplace_back(word);
    }
  }
  return words;
}

/// A parse that fails sets no values, and the failure must still come as JSON.
bool AsksForJson(const std::vector<std::string>& words) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--output=json") return true;
    if (i > 0 && words[i - 1] == "--output" && words[i] == "json") return true;
  }
  return false;
}

std::string UnknownCommand(const CLI::App& parent, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : parent.get_subcommands({})) names.push_back(command->get_name());
  return fmt::format("unknown command '{}'{}", word, DidYouMean(word, names));
}

std::string UnknownOption(const CLI::App& command, const std::string& flag) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return "unknown option " + flag + DidYouMean(flag, names);
}

/// What is wrong with the words that no command took, if any. CLI11's own message would repeat the
/// value of a misspelt flag, which can be a secret.
std::optional<std::string> Unexpected(const CLI::App& app) {
  const CLI::App* command = &app;
  while (!command->get_subcommands().empty()) command = command->get_subcommands().front();
  const std::vector<std::string> words = app.remaining(true);
  for (const std::string& word : words) {
    if (word.starts_with("--")) return UnknownOption(*command, word.substr(0, word.find('=')));
    if (word.starts_with('-')) return "unknown option " + word.substr(0, 2);
    if (!command->get_subcommands({}).empty()) return UnknownCommand(*command, word);
  }
  return std::nullopt;
}

/// Turns `help COMMAND` into `COMMAND --help`, which is refused for a command that there is not.
void ResolveHelp(const CLI::App& app, std::vector<std::string>& words) {
  if (words.empty() || words.front() != "help") return;
  words.erase(words.begin());
  const CLI::App* command = &app;
  for (const std::string& word : words) {
    if (word.starts_with('-') || command->get_subcommands({}).empty()) break;
    const auto named =
        command->get_subcommands([&](const CLI::App* each) { return each->get_name() == word; });
    if (named.empty()) return;
    command = named.front();
  }
  words.emplace_back("--help");
}

int Main(int argc, char** argv) {
  CLI::App app("Checks and repairs Apache Iceberg tables, and seals checkpoints.", "caulk");
  app.set_version_flag("--version", fmt::format("caulk {}", Version()));
  app.get_formatter()->column_width(32);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.group("Commands");
  app.require_subcommand(0, 1);
  app.footer(fmt::format("Examples:\n  caulk check sales.orders\n  caulk repair --help\n\n{}",
                         kExitStatusHelp));

  std::deque<TableCommand> commands;
  for (const CommandHelp& help : kCommandHelp) commands.emplace_back(app, help);
  ExplainArguments to_explain;
  const CLI::App* explain = AddExplain(app, to_explain);
  int tool_status = 0;
  AddCheckpointCommand(app, tool_status);
  AddCompletionCommand(app, tool_status);
  app.add_subcommand("help", "Show a command's help")->footer("Example:\n  caulk help check");

  std::vector<std::string> words = WordsOf(argc, argv);
  ResolveHelp(app, words);
  std::string problem;
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
    if (app.get_subcommands().empty()) problem = "name a command, such as check";
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ExtrasError&) {
    problem = Unexpected(app).value_or("too many arguments");
  } catch (const CLI::RequiredError& error) {
    problem = Unexpected(app).value_or(error.what());
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }

  const auto chosen = std::ranges::find_if(commands, &TableCommand::chosen);
  const bool on_table = chosen != commands.end();
  if (!problem.empty()) {
    const auto parsed = app.get_subcommands();
    return Refuse(
        on_table ? chosen->command() : Command::kCheck, "", AsksForJson(words),
        {ErrorKind::kUsage,
         fmt::format("{}{} 'caulk {}--help'", problem, problem.ends_with('?') ? " See" : "; see",
                     parsed.empty() ? "" : parsed[0]->get_name() + " ")});
  }
  if (on_table) return chosen->Run(AsksForJson(words));
  return explain->parsed() ? Explain(to_explain) : tool_status;
}

}  // namespace
}  // namespace caulk::cli

int main(int argc, char** argv) { return caulk::cli::Main(argc, argv); }
