#pragma once

#include <CLI/App.hpp>

namespace caulk::cli {

/// Adds `caulk completion`, whose scripts know every command and option that `app` has when it
/// runs.
void AddCompletionCommand(CLI::App& app, int& exit_status);

}  // namespace caulk::cli
