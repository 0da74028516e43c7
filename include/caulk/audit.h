#pragma once

// Checks a whole catalog at the cost of what has changed. See docs/audit.md. Nothing here throws,
// or writes to a table.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "caulk/options.h"
#include "caulk/report.h"

namespace caulk {

/// A pattern is a table, a namespace, a glob such as "sales.*_v2", or a table's folder.
struct TablePatterns {
  std::vector<std::string> patterns;  ///< None for the whole catalog.
  std::vector<std::string> exclude;
};

struct ListOptions : TableOptions, TablePatterns {};

/// An `engine` gets whole tables. `all_snapshots` is not used.
struct AuditOptions : CheckOptions, TablePatterns {
  std::string state;  ///< A folder in any store.
  int64_t refresh_ms = int64_t{30} * 24 * 60 * 60 * 1000;
  std::optional<int64_t> max_requests;
  std::optional<int64_t> max_bytes;
  std::optional<int64_t> max_time_ms;
  bool estimate = false;  ///< Read no data file, write nothing, and say what a run would cost.
};

/// Of TableOptions, only the branch and the settings of the state's store are used.
struct AcceptOptions : TableOptions {
  std::string state;
  std::vector<FindingKind> kinds;
  std::string reason;
  std::vector<std::string> files;  ///< Only these: whole paths, or their ends after a slash.
  std::optional<int64_t> until_ms;
};

struct TableListing {
  std::string catalog;
  std::vector<std::string> tables;  ///< Sorted.
  std::vector<Error> failures;      ///< Closed namespaces, and patterns that match nothing.
};

/// One run over all its tables.
struct AuditTotals {
  int64_t started_ms = 0;
  double elapsed_seconds = 0;
  int64_t sound = 0;  ///< These four count tables.
  int64_t damaged = 0;
  int64_t incomplete = 0;
  int64_t failed = 0;
  int64_t errors = 0;  ///< These two leave out what is accepted.
  int64_t warnings = 0;
  int64_t fresh = 0;  ///< These four count findings of any severity.
  int64_t known = 0;
  int64_t accepted = 0;
  int64_t resolved = 0;
  int64_t files = 0;
  int64_t files_proven = 0;
  int64_t files_opened = 0;
  Traffic spent;  ///< As the budget counts it, in which a local read is a request too.
};

struct AuditEstimate {
  int64_t files = 0;  ///< To open.
  Traffic traffic;
  double seconds = 0;
  std::string basis;  ///< Of the time, in a few words.
};

struct AuditReport {
  std::string catalog;
  std::vector<Report> tables;  ///< By name.
  AuditTotals totals;
  std::vector<AuditTotals> earlier;  ///< Runs over the same tables, the oldest first.
  std::optional<AuditEstimate> estimate;
  bool budget_ran_out = false;
  Traffic traffic;  ///< Of remote stores, the state's included.
  std::vector<std::string> warnings;
  std::vector<Error> failures;  ///< As in TableListing, and what could not be saved.
  std::optional<Error> error;   ///< What stopped the run.
};

struct Acceptance {
  std::string table;
  int64_t findings = 0;
  std::string file;  ///< Where it is kept. Deleting that takes it back.
};

Result<TableListing> List(const ListOptions& options = {});

AuditReport Audit(const AuditOptions& options);

/// Keeps findings that the last audit of the table reported from failing later ones.
Result<Acceptance> Accept(std::string_view table, const AcceptOptions& options);

/// As docs/cli.md defines it.
int ExitStatus(const AuditReport& audit);
int ExitStatus(const TableListing& listing);

}  // namespace caulk
