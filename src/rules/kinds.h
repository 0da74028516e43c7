#pragma once

// The kinds of finding. Each is defined, with its texts, beside the rule that first reports it.

#include <string>

#include "caulk/finding.h"

namespace caulk::rules {

extern const FindingInfo kFileSizeWrong;
extern const FindingInfo kRecordCountWrong;
extern const FindingInfo kValueCountWrong;
extern const FindingInfo kNullCountWrong;
extern const FindingInfo kNanCountWrong;
extern const FindingInfo kBoundExcludesData;
extern const FindingInfo kBoundMalformed;
extern const FindingInfo kSplitOffsetsWrong;
extern const FindingInfo kBoundLoose;
extern const FindingInfo kColumnSizeStale;
extern const FindingInfo kStatisticAbsent;
extern const FindingInfo kStatisticUndecided;
extern const FindingInfo kFileMissing;
extern const FindingInfo kFileUnreadable;
extern const FindingInfo kFileDuplicate;
extern const FindingInfo kFileOverwritten;
extern const FindingInfo kPartitionValueWrong;
extern const FindingInfo kFileUnchecked;
extern const FindingInfo kFooterWrong;
extern const FindingInfo kDeletionVectorDamaged;
extern const FindingInfo kDeletionVectorDuplicate;
extern const FindingInfo kDeleteMisfiled;
extern const FindingInfo kDeleteRowsInvalid;
extern const FindingInfo kDeleteDangling;
extern const FindingInfo kManifestMissing;
extern const FindingInfo kManifestUnreadable;
extern const FindingInfo kManifestLengthWrong;
extern const FindingInfo kManifestCountsWrong;
extern const FindingInfo kPartitionSummaryWrong;
extern const FindingInfo kManifestNonconforming;
extern const FindingInfo kManifestListMissing;
extern const FindingInfo kMetadataMissing;
extern const FindingInfo kSequenceNumberWrong;
extern const FindingInfo kRowIdOverlap;
extern const FindingInfo kSummaryTotalWrong;
extern const FindingInfo kManifestListIncomplete;
extern const FindingInfo kMetadataMalformed;
extern const FindingInfo kIdRepeated;
extern const FindingInfo kFieldIdReused;
extern const FindingInfo kCounterLow;
extern const FindingInfo kRefWrong;
extern const FindingInfo kLogWrong;
extern const FindingInfo kSchemaInvalid;
extern const FindingInfo kLayoutInvalid;
extern const FindingInfo kPropertyInvalid;
extern const FindingInfo kStatisticsFileDamaged;
extern const FindingInfo kVersionHintWrong;
extern const FindingInfo kLocationElsewhere;
extern const FindingInfo kCommitLeftBehind;
extern const FindingInfo kColumnTypeWrong;
extern const FindingInfo kRequiredColumnNull;
extern const FindingInfo kFieldIdsMissing;
extern const FindingInfo kFieldIdsForeign;
extern const FindingInfo kStatisticOfAbsentColumn;
extern const FindingInfo kPartitionRounded;
extern const FindingInfo kDeleteUnsorted;
extern const FindingInfo kEqualityColumnDropped;
extern const FindingInfo kManifestHeaderWrong;
extern const FindingInfo kPartitionTypeWrong;
extern const FindingInfo kPartitionSourceDropped;
extern const FindingInfo kRemovedOnWrongStatistic;
extern const FindingInfo kCatalogBehind;
extern const FindingInfo kHistoryForked;
extern const FindingInfo kLocationShared;
extern const FindingInfo kFileUnreferenced;
extern const FindingInfo kFileShared;

}  // namespace caulk::rules
