#pragma once

#include <optional>
#include <string>

#include "caulk/storage.h"

namespace caulk::findings {

/// Puts a lost file back where the metadata names it.
struct Restore {
  std::string source;  ///< A copy, or an older version.
  FileInfo source_info;
  std::optional<FileInfo> broken;  ///< What is in its place now, and is to be kept beside.
  bool is_proven = true;  ///< False if it is soft-deleted, and unreadable until it is back.
};

}  // namespace caulk::findings
