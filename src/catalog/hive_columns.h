#pragma once

// Metastores keep a copy of a table's columns, for people and for grants. Engines do not read it.

#include <string>
#include <utility>
#include <vector>

#include "iceberg/table_metadata.h"

namespace caulk::catalog {

/// The name and Hive's type of each top-level column of the current schema.
std::vector<std::pair<std::string, std::string>> HiveColumns(const iceberg::TableMetadata& table);

}  // namespace caulk::catalog
