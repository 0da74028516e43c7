#pragma once

// The rules for the table: pure functions of its metadata file and its place in the catalog.

#include <fmt/core.h>

#include "evidence/lost_metadata.h"
#include "evidence/statistics_files.h"
#include "rules/manifest/manifest.h"

namespace caulk::rules {

using iceberg::MetadataEdit;
using iceberg::TableMetadata;

struct TableSubject {
  const TableMetadata& table;
  std::string_view metadata_location;
  int64_t now_ms = 0;
  /// What is wrong with each of `statistics`, and then of `partition_statistics`; or empty.
  std::span<const Status> statistics;
};

/// What a fault of the metadata file does.
enum class Harm {
  kUnwelcome,
  kWrong,
  kUnloadable,  ///< Iceberg Java refuses the table, so nothing may be committed while it stands.
  kObscuring,   ///< The same, and there is no telling what its files should hold.
};

/// Takes the faults of one metadata file. Their edits can be applied in this order, whichever of
/// them are chosen: so items are removed from the last to the first, and after other edits in them.
class MetadataFaults {
 public:
  MetadataFaults(const TableSubject& subject, TableFaults& faults)
      : subject_(subject), faults_(faults) {}

  void Add(findings::Claim claim, Harm harm, TableFix fix);

  /// With a safe fix.
  void Mend(findings::Claim claim, Harm harm, std::vector<MetadataEdit> edits, std::string how);

  /// With no fix, since caulk cannot know what was meant.
  void Leave(findings::Claim claim, Harm harm);

 private:
  const TableSubject& subject_;
  TableFaults& faults_;
};

inline MetadataEdit SetNumber(std::string pointer, int64_t number) {
  return {std::move(pointer), std::to_string(number)};
}

/// Runs the rules below, in their order.
void JudgeMetadata(const TableSubject& subject, TableFaults& faults);

/// False if values are missing without which the other rules would only add noise.
bool JudgeMetadataForm(const TableSubject& subject, MetadataFaults& faults);
void JudgeSchemas(const TableMetadata& table, MetadataFaults& faults);
void JudgeLayout(const TableMetadata& table, MetadataFaults& faults);
void JudgeCounters(const TableMetadata& table, MetadataFaults& faults);
void JudgeRefs(const TableMetadata& table, MetadataFaults& faults);
void JudgeLogs(const TableSubject& subject, MetadataFaults& faults);
void JudgeProperties(const TableMetadata& table, MetadataFaults& faults);
void JudgeCommitsLeftBehind(const TableMetadata& table, MetadataFaults& faults);
void JudgeIds(const TableMetadata& table, MetadataFaults& faults);

void JudgeStatisticsFiles(const TableSubject& subject, TableFaults& faults);

/// A number above every row id that the snapshots say that they gave out.
int64_t RowIdsGivenOut(const TableMetadata& table);

void JudgeHint(const catalog::WrongHint& hint, TableFaults& faults);

/// A metadata file whose table records its files in `elsewhere`.
void JudgeLocation(std::string_view metadata_location, std::string_view elsewhere,
                   TableFaults& faults);

/// A metadata file that failed to load with `cause`.
void JudgeLostMetadata(std::string_view location, const Error& cause,
                       const evidence::MetadataSearch& search, TableFaults& faults);

}  // namespace caulk::rules
