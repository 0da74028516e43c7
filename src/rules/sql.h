#pragma once

// A table's names and values as SQL that every common dialect reads alike, and never as more than
// a name or a value. What has no such spelling gives nothing.

#include <optional>
#include <string>

#include "base/scalar.h"
#include "iceberg/table_model.h"

namespace caulk::rules {

/// Such as `address."Zip code"`.
std::optional<std::string> SqlName(const iceberg::TableModel& table, const iceberg::Field& column);

/// Dates and times are plain strings, which take the type of the column that they are compared to.
std::optional<std::string> SqlLiteral(const iceberg::Type& type, const Scalar& value);

}  // namespace caulk::rules
