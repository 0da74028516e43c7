#include "guard/records.h"

#include <map>
#include <set>

namespace caulk::guard {
namespace {

using iceberg::ManifestFile;

bool Completes(const ManifestFile& stored, ManifestFile declared) {
  if (!declared.added_snapshot_id) declared.added_snapshot_id = stored.added_snapshot_id;
  if (!declared.first_row_id || declared.holds_deletes) declared.first_row_id = stored.first_row_id;
  const auto counts = {&ManifestFile::added, &ManifestFile::existing, &ManifestFile::deleted};
  if (std::ranges::any_of(counts, [&](auto count) {
        return !(declared.*count).files || !(declared.*count).rows;
      })) {
    for (const auto count : counts) declared.*count = stored.*count;
  }
  return stored == declared;
}

}  // namespace

std::optional<std::string> FaultInKept(std::span<const ManifestFile> declared,
                                       std::span<const ManifestFile> stored) {
  std::multimap<std::string_view, const ManifestFile*> by_path;
  for (const ManifestFile& manifest : declared) by_path.emplace(manifest.path, &manifest);
  for (const ManifestFile& manifest : stored) {
    const auto [first, end] = by_path.equal_range(manifest.path);
    if (first != end && std::none_of(first, end, [&](const auto& item) {
          return Completes(manifest, *item.second);
        })) {
      return manifest.path + ": the new list has another record for it than was planned";
    }
  }
  return std::nullopt;
}

std::optional<std::string> FaultInRowIds(const iceberg::TableMetadata& table,
                                         std::span<const ManifestFile> before,
                                         std::span<const ManifestFile> stored) {
  if (table.format_version < 3) return std::nullopt;
  std::set<std::string_view> had_ids;
  for (const ManifestFile& manifest : before) {
    if (manifest.first_row_id) had_ids.insert(manifest.path);
  }
  std::multimap<std::pair<int64_t, int64_t>, std::string_view> fresh;  // First ids, and rows.
  for (const ManifestFile& manifest : stored) {
    if (manifest.holds_deletes || had_ids.contains(manifest.path)) continue;
    if (!manifest.first_row_id) return manifest.path + ": its rows would have no ids";
    fresh.emplace(std::pair(*manifest.first_row_id, std::max<int64_t>(manifest.live_rows(), 0)),
                  manifest.path);
  }
  Int128 next = table.next_row_id.value_or(0);
  for (const auto& [range, path] : fresh) {
    if (range.first < next) return std::string(path) + ": it would get row ids that are taken";
    next = Int128{range.first} + range.second;
  }
  return std::nullopt;
}

}  // namespace caulk::guard
