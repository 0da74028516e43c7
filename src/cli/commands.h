#pragma once

// Each of these prints its result and returns the exit status.

#include <string>

#include "options/request.h"

namespace caulk::cli {

int RunCommand(const options::Request& request);

struct ExplainArguments {
  std::string name;  ///< Empty to list every finding.
  std::string output = "text";
  std::string color = "auto";
};

int Explain(const ExplainArguments& arguments);

/// Reports an error that came before any table was opened.
int Refuse(Command command, const std::string& target, bool as_json, const Error& error);

}  // namespace caulk::cli
