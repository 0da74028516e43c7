#pragma once

#include "commands/audit/examine.h"

namespace caulk::commands {

/// Adds to each table's findings what it has in common with the others. The two are parallel.
void AddSharing(std::span<const catalog::Target> targets, std::span<Examined> tables,
                catalog::Catalog* catalog, const TableOptions& options);

}  // namespace caulk::commands
