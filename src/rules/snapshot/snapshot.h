#pragma once

// The rules for a snapshot: pure functions of its list, its summary and its row ids, beside those
// of its ancestors.

#include "evidence/lineage.h"
#include "evidence/lost_list.h"
#include "findings/row_id_claims.h"
#include "rules/manifest/manifest.h"

namespace caulk::rules {

struct SnapshotSubject {
  const iceberg::TableMetadata& table;
  const iceberg::Snapshot& snapshot;
  std::span<const iceberg::ManifestFile> manifests;
  std::span<const ManifestContents> contents;  ///< Parallel to them.
  bool list_has_all_field_ids = true;
  bool lacks_files = false;  ///< A manifest or the list has lost entries, so totals cannot agree.
};

/// The place of a fault of the snapshot as a whole, or of one of its files.
inline TableFault::Place PlaceOf(const iceberg::Snapshot& snapshot, std::string file = "") {
  return {.file = std::move(file), .snapshot_id = snapshot.id};
}

void JudgeListForm(const SnapshotSubject& subject, TableFaults& faults);
void JudgeTotals(const SnapshotSubject& subject, TableFaults& faults);

/// Is shown the snapshot's claims in their order.
class RowIdJudge {
 public:
  RowIdJudge(const SnapshotSubject& subject, TableFaults& faults)
      : subject_(subject), faults_(faults) {}

  void See(const findings::RowIdClaim& claim);

  /// Gives a number above every row id in use.
  int64_t Finish();

 private:
  const SnapshotSubject& subject_;
  TableFaults& faults_;
  int64_t taken_end_ = INT64_MIN;
  int64_t recorded_end_ = 0;
};

/// A list that failed to read with `cause`. `search` is null unless that shows it lost.
void JudgeLostList(const iceberg::TableMetadata& table, const iceberg::Snapshot& snapshot,
                   const Error& cause, const evidence::ListSearch* search, TableFaults& faults);

/// The fix that takes the branch back to the older snapshot that a search has found.
TableFix GoBack(const iceberg::TableMetadata& table, const iceberg::Snapshot& snapshot,
                const evidence::ListSearch& search);

/// Files that the summaries tell of, and that the list lacks.
struct Shortfall {
  iceberg::Totals lost;                        ///< Data files, delete files and data rows.
  const iceberg::Snapshot* culprit = nullptr;  ///< Where they went, if the lists still show it.
  bool is_error = true;                        ///< False if it is only likely.
  bool would_double = false;  ///< With the files listed again, some file is live twice.
};

/// Whether the summaries give reason to read the lineage. `held` is what the manifests hold, and
/// `true_rows` their rows as the files have them.
bool MayFallShort(const iceberg::TableMetadata& table, const iceberg::Snapshot& snapshot,
                  const iceberg::Totals& held, int64_t true_rows);

std::optional<Shortfall> FindShortfall(const iceberg::TableMetadata& table,
                                       std::span<const evidence::ListedCommit> lineage,
                                       int64_t true_rows);

/// `search` is empty unless the snapshot itself is the culprit.
void JudgeShortfall(const iceberg::TableMetadata& table, const iceberg::Snapshot& snapshot,
                    const Shortfall& shortfall, const evidence::ListSearch& search,
                    TableFaults& faults);

}  // namespace caulk::rules
