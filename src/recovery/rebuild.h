#pragma once

// Makes a table's metadata from its newest manifest list and the headers of its manifests.

#include "recovery/recovery.h"

namespace caulk::recovery {

struct Rebuilt {
  evidence::MetadataFile file;  ///< Its path is that of the list.
  std::vector<std::string> details;
};

/// `list` names the newest list; if it is empty, the lists in `folder` must leave no doubt. `lost`
/// is the file that the catalog points at, and `uuid` the table's; either may be empty.
Result<Rebuilt> Rebuild(const Site& site, const std::string& folder, const std::string& list,
                        const std::string& lost, const std::string& uuid);

/// `earlier`, with the commit that `list` tells of on top of the branch. kUsage unless that commit
/// follows the branch's head and fits its schemas.
Result<Rebuilt> Continue(const Site& site, const evidence::MetadataFile& earlier,
                         const std::string& list, const std::string& lost);

/// kUsage: `problem`, and then the files on lines of their own.
Error NameOneOf(std::string_view problem, std::vector<std::string> paths);

}  // namespace caulk::recovery
