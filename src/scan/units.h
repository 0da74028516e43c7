#pragma once

// The entries of a check, cut into units of work.

#include <map>
#include <vector>

#include "evidence/table_access.h"
#include "findings/stored_form.h"
#include "formats/avro/container.h"
#include "iceberg/entry_decoder.h"

namespace caulk {
namespace formats {
inline auto Members(AvroSlice& v) { return std::tie(v.begin, v.end, v.at_block); }
}  // namespace formats

namespace scan {

/// The entries to check.
struct ScanInput {
  std::vector<iceberg::ManifestFile> manifests;
  /// For a manifest that stands in for a lost one: the only entries of it that count, sorted.
  std::map<uint32_t, std::vector<iceberg::EntryPosition>> only_entries;
  findings::Scope scope;
  uint32_t units = 0;  ///< How many are inspected together.

  bool has_deletes() const {
    return std::ranges::any_of(manifests, &iceberg::ManifestFile::holds_deletes);
  }
  bool Counts(uint32_t manifest, iceberg::EntryPosition position) const {
    const auto only = only_entries.find(manifest);
    return only == only_entries.end() || std::ranges::binary_search(only->second, position);
  }
};

/// Of one manifest. Saved plans are held to it, so it must never be lowered.
inline constexpr int64_t kMaxSlices = 1 << 14;

struct Slice {
  uint32_t manifest = 0;
  formats::AvroSlice bytes;
};

/// One task's share of the entries: a slice of a big manifest, or several small manifests.
struct Unit {
  uint32_t index = 0;
  std::vector<Slice> slices;
  uint32_t slot = 0;  ///< Its place among the units that are inspected together.
};

/// From the list alone, so that every run cuts alike. Manifests before `first` are left out.
std::vector<Unit> CutUnits(const std::vector<iceberg::ManifestFile>& manifests, uint32_t first = 0);

bool IsRemote(const evidence::TableAccess& access, const ScanInput& input);

/// The spec that a manifest's tuples really have: the listed one if they fit it, else another of
/// the table's, else null.
const iceberg::BoundSpec* TupleSpec(const iceberg::TableModel& table,
                                    const iceberg::ManifestFile& manifest,
                                    const iceberg::EntryDecoder& decoder);

// As with all Members outside findings and plan, these pass only between processes of one release.
inline auto Members(ScanInput& v) {
  return std::tie(v.manifests, v.only_entries, v.scope, v.units);
}
inline auto Members(Slice& v) { return std::tie(v.manifest, v.bytes); }
inline auto Members(Unit& v) { return std::tie(v.index, v.slices, v.slot); }

}  // namespace scan
}  // namespace caulk
