#pragma once

// What one commit is to do to a branch, whether it repairs or undoes.

#include <map>
#include <optional>
#include <vector>

#include "plan/mend.h"
#include "scan/snapshot_check.h"

namespace caulk::plan {

/// The files that were made from a recipe.
struct Written {
  std::vector<iceberg::ManifestFile> manifests;  ///< Less what depends on their snapshot.
  iceberg::Totals totals;
  std::vector<std::string> files;  ///< The manifests, and any Puffin files.
};

inline auto Members(Written& v) { return std::tie(v.manifests, v.totals, v.files); }

/// What becomes of one listed manifest.
struct Change {
  std::optional<size_t> position;  ///< In Revision::manifests; none if it only adds entries.
  std::optional<iceberg::ManifestFile> relisted;  ///< The manifest stays, under this record.
  Recipe recipe;                                  ///< Otherwise this takes its place.
  /// The faults of the manifest itself that it fixes. These go where the manifest goes.
  std::vector<std::pair<FindingKind, Severity>> manifest_fixes;
  bool rests_on_peers = false;  ///< Other entries bear on some of its fixes.
  bool drops_entries = false;
  std::optional<Written> written;
};

/// Approved fixes that the commit leaves out, since the table has moved on.
struct Skipped {
  int64_t fixes = 0;
  int64_t errors = 0;    ///< Those among them whose errors still stand.
  int64_t repaired = 0;  ///< Entries that were counted as repaired.
  int64_t dropped = 0;   ///< Those among them that were to be dropped.
};

/// What a commit does to the rows that readers see.
struct RowEffect {
  int64_t change = 0;  ///< Recorded data rows after, less those before.
  int64_t at_stake = 0;
  bool leave = false;
  bool come_or_change = false;

  bool changes_rows() const { return leave || come_or_change; }
  const char* operation() const {
    return come_or_change ? "overwrite" : leave ? "delete" : "replace";
  }
};

struct Revision {
  int64_t snapshot_id = 0;  ///< The head that it fits.
  int64_t parent_id = 0;    ///< The same, unless the branch goes back to an older snapshot.
  std::vector<iceberg::ManifestFile> manifests;  ///< The parent's, or those that stand in.
  /// It deals with the loss of that head's list or of files of it, so it fits no other head.
  bool pinned = false;
  std::vector<Change> changes;
  findings::Selection selection;
  /// The check that found the faults, for proving them again. Null for an undo.
  std::shared_ptr<const scan::SnapshotCheck> check;

  guard::Premises premises;
  RowEffect unlisted;  ///< Of using another list than the head's own, which the guard cannot see.
  std::map<FindingKind, int64_t> fixes;
  Skipped skipped;

  bool goes_back() const { return parent_id != snapshot_id; }

  /// Whether the head can be read as it is, which a way back to it needs.
  bool head_is_readable() const { return !goes_back() && !premises.list && premises.lost.empty(); }

  std::vector<std::string> ReplacedManifests() const;
};

/// The table, and the means to work on a revision of it.
struct Workshop {
  evidence::TableAccess access;
  scan::Runtime runtime;  ///< Reaches the revision's blocks.
  std::shared_ptr<guard::Guard> guard;

  Workshop(evidence::TableAccess access, scan::Runtime runtime);
};

/// A revision, with what the guard has found that it does.
struct Draft {
  Revision revision;
  guard::Declaration declaration;

  RowEffect effect() const;
};

/// The guard's objections are in the declaration. For the other arguments see Guard::Declare.
Result<Draft> Declare(Revision revision, const Workshop& workshop,
                      const guard::Declaration* approved = nullptr, bool same_edits = false);

}  // namespace caulk::plan
