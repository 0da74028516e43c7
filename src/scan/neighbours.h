#pragma once

// The look at what lies beside a table's metadata file.

#include "catalog/catalog.h"
#include "findings/table_fault.h"

namespace caulk::scan {

struct NeighbourCheck {
  findings::TableFaults faults;
  std::optional<std::string> omission;  ///< Says so, if the folder could not be looked at.
};

/// `table` has null metadata if its file is lost. Fails only if it is interrupted.
Result<NeighbourCheck> CheckNeighbours(catalog::TableHandle& handle,
                                       const catalog::LoadedTable& table);

/// kConflict if the catalog is behind, since a commit would fork the table.
Status RequireNotBehind(catalog::TableHandle& handle, const catalog::LoadedTable& table);

/// Whether the user named one metadata file, and not a table that moves on.
bool IsOneFile(const catalog::TableHandle& handle);

}  // namespace caulk::scan
