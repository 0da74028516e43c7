#pragma once

// Which of a check's fixes a repair takes.

#include "plan/revision.h"

namespace caulk::plan {

/// What the taken fixes of entries come to.
struct Tally {
  struct Manifest {
    std::vector<uint32_t> units;  ///< Those whose records hold a taken fix for it.
    bool rests_on_peers = false;
    bool drops_entries = false;
  };

  std::vector<Manifest> manifests;
  std::map<FindingKind, int64_t> fixes;  ///< With those above the entries.
  bool is_unsafe = false;
};

struct Plan {
  std::shared_ptr<const scan::SnapshotCheck> check;  ///< Its own faults say if they are planned.
  findings::Selection selection;
  Tally tally;
  std::vector<bool> replaced;  ///< For each manifest, whether it leaves the list.
  std::vector<std::string> warnings;
  bool needs_snapshot = false;
  /// A plan that restores files does nothing else, so that every commit is planned on the table as
  /// it is.
  int64_t files_to_restore = 0;
  bool leaves_work = false;  ///< After its restores there is more to fix, or to check.

  int64_t fixes() const;

  /// The planned fault with this remedy, or null.
  const findings::TableFault* Find(findings::Remedy::Action action) const;
};

/// Takes the restores that `wanted` selects. If there are none, it takes the other fixes, unless a
/// fault that stays forbids any commit. Fails if the table cannot take the plan.
Result<Plan> MakePlan(const std::shared_ptr<scan::SnapshotCheck>& check,
                      const findings::Selection& wanted);

/// Visits each file that a plan restores once: first those of entries, and last the metadata file.
Status ForEachRestore(
    const Plan& plan,
    const std::function<Status(const std::string& path, const findings::Restore& restore)>& visit);

/// For a plan that needs a snapshot.
Result<Revision> MakeRevision(const Plan& plan);

/// Fails for a spec that the table lacks, or that has a transform under which none may commit.
Result<const iceberg::BoundSpec*> WritableSpec(const iceberg::TableModel& table, int32_t spec_id);

/// A plan, and the commit that it comes to if it has one.
struct Proposed {
  Plan plan;
  std::optional<Draft> draft;
};

/// As MakePlan, but holds back fixes that would give up too many files.
Result<Proposed> Propose(const std::shared_ptr<scan::SnapshotCheck>& check,
                         findings::Selection wanted, const Workshop& workshop);

}  // namespace caulk::plan
