#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "caulk/finding.h"
#include "caulk/options.h"
#include "caulk/result.h"

namespace caulk {

enum class Verdict { kSound, kIncomplete, kDamaged };

std::string_view ToString(Verdict verdict);

/// Findings stay in their sealed checkpoint, so any number of them takes little memory.
class FindingList {
 public:
  virtual ~FindingList() = default;

  /// Visits every finding, in the same order each time.
  virtual Status ForEach(const std::function<void(const Finding&)>& visit) const = 0;
};

struct Counts {
  int64_t entries_checked = 0;
  int64_t entries_unchecked = 0;  ///< Their files gave no answer.
  int64_t entries_skipped = 0;    ///< Left out by a filter or by sampling.
  int64_t entries_incorrect = 0;
  int64_t entries_repaired = 0;
  int64_t manifests_checked = 0;
  int64_t manifests_rewritten = 0;
  int64_t total_rows = 0;       ///< As the metadata records them, before deletes.
  int64_t total_bytes = 0;      ///< Of the live entries.
  int64_t entries_dropped = 0;  ///< Those of `entries_repaired` that leave the table.
  int64_t files_restored = 0;   ///< Of any kind, from a copy or an older version.
  int64_t files_opened = 0;     ///< The data and delete files that this run read.
};

/// The errors and warnings that one release of one engine brought.
struct WriterSummary {
  std::string engine;  ///< Empty if the commits do not say.
  std::string version;
  int64_t findings = 0;
  std::optional<int64_t> first_ms;  ///< The times of the first and the last of those commits.
  std::optional<int64_t> last_ms;
};

/// The findings that share a kind, a severity and a fix.
struct FindingGroup {
  FindingKind kind{};
  Severity severity{};
  FixSafety fix{};
  int64_t count = 0;
  int64_t planned = 0;  ///< How many of them the repair fixes.
  int64_t rows_at_stake = 0;
  std::vector<Finding> examples;  ///< The first few.
  int64_t fresh = 0;              ///< In an audit, how many of them are new.
  int64_t accepted = 0;
};

/// One snapshot's state, from `all_snapshots`.
struct SnapshotHealth {
  int64_t snapshot_id = 0;
  int64_t timestamp_ms = 0;
  std::string operation;
  std::vector<std::string> refs;  ///< The branches and tags that point at it.
  Verdict verdict = Verdict::kSound;
  int64_t errors = 0;
};

/// What a repair does, or would do.
struct PlanSummary {
  int64_t fixes = 0;  ///< 0 means that there is nothing to commit.
  /// "replace", "delete" or "overwrite"; or "metadata", "repoint" or "restore".
  std::string operation;
  int64_t row_change = 0;     ///< Data rows after, less data rows before.
  bool changes_rows = false;  ///< Readers will see other rows than before.
  int64_t fixes_skipped = 0;  ///< Approved, but their entries were gone or changed by the commit.
  std::string folder;         ///< Where the plan is saved, if it is.
  std::string digest;
  std::string tag;            ///< Holds the parent of an unsafe repair for seven days.
  int64_t rows_at_stake = 0;  ///< The most that can be lost or come back, as far as is known.
  bool undoable = false;      ///< Undo can take the commit back.

  // Of a recovery, whose operation is "forward", "register", "go-back", "pick-side" or "rebuild".
  std::string source;                ///< The metadata file or manifest list that it starts from.
  bool unsafe = false;               ///< It needs RecoverOptions::unsafe_fixes.
  std::vector<std::string> details;  ///< What it does, loses and cannot know, a sentence each.
};

/// A snapshot that only one side of a comparison has.
struct LoneCommit {
  int64_t snapshot_id = 0;
  int64_t timestamp_ms = 0;
  std::string operation;
};

struct FileDifference {
  enum class Kind {
    kMissing,  ///< From the copy.
    kDiffers,
    kShared,      ///< The copy's path leads to the table's own file.
    kOnlyInCopy,  ///< The table has lost it.
    kUnchecked,   ///< A side gave no answer.
  };

  Kind kind{};
  std::string file;       ///< Where it is read for the table.
  std::string copy_file;  ///< Where it is read for the copy.
  std::string message;
};

std::string_view ToString(FileDifference::Kind kind);

struct Comparison {
  static constexpr size_t kMaxFilesListed = 100'000;

  std::string copy;
  std::string copy_metadata_location;
  bool finished = false;
  std::vector<LoneCommit> commits_lacking;  ///< The oldest first.
  std::vector<LoneCommit> commits_extra;
  std::vector<std::string> metadata;  ///< What else differs in the metadata, a sentence each.
  int64_t files_compared = 0;
  std::map<FileDifference::Kind, int64_t> file_counts;  ///< Also of those that are not listed.
  std::vector<FileDifference> files;
};

/// How much of a table an audit has proof for, and how old that is.
struct Coverage {
  int64_t files = 0;         ///< Live data and delete files, as far as is known.
  int64_t files_proven = 0;  ///< Those that were read, now or before, and have not changed since.
  std::optional<int64_t> oldest_proof_ms;
  std::optional<int64_t> last_whole_ms;  ///< When an audit last covered the whole table.
  bool is_cut = false;                   ///< The run ended before the table was covered.
};

enum class Command { kCheck, kRepair, kApply, kUndo, kCompare, kRecover, kAudit, kAccept, kList };

struct Report {
  Command command = Command::kCheck;
  std::string table;
  std::string catalog;  ///< Empty for a table that was named by its path.
  std::string branch;
  int format_version = 0;  ///< 0 if the table did not load.
  std::optional<int64_t> snapshot_id;
  Depth depth = Depth::kFooters;

  std::optional<Verdict> verdict;  ///< Of the table as found; absent if the check did not finish.
  bool complete = true;            ///< Everything within the depth gave an answer.
  Counts counts;
  std::vector<FindingGroup> groups;             ///< The gravest first.
  std::shared_ptr<const FindingList> findings;  ///< May be null if there are none.
  std::vector<SnapshotHealth> snapshots;
  std::vector<std::string> not_checked;  ///< What the options left out, a phrase each.
  std::vector<std::string> warnings;     ///< Ignored settings, fixes held back, and the like.

  bool dry_run = false;
  PlanSummary plan;
  std::vector<std::string> repaired_manifests;
  std::optional<bool> committed = false;  ///< Absent if the outcome is unknown.
  std::optional<int64_t> new_snapshot_id;
  std::string metadata_location;  ///< The new one after a commit, else the one that was checked.
  bool detached = false;          ///< `metadata_location` is still to be registered.
  int64_t errors_remaining = 0;   ///< Error findings that still stand when the run ends.

  Traffic traffic;
  double elapsed_seconds = 0;
  std::optional<Error> error;  ///< What stopped the run.

  /// From Compare, which gives no `verdict` and counts its differences in `errors_remaining`.
  Comparison comparison;

  Severity fail_on = Severity::kError;  ///< As in CheckOptions.
  /// What limits the verdict, a few words each, such as "a 5% sample". Empty for a whole check.
  std::vector<std::string> rests_on;
  std::vector<WriterSummary> writers;  ///< The one with most findings first.

  // From Audit.
  Coverage coverage;
  std::shared_ptr<const FindingList> resolved;  ///< What the audit before found, and is gone.
  int64_t resolved_count = 0;
};

/// 0, 1, 2, 3, 4 or 130, as docs/cli.md defines them.
int ExitStatus(const Report& report);

/// The status of a run over many tables: the first in that list that holds for any of them.
int OverallExitStatus(std::span<const Report> reports);

}  // namespace caulk
