#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/avro/container.h"
#include "formats/avro/schema.h"
#include "formats/evidence.h"

namespace caulk::formats {

/// The schema of an Avro data file, as columns.
struct AvroColumns {
  static Result<std::unique_ptr<AvroColumns>> Parse(std::string_view json);

  std::string key;  ///< The JSON.
  std::shared_ptr<const AvroSchema> avro;
  std::shared_ptr<const FileSchema> schema;
  std::vector<const AvroNode*> types;  ///< Each column's, with the union that makes it optional.
};

/// Adds a block to a file's row count, which starts at 0, and to its row groups.
Status CountAvroBlock(const AvroBlock& block, FileEvidence& evidence);

}  // namespace caulk::formats
