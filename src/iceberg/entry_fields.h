#pragma once

// The fields of a manifest entry, as Iceberg Java writes them and so does caulk.

#include "iceberg/avro_fields.h"

namespace caulk::iceberg {

enum EntryFieldId : int32_t {
  kStatusId = 0,
  kSnapshotIdId = 1,
  kDataFileId = 2,
  kSequenceNumberId = 3,
  kFileSequenceNumberId = 4,
  kFilePathId = 100,
  kFileFormatId = 101,
  kPartitionId = 102,
  kRecordCountId = 103,
  kFileSizeId = 104,
  kBlockSizeId = 105,
  kFileOrdinalId = 106,
  kSortColumnsId = 107,
  kColumnSizesId = 108,
  kValueCountsId = 109,
  kNullCountsId = 110,
  kDistinctCountsId = 111,
  kLowerBoundsId = 125,
  kUpperBoundsId = 128,
  kKeyMetadataId = 131,
  kSplitOffsetsId = 132,
  kContentId = 134,
  kEqualityIdsId = 135,
  kNanCountsId = 137,
  kSortOrderIdId = 140,
  kFirstRowIdId = 142,
  kReferencedDataFileId = 143,
  kContentOffsetId = 144,
  kContentSizeId = 145,
};

inline constexpr FieldSpec kEntryFields[] = {
    {kStatusId, "status", R"("int")", true},
    {kSnapshotIdId, "snapshot_id", R"("long")"},
    {kSequenceNumberId, "sequence_number", R"("long")", false, 2},
    {kFileSequenceNumberId, "file_sequence_number", R"("long")", false, 2},
    {kDataFileId, "data_file", "", true},
};

// clang-format off
#define CAULK_ID_MAP(key, value, type)                                                        \
  R"({"type":"array","logicalType":"map","items":{"type":"record","name":"k)" #key "_v" #value \
  R"(","fields":[{"name":"key","type":"int","field-id":)" #key                                \
  R"(},{"name":"value","type":")" type R"(","field-id":)" #value "}]}}"
// clang-format on

inline constexpr FieldSpec kFileFields[] = {
    {kContentId, "content", R"("int")", true, 2},
    {kFilePathId, "file_path", R"("string")", true},
    {kFileFormatId, "file_format", R"("string")", true},
    {kPartitionId, "partition", "", true},
    {kRecordCountId, "record_count", R"("long")", true},
    {kFileSizeId, "file_size_in_bytes", R"("long")", true},
    {kBlockSizeId, "block_size_in_bytes", R"("long")", true, 1, 1},
    {kColumnSizesId, "column_sizes", CAULK_ID_MAP(117, 118, "long")},
    {kValueCountsId, "value_counts", CAULK_ID_MAP(119, 120, "long")},
    {kNullCountsId, "null_value_counts", CAULK_ID_MAP(121, 122, "long")},
    {kNanCountsId, "nan_value_counts", CAULK_ID_MAP(138, 139, "long")},
    {kLowerBoundsId, "lower_bounds", CAULK_ID_MAP(126, 127, "bytes")},
    {kUpperBoundsId, "upper_bounds", CAULK_ID_MAP(129, 130, "bytes")},
    {kKeyMetadataId, "key_metadata", R"("bytes")"},
    {kSplitOffsetsId, "split_offsets", R"({"type":"array","items":"long","element-id":133})"},
    {kEqualityIdsId, "equality_ids", R"({"type":"array","items":"int","element-id":136})", false,
     2},
    {kSortOrderIdId, "sort_order_id", R"("int")"},
    {kFirstRowIdId, "first_row_id", R"("long")", false, 3},
    {kReferencedDataFileId, "referenced_data_file", R"("string")", false, 2},
    {kContentOffsetId, "content_offset", R"("long")", false, 3},
    {kContentSizeId, "content_size_in_bytes", R"("long")", false, 3},
    // Deprecated: known when read, and never written.
    {kFileOrdinalId, "file_ordinal", "", false, 0, 0},
    {kSortColumnsId, "sort_columns", "", false, 0, 0},
    {kDistinctCountsId, "distinct_counts", "", false, 0, 0},
};

#undef CAULK_ID_MAP

}  // namespace caulk::iceberg
