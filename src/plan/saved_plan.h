#pragma once

// A plan in a folder, as a sealed checkpoint. docs/plans.md specifies the format.

#include "plan/plan.h"

namespace caulk::plan {

/// What a plan holds beside its records. Members are only ever added at the end.
struct PlanHeader {
  int64_t format_version = 0;
  std::string caulk_version;
  catalog::TableDescription description;
  std::vector<PrefixMapping> map_prefix;
  std::string table_uuid;
  int table_format_version = 0;
  std::string branch;
  bool detached = false;
  std::string message;
  findings::Selection selection;
  findings::Scope scope;
  std::string metadata_location;
  std::optional<int64_t> snapshot_id;
  std::vector<iceberg::ManifestFile> manifests;
  std::vector<findings::ManifestContents> contents;
  std::vector<findings::TableFault> faults;
  int64_t row_id_end = 0;
  int64_t unit_count = 0;
  std::vector<uint32_t> units;  ///< The unit of each partition. The others have no record.
  std::string text;             ///< The readable summary.
  size_t stand_ins = 0;
};

/// The folder that a run is to save its plan in, and the work that an interrupted run left there.
class PlanFolder {
 public:
  /// Refuses a folder that holds anything but a plan.
  static Result<PlanFolder> Open(std::string_view path, const TableOptions& options);

  /// Gives the check its journal. Goes back to an interrupted run's snapshot and sample, if that
  /// run had the same table and options; otherwise discards its work.
  Status Resume(const catalog::TableHandle& handle, const iceberg::TableMetadata& table,
                std::string_view branch, scan::CheckRequest& request,
                const iceberg::Snapshot*& snapshot);

  /// Replaces any earlier plan, and gives the new one's digest. The journal goes, and `check` reads
  /// its records from the plan from then on.
  Result<std::string> Save(const findings::Selection& selection, scan::SnapshotCheck& check,
                           const catalog::TableHandle& handle, const RepairOptions& options,
                           std::string text);

 private:
  PlanFolder(std::string path, std::shared_ptr<Storage> storage);

  std::string path_;
  std::shared_ptr<Storage> storage_;
  std::shared_ptr<checkpoint::BlockStore> journal_;
};

struct SavedPlan {
  PlanHeader header;
  std::string digest;
  std::vector<checkpoint::Receipt> records;  ///< Of each unit.
  TaskBlocks blocks;                         ///< A private copy, which nobody can alter meanwhile.
};

/// Reads and verifies all of a plan. One that was altered is kStalePlan.
Result<SavedPlan> LoadPlan(std::string_view path, const TableOptions& options);

}  // namespace caulk::plan
