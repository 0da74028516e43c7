#pragma once

// A check of one snapshot: everything that its report and its repair are made from.

#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "evidence/table_access.h"
#include "findings/manifest_contents.h"
#include "findings/record.h"
#include "findings/scope.h"
#include "findings/table_fault.h"
#include "rules/snapshot/snapshot.h"
#include "scan/runtime.h"

namespace caulk::scan {

struct SnapshotCheck {
  evidence::TableAccess access;
  Runtime runtime;  ///< Reaches the records.
  findings::Scope scope;
  std::string metadata_location;
  std::optional<int64_t> snapshot_id;

  /// The list, and after it the manifests whose entries stand in for those of lost ones.
  std::vector<iceberg::ManifestFile> manifests;
  size_t stand_ins = 0;
  std::vector<findings::ManifestContents> contents;  ///< Parallel to the manifests.
  std::vector<checkpoint::Receipt> records;          ///< The sealed EntryRecords of each unit.
  findings::TableFaults faults;
  bool list_has_unknown_fields = false;
  int64_t row_id_end = 0;  ///< Above every row id in use.

  std::span<const iceberg::ManifestFile> list() const {
    return std::span(manifests).first(manifests.size() - stand_ins);
  }

  /// Whether it calls a file, a manifest or the list missing.
  bool FoundMissing() const;
  /// If so, `access.table` is null or was read from a copy.
  bool HasLostMetadata() const;

  /// Visits the final records of the manifests that could be read.
  Status ForEachRecord(const std::function<Status(findings::EntryRecord&)>& visit) const;
};

struct CheckRequest {
  findings::Scope scope;
  std::shared_ptr<Progress> progress;
  int threads = 0;  ///< 0 to choose.
  Engine* engine = nullptr;
  Memo* memo = nullptr;
  /// Keeps each unit's results, and gives back those of an interrupted run.
  std::shared_ptr<checkpoint::BlockStore> journal;
  /// If present, only the manifests with these paths are checked, and nothing above them.
  std::optional<std::set<std::string>> only_manifests;
  bool adopts = false;  ///< Unreferenced files are searched for those of lost manifests.
  std::vector<std::string> named_files;  ///< If any, these are adopted and no others.
  /// From the check of another snapshot. It is of no use with an engine, or to a check that adopts.
  Carryover* carryover = nullptr;
};

/// `metadata` is null for a table that does not load.
evidence::TableAccess AccessTo(const catalog::TableHandle& handle,
                               std::shared_ptr<const iceberg::TableMetadata> metadata);

/// `snapshot` may be null, for a branch with none.
Result<SnapshotCheck> CheckSnapshot(const catalog::TableHandle& handle,
                                    const catalog::LoadedTable& table,
                                    const iceberg::Snapshot* snapshot, const CheckRequest& request);

/// The files that a snapshot's list lacks, if any. `held` is parallel to the list.
Result<std::optional<rules::Shortfall>> LookForShortfall(
    const evidence::TableAccess& access, Progress& progress, const iceberg::Snapshot& snapshot,
    std::span<const iceberg::ManifestFile> list, std::span<const iceberg::Totals> held,
    std::optional<int64_t> true_rows = std::nullopt);

}  // namespace caulk::scan
