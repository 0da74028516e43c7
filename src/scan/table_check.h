#pragma once

// The check of what lies above the snapshots: the metadata file, its statistics and its place.

#include "scan/snapshot_check.h"

namespace caulk::scan {

/// The faults of the file by itself, and with `opens_statistics` those of its statistics files.
findings::TableFaults CheckMetadata(const catalog::TableHandle& handle,
                                    const catalog::LoadedTable& table, bool opens_statistics);

/// CheckSnapshot, with the faults of the table as a whole before its own.
Result<SnapshotCheck> CheckTable(catalog::TableHandle& handle, const catalog::LoadedTable& table,
                                 const iceberg::Snapshot* snapshot, const CheckRequest& request);

/// The check of a table whose metadata file failed to load with `cause`.
Result<SnapshotCheck> CheckLostTable(catalog::TableHandle& handle, const Error& cause,
                                     std::string_view branch, const CheckRequest& request);

}  // namespace caulk::scan
