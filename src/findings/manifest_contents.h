#pragma once

#include <optional>

#include "caulk/result.h"
#include "findings/row_ids.h"
#include "iceberg/manifest_stats.h"

namespace caulk::findings {

/// What a manifest's Avro header says of it.
struct ManifestHeader {
  std::string malformed_key;  ///< The first that is not in the spec's form, if any.
  std::optional<int64_t> spec_id;
  std::optional<int64_t> format_version;
  std::string content;
};

/// What reading a manifest, or a slice of one, came to.
struct ManifestContents {
  std::optional<Error> failure;  ///< What was read of it then counts for nothing.
  int64_t size_bytes = 0;
  iceberg::ManifestStats stats;
  iceberg::ManifestStats corrected;  ///< Rows and totals as the files have them.
  bool has_all_field_ids = true;
  bool tuple_fits_a_spec = true;
  bool tuple_is_comparable = true;
  bool has_unknown_fields = false;
  bool has_key_metadata = false;
  bool mixes_content = false;
  int64_t unsequenced = 0;  ///< Live entries with no data sequence number.
  int64_t selected = 0;
  int64_t examined = 0;
  int64_t missing = 0;
  int64_t unreadable = 0;
  RowIdRanges row_ids;  ///< Of a slice. Merge leaves them out: see RowIdClaims.
  std::optional<ManifestHeader> header;
  std::optional<uint32_t> mistyped_field;  ///< Of the partition tuple: see EntryDecoder.
  std::optional<uint32_t> retypable_field;
  int64_t unvouched = 0;  ///< These two are of rules::Remarks.
  bool has_blank_identity = false;
  int64_t restorable = 0;  ///< Entries whose lost files have a copy.
  int64_t opened = 0;      ///< Files that this run read.

  /// Appends the next slice.
  void Merge(const ManifestContents& next, const iceberg::BoundSpec* spec);
};

}  // namespace caulk::findings
