#pragma once

#include <memory>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "caulk/result.h"
#include "formats/evidence.h"

namespace caulk::formats {

/// What FileColumn leaves out of an ORC type.
struct OrcColumn {
  uint32_t type_id = 0;  ///< Indexes the file's statistics.
  int precision = 0;
};

struct OrcSchema {
  std::shared_ptr<const FileSchema> schema;
  std::vector<OrcColumn> columns;    ///< Parallel to schema->columns.
  std::set<uint32_t> decimal_types;  ///< Also those within a column that is not listed.
  bool has_local_timestamps = false;
  const char* unscannable = nullptr;  ///< Names a type that would crash or stall a scan.
};

/// Reads the footer's Type messages. Unless `written_in_utc`, timestamps without a zone are
/// ambiguous. Throws protozero's exceptions.
Result<OrcSchema> ReadOrcSchema(std::span<const std::string_view> types, bool written_in_utc);

}  // namespace caulk::formats
