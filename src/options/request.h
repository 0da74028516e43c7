#pragma once

#include <string>
#include <type_traits>
#include <variant>

#include "caulk/audit.h"
#include "caulk/options.h"
#include "caulk/report.h"

namespace caulk::options {

/// The options that the command line or Python acts on, and that the library never sees.
struct FrontEndOptions {
  bool all_tables = false;
  bool yes = false;
  std::string output = "text";
  std::string color = "auto";
  bool progress = false;
  std::string html;
  std::string engine_path;
  std::string copy;
  std::string metrics;
  bool quiet = false;

  bool json() const { return output == "json"; }
};

/// The user's options as words for the commands that a report suggests. Each is quoted for a
/// shell, free of secrets, and either empty or led by a space.
struct EchoedOptions {
  std::string connection;
  std::string selection;
  std::string fixes;
};

/// One run of a command, with every option parsed.
struct Request : FrontEndOptions {
  Command command = Command::kCheck;
  std::string target;  ///< The table, or the plan's folder.
  std::variant<CheckOptions, RepairOptions, ApplyOptions, UndoOptions, CompareOptions,
               RecoverOptions, AuditOptions, AcceptOptions, ListOptions>
      library;
  EchoedOptions echo;

  /// A struct of options, such as CommitOptions. Null if the command has no such part.
  template <typename Part>
  Part* Find() {
    const auto as_part = [](auto& whole) -> Part* {
      if constexpr (std::is_convertible_v<decltype(&whole), Part*>) return &whole;
      return nullptr;
    };
    Part* own = as_part(*this);
    return own != nullptr ? own : std::visit(as_part, library);
  }
};

}  // namespace caulk::options
