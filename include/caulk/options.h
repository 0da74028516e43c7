#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "caulk/finding.h"
#include "caulk/storage.h"

namespace caulk {

struct Report;
class Engine;

/// Hears from a run, and steers it. Calls may come from any thread, but never two at once,
/// except to Cancelled.
class Monitor {
 public:
  virtual ~Monitor() = default;

  /// `total` is 0 where it is not known.
  virtual void OnProgress(std::string_view /*phase*/, int64_t /*done*/, int64_t /*total*/) {}

  /// Asked before the first write, with the report that a dry run would give; and again for each
  /// plan that follows restores. An error (kDeclined, or kUsage where nobody can be asked) ends the
  /// run.
  virtual Status Approve(const Report& /*plan*/) { return {}; }

  virtual bool Cancelled() { return false; }
};

/// How to reach a table. What is set here beats PyIceberg's variables and its file.
struct TableOptions {
  std::string catalog;
  std::string uri;
  std::string warehouse;
  Properties properties;
  std::string branch = "main";
  std::vector<PrefixMapping> map_prefix;
  double max_rate = 0;  ///< Remote requests a second; 0 for no cap.
  int threads = 0;      ///< 0 for every core.
  Monitor* monitor = nullptr;
};

enum class Depth {
  kMetadata,  ///< Touches no data file.
  kSizes,     ///< Adds existence and length.
  kFooters,
  kData,  ///< Decodes every row.
};

std::string_view ToString(Depth depth);
std::optional<Depth> ParseDepth(std::string_view name);

struct CheckOptions : TableOptions {
  Depth depth = Depth::kFooters;
  bool column_metrics = true;
  std::vector<std::string> files;  ///< Only these: whole paths, or their ends after a slash.
  std::vector<std::pair<std::string, std::string>> partition;  ///< Only entries with these values.
  double sample_percent = 100;   ///< The share of files to open. Each run draws anew.
  std::optional<int64_t> since;  ///< Open only files added after this snapshot.
  bool all_snapshots = false;    ///< For Check alone.
  Engine* engine = nullptr;      ///< Runs the work elsewhere; null for this process's threads.
  /// Backups of lost files: FOLDER, a copy of the table's location, or OLD=FOLDER for any prefix.
  std::vector<std::string> restore_from;
  std::optional<int64_t> since_ms;      ///< Open only files added after this time, since 1970.
  std::string since_branch;             ///< Open only files added since the fork from this branch.
  Severity fail_on = Severity::kError;  ///< Findings this grave give exit status 1. Not for Repair.
};

struct CommitOptions {
  bool unsafe_fixes = false;
  bool detached = false;
  bool rebase = true;
  std::string message;
  bool keep_tag = true;  ///< Tag the parent of an unsafe repair, unless tags harm the catalog.
};

struct RepairOptions : CheckOptions, CommitOptions {
  bool dry_run = false;
  bool fix_warnings = false;
  bool backfill = false;
  std::vector<FindingKind> only;  ///< Fix these kinds alone; empty for all.
  std::string save_plan;          ///< A folder to keep the plan in. Implies a dry run.
  std::string adopt;  ///< A file that lists the data files of lost manifests, one on each line.
};

/// The plan names its table and branch. What is set here is added to what it remembers.
struct ApplyOptions : TableOptions, CommitOptions {
  std::string expect_digest;
};

struct UndoOptions : TableOptions {
  std::optional<int64_t> snapshot_id;  ///< The repair to undo; by default the branch's latest.
  bool dry_run = false;
  bool detached = false;
  std::string message;
  bool unsafe_fixes = false;  ///< An undo that drops data files needs it.
  bool keep_tag = true;       ///< As in CommitOptions.
};

struct RecoverOptions : TableOptions {
  std::string from;  ///< A table's folder or a metadata file; empty for the newest descendant.
  bool dry_run = false;
  bool unsafe_fixes = false;  ///< Going back, picking a side of a fork and rebuilding need it.
};

/// `map_prefix` is for the table alone, and `branch` is not used. The copy is reached as the table
/// is, unless it has a catalog or a URI of its own.
struct CompareOptions : TableOptions {
  Depth depth = Depth::kFooters;
  std::string copy_catalog;
  std::string copy_uri;
  Properties copy_properties;
  std::vector<PrefixMapping> copy_map_prefix;
};

}  // namespace caulk
