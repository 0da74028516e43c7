// Gathers the kinds for reports, `caulk explain` and docs/findings.md.

#include "rules/kinds.h"

#include <algorithm>

#include "base/text.h"

namespace caulk {

std::span<const FindingInfo> AllFindingKinds() {
  using namespace rules;
  // In the order of FindingKind.
  static const FindingInfo kKinds[] = {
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
  return kKinds;
}

const FindingInfo& Describe(FindingKind kind) {
  return AllFindingKinds()[static_cast<size_t>(kind)];
}

const FindingInfo* FindFindingKind(std::string_view name_or_code) {
  const std::span<const FindingInfo> kinds = AllFindingKinds();
  const auto found = std::ranges::find_if(kinds, [&](const FindingInfo& info) {
    return EqualsIgnoreCase(info.name, name_or_code) || EqualsIgnoreCase(info.code, name_or_code);
  });
  return found == kinds.end() ? nullptr : &*found;
}

std::string_view ToString(Severity severity) {
  constexpr std::string_view kNames[] = {"note", "warning", "error"};
  return kNames[static_cast<size_t>(severity)];
}

std::string_view ToString(FixSafety fix) {
  constexpr std::string_view kNames[] = {"none", "manual", "unsafe", "safe"};
  return kNames[static_cast<size_t>(fix)];
}

std::string_view ToString(FindingStatus status) {
  constexpr std::string_view kNames[] = {"new", "known", "accepted"};
  return kNames[static_cast<size_t>(status)];
}

}  // namespace caulk
