#pragma once

// What two metadata files, lists or entries say, once the copy's paths are accounted for.

#include <string>
#include <vector>

#include "caulk/report.h"
#include "commands/compare/side.h"
#include "iceberg/manifest.h"

namespace caulk::commands::compare {

/// Fills the commits and the `metadata` of a comparison.
void CompareMetadata(const Sides& sides, Comparison& out);

/// The files of table and partition statistics.
std::vector<std::string> StatisticsFiles(const iceberg::TableMetadata& table);

bool IsSameList(const Renaming& rename, std::vector<iceberg::ManifestFile> table,
                const std::vector<iceberg::ManifestFile>& copy);

/// What differs, such as "record count"; empty if nothing does. Row ids are left to the caller.
std::string_view EntryDifference(const Renaming& rename, const iceberg::ManifestEntry& table,
                                 const iceberg::ManifestEntry& copy);

}  // namespace caulk::commands::compare
