#pragma once

#include <map>

#include "evidence/unreferenced.h"

namespace caulk::evidence {

/// Readers match a position delete to its data file letter by letter, and one file has many
/// spellings, such as `file:/a` and `file:///a`. Gives each of `files`, which are by canonical
/// path, the spelling of the deletes that name it, or else that of the table's other data files.
Status Respell(const TableAccess& access, Progress& progress, const UnreferencedSearch& search,
               std::map<std::string, UnreferencedFile>& files);

}  // namespace caulk::evidence
