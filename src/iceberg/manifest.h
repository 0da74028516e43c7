#pragma once

// The records of manifests and manifest lists.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/scalar.h"

namespace caulk::iceberg {

enum class EntryStatus { kExisting, kAdded, kDeleted };
enum class Content { kData, kPositionDeletes, kEqualityDeletes };

/// A list that may be null. Unlike an optional vector it keeps its memory when it is reused.
template <typename T>
struct NullableList {
  bool present = false;
  std::vector<T> items;

  bool operator==(const NullableList&) const = default;
};

/// A statistic by field id. Where an id repeats, the last one counts, as it does in Java.
template <typename V>
struct IdMap : NullableList<std::pair<int32_t, V>> {
  std::optional<V> Find(int32_t id) const {
    const auto found = std::ranges::find(this->items.rbegin(), this->items.rend(), id, kKey);
    return found == this->items.rend() ? std::nullopt : std::optional(found->second);
  }

  /// A map that loses its last item becomes null: Java reads an empty one as "no nulls".
  void Set(int32_t id, const std::optional<V>& value) {
    if (!value) {
      std::erase_if(this->items, [&](const auto& item) { return item.first == id; });
    } else if (const auto found =
                   std::ranges::find(this->items.rbegin(), this->items.rend(), id, kKey);
               found != this->items.rend()) {
      found->second = *value;
    } else {
      this->items.emplace_back(id, *value);
    }
    this->present = !this->items.empty();
  }

 private:
  static constexpr auto kKey = &std::pair<int32_t, V>::first;
};

/// Where an entry is stored: its block's offset, then its index there. Sorts in file order.
enum class EntryPosition : uint64_t {};

inline constexpr int kPositionIndexBits = 24;

inline int64_t BlockOffset(EntryPosition position) {
  return static_cast<int64_t>(static_cast<uint64_t>(position) >> kPositionIndexBits);
}

/// The `data_file` record, which describes delete files too. Its views belong to a reader.
struct ContentFile {
  Content content = Content::kData;
  std::string_view path;
  std::string_view format;
  int32_t spec_id = 0;            ///< From the manifest list.
  std::vector<Scalar> partition;  ///< As stored, which may not fit the spec.
  int64_t record_count = 0;
  int64_t size_bytes = 0;
  IdMap<int64_t> column_sizes;
  IdMap<int64_t> value_counts;
  IdMap<int64_t> null_counts;
  IdMap<int64_t> nan_counts;
  IdMap<std::string_view> lower_bounds;
  IdMap<std::string_view> upper_bounds;
  std::optional<std::string_view> key_metadata;
  NullableList<int64_t> split_offsets;
  NullableList<int64_t> equality_ids;
  std::optional<int64_t> sort_order_id;
  std::optional<int64_t> first_row_id;
  std::optional<std::string_view> referenced_data_file;
  std::optional<int64_t> content_offset;
  std::optional<int64_t> content_size_bytes;
  bool is_misfiled = false;  ///< It is data in a manifest of deletes, or the other way round.

  bool IsDeletionVector() const;

  /// The one data file that a position delete is confined to, if its entry names one.
  std::optional<std::string_view> SingleTarget() const;

  /// Field by field, with a NaN equal to itself.
  bool operator==(const ContentFile& other) const;
};

/// An entry, with its snapshot id and sequence numbers inherited where the spec says so.
struct ManifestEntry {
  EntryPosition position{};
  EntryStatus status = EntryStatus::kExisting;
  std::optional<int64_t> snapshot_id;
  std::optional<int64_t> sequence_number;  ///< Absent only in a corrupt manifest.
  std::optional<int64_t> file_sequence_number;
  ContentFile file;
  /// The rows of earlier entries in this reading that inherit their row ids.
  int64_t inherited_rows_before = 0;
  bool has_unknown_fields = false;  ///< A rewrite would lose something.

  bool is_live() const { return status != EntryStatus::kDeleted; }
};

struct FieldSummary {
  bool contains_null = false;
  std::optional<bool> contains_nan;
  std::optional<std::string> lower;
  std::optional<std::string> upper;

  bool operator==(const FieldSummary&) const = default;
};

/// Files and rows of one status. A v1 list may leave them out.
struct ListedCount {
  std::optional<int64_t> files;
  std::optional<int64_t> rows;

  bool operator==(const ListedCount&) const = default;
};

/// A record of a manifest list.
struct ManifestFile {
  std::string path;
  int64_t length_bytes = 0;
  int32_t spec_id = 0;
  bool holds_deletes = false;
  int64_t sequence_number = 0;
  int64_t min_sequence_number = 0;
  std::optional<int64_t> added_snapshot_id;
  ListedCount existing;
  ListedCount added;
  ListedCount deleted;
  std::optional<std::vector<FieldSummary>> partitions;
  std::optional<std::string> key_metadata;
  std::optional<int64_t> first_row_id;

  int64_t live_files() const {
    return WrappingAdd(existing.files.value_or(0), added.files.value_or(0));
  }
  int64_t live_rows() const {
    return WrappingAdd(existing.rows.value_or(0), added.rows.value_or(0));
  }
  bool operator==(const ManifestFile&) const = default;
};

/// The first row id that readers give a live entry, if its manifest was read from the start.
std::optional<int64_t> FirstRowId(const ManifestFile& manifest, const ManifestEntry& entry);

}  // namespace caulk::iceberg
