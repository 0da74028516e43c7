#pragma once

// Which of the files in a table's metadata folder is the current one.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"

namespace caulk::catalog {

inline constexpr std::string_view kVersionHint = "version-hint.text";

struct FolderHead {
  Pointer pointer;  ///< The file may be missing, if the version hint names it.
  std::vector<std::string> warnings;
  std::optional<WrongHint> wrong_hint;
};

/// Lists the folder. kUsage if it holds no metadata, or if several files could be the head.
Result<FolderHead> FindHead(Storage& storage, std::string_view metadata_folder);

/// The path of `v<version>.metadata.json` in any of its three spellings, if there is such a file.
Result<std::optional<std::string>> FindVersion(Storage& storage, std::string_view metadata_folder,
                                               int64_t version);

}  // namespace caulk::catalog
