#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace caulk {

enum class Severity {
  kNote,     ///< The evidence cannot tell, or no read is harmed.
  kWarning,  ///< Proven and unwelcome, but legal, or still written by stock Java.
  kError,    ///< Proven, and it can change a result or break a read.
};

enum class FixSafety {
  kNone,
  kManual,  ///< Advice only.
  kUnsafe,  ///< Can lose rows or history; needs RepairOptions::unsafe_fixes.
  kSafe,
};

/// Saved plans hold these numbers: add at the end, and never reuse one.
enum class FindingKind {
  kFileSizeWrong,
  kRecordCountWrong,
  kValueCountWrong,
  kNullCountWrong,
  kNanCountWrong,
  kBoundExcludesData,
  kBoundMalformed,
  kSplitOffsetsWrong,
  kBoundLoose,
  kColumnSizeStale,
  kStatisticAbsent,
  kStatisticUndecided,
  kFileMissing,
  kFileUnreadable,
  kFileDuplicate,
  kFileOverwritten,
  kPartitionValueWrong,
  kFileUnchecked,
  kFooterWrong,
  kDeletionVectorDamaged,
  kDeletionVectorDuplicate,
  kDeleteMisfiled,
  kDeleteRowsInvalid,
  kDeleteDangling,
  kManifestMissing,
  kManifestUnreadable,
  kManifestLengthWrong,
  kManifestCountsWrong,
  kPartitionSummaryWrong,
  kManifestNonconforming,
  kManifestListMissing,
  kMetadataMissing,
  kSequenceNumberWrong,
  kRowIdOverlap,
  kSummaryTotalWrong,
  kManifestListIncomplete,
  kMetadataMalformed,
  kIdRepeated,
  kFieldIdReused,
  kCounterLow,
  kRefWrong,
  kLogWrong,
  kSchemaInvalid,
  kLayoutInvalid,
  kPropertyInvalid,
  kStatisticsFileDamaged,
  kVersionHintWrong,
  kLocationElsewhere,
  kCommitLeftBehind,
  kColumnTypeWrong,
  kRequiredColumnNull,
  kFieldIdsMissing,
  kFieldIdsForeign,
  kStatisticOfAbsentColumn,
  kPartitionRounded,
  kDeleteUnsorted,
  kEqualityColumnDropped,
  kManifestHeaderWrong,
  kPartitionTypeWrong,
  kPartitionSourceDropped,
  kRemovedOnWrongStatistic,
  kCatalogBehind,
  kHistoryForked,
  kLocationShared,
  kFileUnreferenced,
  kFileShared,
};

/// One row of the table that feeds reports, `caulk explain` and docs/findings.md.
struct FindingInfo {
  FindingKind kind;
  std::string_view code;     ///< Such as "STA002".
  std::string_view name;     ///< Such as "record-count-wrong".
  Severity severity;         ///< The usual one. A finding carries its own.
  std::string_view summary;  ///< One line: what is wrong.
  std::string_view impact;   ///< What readers suffer.
  std::string_view cause;    ///< How it arises.
  std::string_view remedy;   ///< What a repair does, or what to do.
};

std::span<const FindingInfo> AllFindingKinds();
const FindingInfo& Describe(FindingKind kind);

/// Looks up a name or a code, in any letter case. Null if there is none.
const FindingInfo* FindFindingKind(std::string_view name_or_code);

std::string_view ToString(Severity severity);
std::string_view ToString(FixSafety fix);

/// The commit that brought a fault, as far as the table still tells. What is unknown is empty.
struct Origin {
  std::optional<int64_t> snapshot_id;
  std::optional<int64_t> timestamp_ms;
  std::string operation;
  std::string engine;  ///< Such as "flink".
  std::string version;
  std::string job_id;
  std::string writer;  ///< The library that wrote the file, as the file says.

  bool operator==(const Origin&) const = default;
};

/// What an audit's ledger says of a finding.
enum class FindingStatus { kNew, kKnown, kAccepted };

std::string_view ToString(FindingStatus status);

/// One fault. Text fields are empty where they do not apply, and hold the table's own bytes:
/// escape them for wherever they are shown.
struct Finding {
  FindingKind kind{};
  Severity severity{};
  FixSafety fix{};
  std::string file;
  std::string manifest;
  std::optional<int32_t> field_id;
  std::string column;
  std::optional<std::string> recorded;  ///< Decoded: dates as dates, decimals with their point.
  std::optional<std::string> actual;
  std::string message;    ///< Stands by itself beside the file and the column.
  std::string advice;     ///< What this fix puts at stake or what to do, beyond the kind's remedy.
  std::string partition;  ///< Such as "day=2026-03-14".
  std::optional<int64_t> snapshot_id;  ///< The snapshot that added the entry or the manifest.
  int64_t rows_at_stake = 0;           ///< Rows that the fix hides or brings back.
  bool planned = false;                ///< This repair includes the fix.
  std::string source;  ///< The copy or the older version from which the fix restores the file.
  Origin origin;
  std::string witness;  ///< A SQL filter to which the fault gives a wrong answer, if one is known.
  std::optional<FindingStatus> status;  ///< From an audit alone.
};

}  // namespace caulk
