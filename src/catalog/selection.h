#pragma once

// From the user's patterns to tables.

#include "catalog/backend.h"
#include "caulk/audit.h"

namespace caulk::catalog {

/// A table of the catalog, or one that is named by its path.
struct Target {
  std::string name;
  std::optional<Identifier> id;
};

struct Selection {
  std::shared_ptr<Catalog> catalog;  ///< Null if every pattern is a path.
  std::vector<Target> targets;       ///< By name.
  std::vector<Error> failures;
};

Result<Selection> Select(const TablePatterns& wanted, const TableOptions& options);

/// Whether the patterns would select a table of this name, if the catalog had one.
bool Selects(const TablePatterns& wanted, const std::string& name);

/// The name that Select gives a table.
std::string TargetName(std::string_view table);

/// `catalog` may be null for a path.
Result<std::unique_ptr<TableHandle>> OpenTarget(const Target& target, Catalog* catalog,
                                                const TableOptions& options);

}  // namespace caulk::catalog
