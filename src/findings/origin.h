#pragma once

// Which commit brought a finding, and which engine made that commit.

#include <span>
#include <unordered_map>
#include <vector>

#include "caulk/report.h"
#include "findings/record.h"
#include "findings/table_fault.h"

namespace caulk::findings {

/// Whether a finding of this kind is the doing of its origin. Otherwise that commit only added the
/// file or the manifest, and the fault may have come later, as a loss does.
bool BlamesOrigin(FindingKind kind);

/// Adds the commit to what the rules have put in a finding's origin. For one thread.
class Origins {
 public:
  /// `table` is null if it did not load.
  explicit Origins(const iceberg::TableMetadata* table) : table_(table) {}

  Origin Of(const EntryRecord& record, const Fault& fault);
  Origin Of(const TableFault& fault);

 private:
  struct Commit {
    const iceberg::Snapshot* snapshot = nullptr;  ///< Null if it has expired.
    Origin origin;
  };

  const Commit& Find(int64_t snapshot_id);
  std::optional<int64_t> Adder(const EntryKey& entry);
  std::optional<int64_t> Later(int64_t a, int64_t b);

  const iceberg::TableMetadata* table_;
  std::unordered_map<int64_t, Commit> commits_;
};

/// Counts an error or a warning under its engine, or under none if no engine is to blame.
void CountWriter(const Finding& finding, std::vector<WriterSummary>& writers);

/// Adds up those of one engine and version, and keeps the one with most findings first.
void MergeWriters(std::span<const WriterSummary> more, std::vector<WriterSummary>& writers);

}  // namespace caulk::findings
