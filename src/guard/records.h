#pragma once

// What can be told from the records of a new list alone. Each gives the reason to refuse it, if
// any.

#include <optional>
#include <span>
#include <string>

#include "iceberg/manifest.h"
#include "iceberg/table_metadata.h"

namespace caulk::guard {

/// A manifest that is kept must have the record that was declared, but for what that left unknown.
std::optional<std::string> FaultInKept(std::span<const iceberg::ManifestFile> declared,
                                       std::span<const iceberg::ManifestFile> stored);

/// In format version 3 every data manifest has a first row id, and those that get one now have
/// ranges of their own, from `next-row-id` on.
std::optional<std::string> FaultInRowIds(const iceberg::TableMetadata& table,
                                         std::span<const iceberg::ManifestFile> before,
                                         std::span<const iceberg::ManifestFile> stored);

}  // namespace caulk::guard
