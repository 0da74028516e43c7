#pragma once

#include <string>
#include <vector>

#include "options/table.h"

namespace caulk::options {

/// An option that the user gave. A switch is given only when it is on, and has no values.
struct GivenOption {
  const Option* option;  ///< One of OptionsOf the command.
  std::vector<Value> values;
};

/// Sets the options in the table's order. An error names the option as the front end spells it.
/// Only on the command line does it repeat a refused value, and never one that may be a secret.
Result<Request> ParseRequest(Command command, std::string target, std::vector<GivenOption> given,
                             FrontEnd front_end, const Vocabulary& vocabulary = {});

}  // namespace caulk::options
