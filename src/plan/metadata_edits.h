#pragma once

// The part of a commit that edits the metadata file, for a repair or its undo.

#include <functional>

#include "catalog/catalog.h"
#include "findings/table_fault.h"

namespace caulk::plan {

/// Edits that the guard has cleared.
struct MetadataDraft {
  std::shared_ptr<const iceberg::TableMetadata> edited;  ///< Null if there is nothing to edit.
  int64_t fixes = 0;
  int64_t skipped = 0;  ///< Approved, but the table has changed there since.
};

/// Drafts the edits for the table as an attempt finds it. `commit_id` is that of the commit's
/// snapshot, or one like it.
using Editor =
    std::function<Result<MetadataDraft>(const catalog::LoadedTable& table, int64_t commit_id)>;

/// Judges the file again, and takes the fixes that are planned among `approved`. kStalePlan if a
/// fault is left under which nothing may be committed.
Result<MetadataDraft> DraftEdits(const catalog::TableHandle& handle,
                                 const catalog::LoadedTable& table,
                                 std::span<const findings::TableFault> approved, int64_t commit_id);

/// The latest repair that edited the metadata file and has not been undone.
struct MetadataRepair {
  int64_t id = 0;
  std::shared_ptr<const iceberg::TableMetadata> before;
  std::shared_ptr<const iceberg::TableMetadata> after;
};

/// Nothing if there is none, or if its two files are no longer kept.
Result<std::optional<MetadataRepair>> FindMetadataRepair(Storage& storage,
                                                         const catalog::LoadedTable& table);

/// Puts back each part of the file that the repair changed, and that nobody has changed since.
Result<MetadataDraft> DraftInverse(const MetadataRepair& repair, const catalog::LoadedTable& table);

}  // namespace caulk::plan
