#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "caulk/report.h"
#include "plan/revision.h"

namespace caulk::commands {

/// One command on one table.
class Session {
 public:
  /// Runs `work`, and finishes the report however that ends.
  static Report Run(Command command, std::string_view table, const TableOptions& options,
                    const std::function<Status(Session&)>& work);

  Status Open(std::string_view table, const TableOptions& options, bool detached);
  void Take(std::unique_ptr<catalog::TableHandle> opened);

  /// Loads the table. Fails as TableHandle::Load does, and for a branch that the table lacks.
  Status Load();

  /// The branch's snapshot as of the last Load; null if it has none.
  const iceberg::Snapshot* head() const { return table.metadata->Head(branch); }

  /// Loads the table and checks the branch. `prepare` may adjust the request, and may pick another
  /// snapshot. Starts again if the snapshot expires meanwhile, since that is no damage.
  using Prepare = std::function<Status(scan::CheckRequest&, const iceberg::Snapshot*& snapshot)>;
  Result<std::shared_ptr<scan::SnapshotCheck>> CheckBranch(const CheckOptions& options,
                                                           bool for_repair, const Prepare& prepare);

  /// Whether a snapshot is gone from the table as it is now.
  Result<bool> HasExpired(int64_t snapshot_id) const;

  /// Has the monitor, if there is one, approve the report so far.
  Status Approve() const;

  Report report;  ///< Only fill_report.h writes to it, and nothing decides from it.
  std::unique_ptr<catalog::TableHandle> handle;
  catalog::LoadedTable table;
  std::string branch;
  bool is_one_of_many = false;  ///< The options were not written for this table alone.
  Monitor* monitor = nullptr;
  std::shared_ptr<Progress> progress;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

}  // namespace caulk::commands
