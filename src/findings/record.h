#pragma once

// What a check keeps of an entry with findings. docs/plans.md specifies the stored form.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "caulk/storage.h"
#include "findings/fault.h"
#include "iceberg/table_model.h"

namespace caulk::findings {

/// An entry's place in the snapshot that was checked.
struct EntryRef {
  uint32_t unit = 0;
  uint32_t manifest = 0;
  iceberg::EntryPosition position{};

  auto operator<=>(const EntryRef&) const = default;
};

/// What stays the same when an entry is carried into another manifest.
struct EntryKey {
  std::string path;
  std::optional<int64_t> content_offset;
  std::optional<int64_t> sequence_number;
  std::optional<int64_t> snapshot_id;

  static EntryKey Of(const iceberg::ManifestEntry& entry) {
    return {std::string(entry.file.path), entry.file.content_offset, entry.sequence_number,
            entry.snapshot_id};
  }
  auto operator<=>(const EntryKey&) const = default;
};

/// What came of looking at an entry's file. Saved plans hold these numbers.
enum class Sighting { kNotLooked = 0, kSeen = 1, kMissing = 2, kNoAnswer = 3 };

struct EntryRecord {
  EntryRef ref;
  EntryKey key;
  iceberg::Content content{};
  std::string partition;
  Sighting sighting{};
  FileInfo info;  ///< Of the file, if it was seen.
  int64_t recorded_rows = 0;
  int64_t true_rows = 0;  ///< The recorded rows, where nothing better is known.
  std::vector<Fault> faults;

  /// The record of an entry, still without faults. `spec` is that of its tuple, or null.
  static EntryRecord Blank(const iceberg::ManifestEntry& entry, EntryRef ref,
                           const iceberg::BoundSpec* spec) {
    return {.ref = ref,
            .key = EntryKey::Of(entry),
            .content = entry.file.content,
            .partition = spec ? spec->Format(entry.file.partition) : "",
            .recorded_rows = entry.file.record_count,
            .true_rows = entry.file.record_count};
  }
};

}  // namespace caulk::findings
