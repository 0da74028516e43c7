#pragma once

#include <memory>

#include "caulk/storage.h"
#include "iceberg/table_model.h"

namespace caulk::evidence {

/// A table as it was loaded, and the way to its files.
struct TableAccess {
  std::shared_ptr<const iceberg::TableModel> table;  ///< Null if its metadata is lost.
  std::shared_ptr<Storage> storage;
  StorageOptions storage_options;  ///< Opens the same files in another process.

  const iceberg::TableMetadata& metadata() const { return table->metadata(); }
};

}  // namespace caulk::evidence
