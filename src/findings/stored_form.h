#pragma once

// The stored form of what a check finds, as saved plans hold it (docs/plans.md). The place of a
// member in these lists is its field number, whatever its place or name in its struct. A number is
// never changed or used again: add at the end, and leave archive::kRetired where a member goes.
// tests/released holds plans that every release must read.

#include "base/archive.h"
#include "caulk/checkpoint_store.h"
#include "findings/manifest_contents.h"
#include "findings/scope.h"
#include "findings/selection.h"
#include "findings/table_fault.h"

// clang-format off
namespace caulk {

inline auto Members(Error& v) { return std::tie(v.kind, v.message); }
inline auto Members(FileInfo& v) { return std::tie(v.size_bytes, v.modified_ns, v.etag); }
inline auto Members(PrefixMapping& v) { return std::tie(v.recorded, v.actual); }
inline auto Members(Origin& v) {
  return std::tie(v.writer, v.snapshot_id, v.timestamp_ms, v.operation,      // 1 to 4
                  v.engine, v.version, v.job_id);                            // 5 to 7
}
inline auto Members(Finding& v) {
  return std::tie(v.kind, v.severity, v.fix, v.file, v.manifest,             // 1 to 5
                  v.field_id, v.column, v.recorded, v.actual, v.message,     // 6 to 10
                  v.advice, v.snapshot_id, v.rows_at_stake, v.source,        // 11 to 14
                  v.origin, v.witness);                                      // 15 and 16
}

namespace iceberg {

inline auto Members(FieldSummary& v) {
  return std::tie(v.contains_null, v.contains_nan, v.lower, v.upper);
}
inline auto Members(ManifestFile& v) {
  return std::tie(v.path, v.length_bytes, v.spec_id, v.holds_deletes,        // 1 to 4
                  v.sequence_number, v.min_sequence_number,                  // 5 and 6
                  v.added_snapshot_id, v.existing.files, v.existing.rows,    // 7 to 9
                  v.added.files, v.added.rows,                               // 10 and 11
                  v.deleted.files, v.deleted.rows,                           // 12 and 13
                  v.partitions, v.key_metadata, v.first_row_id);             // 14 to 16
}
inline auto Members(Totals& v) {
  return std::tie(v.records, v.size_bytes, v.data_files, v.delete_files,     // 1 to 4
                  v.position_deletes, v.equality_deletes);                   // 5 and 6
}
inline auto Members(ManifestStats& v) {
  return std::tie(v.files, v.rows, v.min_sequence_number,                    // 1 to 3
                  v.max_sequence_number, v.totals, v.partitions,             // 4 to 6
                  v.partitions_known);                                       // 7
}

}  // namespace iceberg

namespace checkpoint {

inline auto Members(Copy& v) { return std::tie(v.location, v.block); }
inline auto Members(Receipt& v) {
  return std::tie(v.partition, v.checksum, v.size_bytes, v.rows, v.copies);
}

}  // namespace checkpoint

namespace findings {

inline auto Members(Edit& v) { return std::tie(v.field, v.field_id, v.before, v.after); }
inline auto Members(Restore& v) { return std::tie(v.source, v.source_info, v.broken, v.is_proven); }

inline auto Members(Fault& v) {
  return std::tie(v.finding, v.edits, v.rests_on_peers, archive::kRetired,   // 1 to 4
                  v.effect, v.joint_key, v.restore, v.twin_snapshot_id);     // 5 to 8
}
inline auto Members(EntryRef& v) { return std::tie(v.unit, v.manifest, v.position); }
inline auto Members(EntryKey& v) {
  return std::tie(v.path, v.content_offset, v.sequence_number, v.snapshot_id);
}
inline auto Members(EntryRecord& v) {
  return std::tie(v.ref, v.key, v.content, v.partition, v.sighting,          // 1 to 5
                  v.info, v.recorded_rows, v.true_rows, v.faults);           // 6 to 9
}
inline auto Members(Scope& v) {
  return std::tie(v.depth, v.column_metrics, v.backfill, v.for_repair,       // 1 to 4
                  v.files, v.partition, v.sample_percent, v.sample_seed,     // 5 to 8
                  v.since, v.snapshots_since,                                // 9 and 10
                  archive::kRetired, archive::kRetired,                      // 11 and 12
                  v.only_paths, v.opens_deletes, v.restore_from,             // 13 to 15
                  v.since_ms, v.since_branch, v.since_ignored);              // 16 to 18
}
inline auto Members(Selection& v) {
  return std::tie(v.errors, v.warnings, v.notes, v.unsafe, v.only, v.refused, v.restores);
}
inline auto Members(RowIdRange& v) { return std::tie(v.inherited, v.first, v.end, v.recorded_end); }
inline auto Members(RowIdRanges& v) { return std::tie(v.ranges, v.inherited_rows); }
inline auto Members(ManifestHeader& v) {
  return std::tie(v.malformed_key, v.spec_id, v.format_version, v.content);
}

inline auto Members(ManifestContents& v) {
  return std::tie(v.failure, v.size_bytes, v.stats, v.corrected,             // 1 to 4
                  v.has_all_field_ids, v.tuple_fits_a_spec,                  // 5 and 6
                  v.tuple_is_comparable, v.has_unknown_fields,               // 7 and 8
                  v.has_key_metadata, v.mixes_content, v.unsequenced,        // 9 to 11
                  v.selected, v.examined, v.missing, v.row_ids,              // 12 to 15
                  v.unreadable, v.header, v.mistyped_field,                  // 16 to 18
                  v.retypable_field, v.unvouched, v.has_blank_identity,      // 19 to 21
                  v.restorable, v.opened);                                   // 22 and 23
}
inline auto Members(Salvage& v) {
  return std::tie(v.manifest, v.positions, v.checked_as, v.bytes, v.is_adopted);
}
inline auto Members(TableFault& v) {
  Remedy& r = v.remedy;
  return std::tie(v.finding, r.action, v.manifest, r.source, r.salvage,      // 1 to 5
                  r.first_row_id, r.end_row_id, v.blocks_commits,            // 6 to 8
                  r.lost_data_files, r.lost_delete_files, r.lost_rows,       // 9 to 11
                  r.restore);                                                // 12
}

}  // namespace findings
}  // namespace caulk
// clang-format on
