#pragma once

// The files that a command writes beside its report.

#include <string>

#include "report/render.h"

namespace caulk::cli {

/// The exit status once output is accounted for: a lost report must not pass for a sound table.
int After(const Status& output, int exit_status);

/// Finds a bad path before a long run, and leaves an earlier file as it is.
Status EnsureWritable(const std::string& path);

Status Save(const std::string& path, const std::function<Status(const report::Sink&)>& write);

/// For a file that a program may read at any time. A link or a device is written through.
Status SaveAtOnce(const std::string& path, std::string_view text);

}  // namespace caulk::cli
