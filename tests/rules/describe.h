#pragma once

// Faults as the text that cases expect: "sound" if there is none, or else, joined by "; ",
//
//   [#N ]SEVERITY KIND[(COLUMN)]: SAFETY[(ROWS AT STAKE)][ {EDITS or REMEDY}][ [EFFECTS]][ jointly]
//
// #N counts the entries of a path or the manifests of a list, where there are several. A fault
// under which nothing may be committed ends in " blocks", or in " obscures" if no file can be
// judged either.

#include <span>
#include <string>

#include "findings/table_fault.h"
#include "iceberg/table_model.h"

namespace caulk::rules::test {

/// The faults of each entry.
std::string Describe(const iceberg::TableModel& table, std::span<const findings::Faults> entries);

std::string Describe(const findings::TableFaults& faults, bool numbered = false);

}  // namespace caulk::rules::test
