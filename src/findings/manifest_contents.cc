#include "findings/manifest_contents.h"

namespace caulk::findings {

void ManifestContents::Merge(const ManifestContents& next, const iceberg::BoundSpec* spec) {
  if (!failure) failure = next.failure;
  size_bytes = std::max(size_bytes, next.size_bytes);
  stats.Merge(next.stats, spec);
  corrected.Merge(next.corrected, nullptr);
  has_all_field_ids &= next.has_all_field_ids;
  tuple_fits_a_spec &= next.tuple_fits_a_spec;
  tuple_is_comparable &= next.tuple_is_comparable;
  has_unknown_fields |= next.has_unknown_fields;
  has_key_metadata |= next.has_key_metadata;
  mixes_content |= next.mixes_content;
  unsequenced += next.unsequenced;
  selected += next.selected;
  examined += next.examined;
  missing += next.missing;
  unreadable += next.unreadable;
  restorable += next.restorable;
  opened += next.opened;
  if (!header) header = next.header;
  if (!mistyped_field) mistyped_field = next.mistyped_field;
  if (!retypable_field) retypable_field = next.retypable_field;
  unvouched += next.unvouched;
  has_blank_identity |= next.has_blank_identity;
}

}  // namespace caulk::findings
