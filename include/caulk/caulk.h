#pragma once

// Checks and repairs Apache Iceberg tables. A table is named by its folder, by a metadata file,
// or as `namespace.table` in a catalog. No function here throws: see Report::error.

#include <string>
#include <string_view>
#include <vector>

#include "caulk/options.h"
#include "caulk/report.h"

namespace caulk {

std::string_view Version();

/// Compares a table's metadata with its files. Never writes to the table.
Report Check(std::string_view table, const CheckOptions& options = {});

/// Checks, then commits the fixes that the options select, as one snapshot.
Report Repair(std::string_view table, const RepairOptions& options = {});

/// Commits a plan that RepairOptions::save_plan kept.
Report Apply(std::string_view plan_folder, const ApplyOptions& options = {});

/// Commits the inverse of a repair, keeping later commits.
Report Undo(std::string_view table, const UndoOptions& options = {});

/// Points the catalog at the table's right metadata file, or registers the table.
Report Recover(std::string_view table, const RecoverOptions& options = {});

/// Says how a copy differs from its table, in Report::comparison. Never writes to either.
Report Compare(std::string_view table, std::string_view copy, const CompareOptions& options = {});

/// The names of the tables in a namespace and those below it; of the whole catalog if it is empty.
Result<std::vector<std::string>> ListTables(std::string_view name_space,
                                            const TableOptions& options = {});

}  // namespace caulk
