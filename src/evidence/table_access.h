#pragma once

#include <memory>

#include "caulk/storage.h"
#include "iceberg/table_model.h"
#include "storage/overlay.h"

namespace caulk::evidence {

/// A table as it was loaded, and the way to its files.
struct TableAccess {
  std::shared_ptr<const iceberg::TableModel> table;  ///< Null if its metadata is lost.
  /// In it a lost list or manifest reads as its proven copy, and stand-ins are held in memory.
  std::shared_ptr<storage::Overlay> storage;
  StorageOptions storage_options;  ///< Opens the same files in another process.

  const iceberg::TableMetadata& metadata() const { return table->metadata(); }
};

}  // namespace caulk::evidence
