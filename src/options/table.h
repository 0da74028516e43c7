#pragma once

// The one declaration of each command's options. The command line's grammar and help, suggested
// commands, Python's keywords and the tables of docs/cli.md all come from it.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "options/value_types.h"

namespace caulk::options {

enum class FrontEnd { kCommandLine, kPython };

/// A group of options in `--help`, and a table in docs/cli.md.
struct Heading {
  std::string_view title;
  std::string_view note;  ///< For `--help`.
};

struct Option {
  std::string_view name;  ///< Such as "--depth". One in capitals is given by position.
  std::string_view form;  ///< How help and docs write its value.
  ValueType type;
  std::vector<Command> commands;
  const Heading* heading = nullptr;  ///< Null unless it is a flag of the command line.
  /// The part of suggested commands that repeats it, if one does.
  std::string EchoedOptions::* echo = nullptr;
  std::string_view help;
  std::string_view docs;  ///< Markdown. Empty where the help says it all.
  std::optional<FrontEnd> only_in;
  std::string_view second_keyword;  ///< Python takes it too, and it beats the first.

  bool positional() const { return !name.starts_with('-'); }

  /// Python's name for it: "--max-rate" gives "max_rate".
  std::string Keyword() const;
};

/// In the order in which they are shown and set.
std::span<const Option> AllOptions();
std::vector<const Option*> OptionsOf(Command command, FrontEnd front_end);

struct CommandInfo {
  Command command;
  std::string_view name;
  decltype(Request::library) defaults;
};

std::span<const CommandInfo> AllCommands();
const CommandInfo& InfoOf(Command command);

}  // namespace caulk::options
