#pragma once

// Writes the metadata file that follows another, for the catalogs that leave that to their clients.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "catalog/catalog.h"

namespace caulk::catalog {

/// What the name of a metadata file says.
struct MetadataName {
  enum class Style {
    kFolder,   ///< v7.metadata.json
    kCatalog,  ///< 00007-<uuid>.metadata.json
    kOther,
  };
  Style style = Style::kOther;
  int64_t version = -1;
};

/// Adds the snapshot of an update to the document of `base`, and moves its refs.
void AddSnapshot(const iceberg::TableMetadata& base, const TableUpdate& update,
                 nlohmann::json& document);

/// Nothing if the name is not that of a metadata file.
std::optional<MetadataName> ParseMetadataName(std::string_view name);

/// ".metadata.json", or ".gz.metadata.json" if the table asks for gzip.
std::string_view MetadataSuffix(const iceberg::TableMetadata& metadata);

/// A new, unique name in the style of catalogs for the file after `base`.
std::string NextCatalogName(const LoadedTable& base);

/// The latest time that the metadata mentions. No commit may be dated earlier.
int64_t LatestTimeMs(const iceberg::TableMetadata& metadata);

/// The bytes of the file that is `base` with `update` applied, and all else preserved.
/// `base_location` is how the metadata log should name `base`.
Result<std::string> NextMetadata(const iceberg::TableMetadata& base, std::string_view base_location,
                                 const TableUpdate& update);

}  // namespace caulk::catalog
