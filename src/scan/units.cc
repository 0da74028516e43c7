#include "scan/units.h"

#include "storage/path.h"

namespace caulk::scan {
namespace {

constexpr int64_t kUnitBytes = 512 << 10;
constexpr int64_t kSliceBytes = 256 << 10;         // Smaller, so that threads finish together.
constexpr int64_t kLeastManifestBytes = 32 << 10;  // What opening a manifest is reckoned to cost.
constexpr int64_t kLargestEntryBytes = 1 << 20;

}  // namespace

std::vector<Unit> CutUnits(const std::vector<iceberg::ManifestFile>& manifests, uint32_t first) {
  std::vector<Unit> units;
  const auto add_unit = [&] {
    const auto index = static_cast<uint32_t>(units.size());
    units.push_back({.index = index, .slot = index});
  };
  int64_t room_bytes = 0;
  for (uint32_t index = first; index < manifests.size(); ++index) {
    // The length may be wrong, so it only guides: the last slice has no end.
    const iceberg::ManifestFile& manifest = manifests[index];
    const int64_t entries = std::clamp<int64_t>(manifest.live_files(), 1, kMaxSlices);
    const int64_t length =
        std::clamp(manifest.length_bytes, kLeastManifestBytes, entries * kLargestEntryBytes);
    if (length <= kUnitBytes) {
      if (length > room_bytes) {
        add_unit();
        room_bytes = kUnitBytes;
      }
      units.back().slices.push_back({index});
      room_bytes -= length;
      continue;
    }
    const int64_t slices = std::min((length + kSliceBytes - 1) / kSliceBytes, kMaxSlices);
    for (int64_t i = 0; i < slices; ++i) {
      add_unit();
      units.back().slices = {
          {index, {length / slices * i, i + 1 < slices ? length / slices * (i + 1) : INT64_MAX}}};
    }
    room_bytes = 0;
  }
  return units;
}

bool IsRemote(const evidence::TableAccess& access, const ScanInput& input) {
  return !input.manifests.empty() &&
         !storage::RemoteScheme(
              storage::ActualPath(input.manifests[0].path, access.storage_options.map_prefix))
              .empty();
}

const iceberg::BoundSpec* TupleSpec(const iceberg::TableModel& table,
                                    const iceberg::ManifestFile& manifest,
                                    const iceberg::EntryDecoder& decoder) {
  const iceberg::BoundSpec* listed = table.FindSpec(manifest.spec_id);
  if (listed == nullptr || decoder.Fits(*listed)) return listed;
  for (const auto& [id, spec] : table.specs()) {
    if (decoder.CanCompare(spec)) return &spec;
  }
  return nullptr;
}

}  // namespace caulk::scan
