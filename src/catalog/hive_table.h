#pragma once

// A metastore's definition of a table: the struct Table of hive_metastore.thrift.

#include <cstdint>
#include <string_view>

#include "catalog/catalog.h"
#include "catalog/thrift.h"

namespace caulk::catalog {

/// A `map<string, string>`.
ThriftValue ToThrift(const Properties& properties);

Properties HiveParameters(const ThriftValue& table);

/// Whether it is an Iceberg table, and no view or table of Hive's own.
bool IsIcebergTable(const ThriftValue& table);

/// The definition pointed at `location`, which holds `metadata`. It describes the current snapshot
/// as Iceberg's Java library does, in texts of up to `longest_text` bytes. All else stays.
ThriftValue Repointed(ThriftValue table, std::string_view location,
                      const iceberg::TableMetadata& metadata, size_t longest_text);

/// The definition of an external table at `file`, as Iceberg's Java library would make it.
ThriftValue NewHiveTable(std::string_view database, std::string_view name, std::string_view owner,
                         const LoadedTable& file, size_t longest_text);

}  // namespace caulk::catalog
