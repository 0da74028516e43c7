// Completion scripts, from the grammar that parses the command line.

#include "cli/completion.h"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include "base/escape.h"
#include "base/text.h"
#include "caulk/finding.h"
#include "cli/console.h"

namespace caulk::cli {
namespace {

/// What may stand in one place.
struct Values {
  std::vector<std::string> words;
  bool files = false;

  std::string Joined() const { return fmt::format("{}", fmt::join(words, " ")); }
};

struct Flag {
  std::string name;
  std::string help;
  std::optional<Values> values;  ///< Absent for a switch.
};

struct Verb {
  std::string path;                                           ///< Such as "caulk checkpoint serve".
  std::vector<std::pair<std::string, std::string>> commands;  ///< Each with its purpose.
  std::vector<Flag> flags;
  Values arguments;
};

bool Has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

/// Goes by how the help spells the value.
Values ValuesOf(const CLI::Option& option) {
  std::string form = option.get_positional() ? option.get_name() : option.get_option_text();
  if (const std::string type = option.get_type_name(); Has(type, "{")) {
    form =
        ReplaceAll(type.substr(type.find('{') + 1, type.find('}') - type.find('{') - 1), ",", "|");
  }
  Values values;
  if (form == "DEPTH") {
    for (const Depth depth : {Depth::kMetadata, Depth::kSizes, Depth::kFooters, Depth::kData})
      values.words.emplace_back(ToString(depth));
  } else if (form.starts_with("NAME") && Has(option.get_description(), "finding")) {
    for (const FindingInfo& kind : AllFindingKinds()) values.words.emplace_back(kind.name);
  } else if (Has(form, "|") && form == ToLower(form)) {
    for (std::string_view rest = form; !rest.empty();)
      values.words.emplace_back(TakeUntil(rest, '|'));
  } else {
    const std::string both = ToLower(form + option.get_name());
    values.files = std::ranges::any_of(std::array{"file", "folder", "dir", "path", "table", "tls-"},
                                       [&](std::string_view word) { return Has(both, word); });
  }
  return values;
}

void Collect(const CLI::App& app, const std::string& path, std::vector<Verb>& verbs) {
  Verb verb{path};
  for (const CLI::Option* option : app.get_options()) {
    const Values values = ValuesOf(*option);
    if (option->get_positional()) {
      verb.arguments.files |= values.files;
      std::ranges::copy(values.words, std::back_inserter(verb.arguments.words));
    } else if (!option->get_lnames().empty()) {
      verb.flags.push_back(
          {"--" + option->get_lnames().front(), option->get_description(),
           option->get_items_expected_max() > 0 ? std::optional(values) : std::nullopt});
    }
  }
  if (path == "caulk help") {
    for (const auto& [name, purpose] : verbs.front().commands) verb.arguments.words.push_back(name);
  }
  for (const CLI::App* command : app.get_subcommands({}))
    verb.commands.emplace_back(command->get_name(), command->get_description());
  verbs.push_back(std::move(verb));
  for (const CLI::App* command : app.get_subcommands({}))
    Collect(*command, path + " " + command->get_name(), verbs);
}

std::string Paths(const std::vector<Verb>& verbs, std::string_view glue) {
  std::string text;
  for (const Verb& verb : verbs) text += fmt::format("{}'{}'", text.empty() ? "" : glue, verb.path);
  return text;
}

std::string Bash(const std::vector<Verb>& verbs) {
  const auto offer = [](const Values& values) {
    return fmt::format("words='{}' files={}", values.Joined(), values.files ? "1" : "");
  };
  std::string after_flag;
  std::string elsewhere;
  for (const Verb& verb : verbs) {
    Values flags;
    for (const Flag& flag : verb.flags) {
      flags.words.push_back(flag.name);
      if (flag.values)
        after_flag +=
            fmt::format("    '{} {}') {} ;;\n", verb.path, flag.name, offer(*flag.values));
    }
    Values arguments = verb.arguments;
    for (const auto& [name, purpose] : verb.commands) arguments.words.push_back(name);
    elsewhere += fmt::format("        '{0}:-'*) {1} ;;\n        '{0}:'*) {2} ;;\n", verb.path,
                             offer(flags), offer(arguments));
  }
  return fmt::format(R"sh(_caulk() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}}
  local command=caulk words= files= i
  if [[ $word == = ]]; then
    word=
  elif [[ $before == = ]]; then
    before=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  for ((i = 1; i < COMP_CWORD; i++)); do
    case "$command ${{COMP_WORDS[i]}}" in
      {}) command+=" ${{COMP_WORDS[i]}}" ;;
    esac
  done
  case "$command $before" in
{}    *)
      case "$command:$word" in
{}      esac
      ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
  [[ -z $files ]] || compopt -o default 2>/dev/null
  return 0
}}
complete -F _caulk caulk
)sh",
                     Paths(verbs, " | "), after_flag, elsewhere);
}

std::string ZshAction(const Values& values) {
  if (values.words.empty()) return values.files ? "_files" : " ";
  return values.files ? fmt::format("{{compadd {}; _files}}", values.Joined())
                      : fmt::format("({})", values.Joined());
}

std::string Zsh(const std::vector<Verb>& verbs) {
  std::string cases;
  for (const Verb& verb : verbs) {
    cases += fmt::format("    '{}')\n", verb.path);
    for (const auto& [name, purpose] : verb.commands)
      cases += fmt::format("      verbs+=({})\n", ForShell(name + ":" + purpose));
    cases += "      _arguments";
    for (const Flag& flag : verb.flags) {
      cases += " \\\n        " +
               ForShell(fmt::format("*{}{}[{}]{}", flag.name, flag.values ? "=" : "",
                                    ReplaceAll(flag.help, "]", "\\]"),
                                    flag.values ? ":value:" + ZshAction(*flag.values) : ""));
    }
    const std::string rest =
        verb.commands.empty() ? ZshAction(verb.arguments) : "{_describe command verbs}";
    cases += fmt::format(" \\\n        {}\n      ;;\n", ForShell("*:argument:" + rest));
  }
  return fmt::format(R"sh(#compdef caulk
_caulk() {{
  local command=caulk
  local -a verbs
  while ((CURRENT > 2)); do
    case "$command $words[2]" in
      {}) command+=" $words[2]" ;;
      *) break ;;
    esac
    shift words
    ((CURRENT--))
  done
  case $command in
{}  esac
}}
if [[ $funcstack[1] == _caulk ]]; then _caulk "$@"; else compdef _caulk caulk; fi
)sh",
                     Paths(verbs, " | "), cases);
}

std::string Fish(const std::vector<Verb>& verbs) {
  std::string script = fmt::format(R"sh(function __caulk_runs
    set -l command caulk
    for word in (commandline -opc)[2..-1]
        contains -- "$command $word" {}
        and set command "$command $word"
    end
    test "$command" = "$argv"
end
complete -c caulk -f
)sh",
                                   Paths(verbs, " "));
  const auto offer = [](const Values& values) {
    return fmt::format("{}{}", values.files ? " -F" : " -f",
                       values.words.empty() ? "" : " -a " + ForShell(values.Joined()));
  };
  for (const Verb& verb : verbs) {
    const std::string start = fmt::format("complete -c caulk -n '__caulk_runs {}'", verb.path);
    script += start + offer(verb.arguments) + "\n";
    for (const auto& [name, purpose] : verb.commands)
      script += fmt::format("{} -a {} -d {}\n", start, name, ForShell(purpose));
    for (const Flag& flag : verb.flags) {
      script += fmt::format("{} -l {}{}{}\n", start, flag.name.substr(2),
                            flag.values ? " -r" + offer(*flag.values) : "",
                            flag.help.empty() ? "" : " -d " + ForShell(flag.help));
    }
  }
  return script;
}

}  // namespace

void AddCompletionCommand(CLI::App& app, int& exit_status) {
  const auto shell = std::make_shared<std::string>();
  CLI::App* command = app.add_subcommand("completion", "Print a shell's completion script");
  command->footer(
      "Examples:\n"
      "  source <(caulk completion bash)\n"
      "  source <(caulk completion zsh)\n"
      "  caulk completion fish | source");
  command->add_option("SHELL", *shell, "")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish"}));
  command->callback([shell, &app, &exit_status] {
    std::vector<Verb> verbs;
    Collect(app, "caulk", verbs);
    Print(*shell == "bash" ? Bash(verbs) : *shell == "zsh" ? Zsh(verbs) : Fish(verbs));
    const Status output = OutputStatus();
    if (!output.ok()) PrintError(output.error());
    exit_status = output.ok() ? 0 : 3;
  });
}

}  // namespace caulk::cli
