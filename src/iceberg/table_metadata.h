#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "caulk/storage.h"
#include "iceberg/metadata_form.h"
#include "iceberg/schema.h"

namespace caulk::iceberg {

struct Snapshot {
  int64_t id = 0;
  std::optional<int64_t> parent_id;
  int64_t sequence_number = 0;
  int64_t timestamp_ms = 0;
  std::string manifest_list;  ///< Empty in old v1 snapshots, which have `manifests`.
  std::vector<std::string> manifests;
  Properties summary;  ///< With "operation".
  std::optional<int32_t> schema_id;
  std::optional<int64_t> first_row_id;
  std::optional<int64_t> added_rows;

  /// Empty if the summary lacks the key.
  std::string_view Summary(std::string_view key) const;
};

struct SnapshotRef {
  int64_t snapshot_id = 0;
  bool is_branch = true;
  std::optional<int64_t> min_snapshots_to_keep;
  std::optional<int64_t> max_snapshot_age_ms;
  std::optional<int64_t> max_ref_age_ms;
};

constexpr int32_t kFirstPartitionFieldId = 1000;

struct PartitionField {
  int32_t source_id = 0;
  int32_t field_id = 0;
  std::string name;
  std::string transform;
};

struct PartitionSpec {
  int32_t id = 0;
  std::vector<PartitionField> fields;
  bool lacks_some_ids = false;  ///< Some of its fields have an id, and others none.
};

struct SortField {
  int32_t source_id = 0;
  std::string transform;
};

struct SortOrder {
  int32_t id = 0;
  std::vector<SortField> fields;
};

struct SnapshotLogEntry {
  int64_t timestamp_ms = 0;
  int64_t snapshot_id = 0;

  bool operator==(const SnapshotLogEntry&) const = default;
};

struct StatisticsFile {
  int64_t snapshot_id = 0;
  std::string path;
  int64_t size_bytes = 0;
  int64_t footer_bytes = 0;  ///< Of a Puffin file.
};

/// What a metadata file says where that may be absent or contradict the rest of it.
struct Stated {
  std::optional<int64_t> last_sequence_number;
  std::optional<int64_t> last_updated_ms;
  std::optional<int64_t> last_column_id;
  std::optional<int64_t> last_partition_id;
  std::optional<int64_t> current_schema_id;
  std::optional<int64_t> default_spec_id;
  std::optional<int64_t> default_sort_order_id;
  std::optional<int64_t> current_snapshot_id;
  std::map<std::string, SnapshotRef, std::less<>> refs;
  bool has_refs = false;
  bool has_schema_list = false;  ///< Old v1 files have one `schema`, and so on.
  bool has_spec_list = false;
  bool has_order_list = false;
  std::optional<bool> is_gzip;  ///< Known if it was read from a file.
};

/// A metadata file, read leniently: what breaks the spec but can be understood is left for the
/// check to report.
struct TableMetadata {
  /// The whole document, keys that caulk does not know included.
  std::shared_ptr<const nlohmann::json> document;
  /// The same, with the edits of its blemishes. The members below are read from it.
  std::shared_ptr<const nlohmann::json> reading;
  std::vector<Blemish> blemishes;
  Stated stated;

  int format_version = 0;
  std::string uuid;  ///< May be empty in v1.
  std::string location;
  int64_t last_sequence_number = 0;
  int64_t last_updated_ms = 0;
  std::optional<int64_t> next_row_id;
  Properties properties;
  std::vector<Schema> schemas;
  int32_t current_schema_id = 0;
  std::vector<PartitionSpec> specs;
  std::vector<SortOrder> sort_orders;
  std::vector<Snapshot> snapshots;
  std::map<std::string, SnapshotRef, std::less<>> refs;  ///< Those whose snapshots are listed.
  std::vector<std::string> metadata_log;                 ///< Earlier files, the oldest first.
  std::vector<int64_t> metadata_log_ms;                  ///< Parallel to it.
  std::vector<SnapshotLogEntry> snapshot_log;
  std::vector<StatisticsFile> statistics;
  std::vector<StatisticsFile> partition_statistics;
  bool has_encryption = false;

  const Snapshot* FindSnapshot(int64_t id) const;
  const PartitionSpec* FindSpec(int32_t id) const;
  const Schema& current_schema() const;

  /// Null if there is none.
  const SortOrder* default_sort_order() const;

  /// Whether two items of a list such as "snapshots" are the same in every member.
  bool AreAlike(const char* list, size_t a, size_t b) const;

  /// The snapshot that a branch or tag points at; null if there is none.
  const Snapshot* Head(std::string_view ref) const;

  /// A snapshot and those of its ancestors that are still listed, the newest first.
  std::vector<const Snapshot*> Ancestry(const Snapshot* newest) const;

  std::string_view Property(std::string_view key, std::string_view fallback = {}) const;

  /// Where new manifests and metadata files go, without a final slash.
  std::string MetadataFolder() const;
  std::string DataFolder() const;

 private:
  std::string Folder(std::string_view property, std::string_view name) const;
};

/// kCorrupt for what is no table metadata at all, and kUnsupported for a format version above 3.
Result<std::shared_ptr<const TableMetadata>> ParseTableMetadata(
    nlohmann::json document, std::optional<bool> is_gzip = std::nullopt);

/// The metadata as it is with the edits.
Result<std::shared_ptr<const TableMetadata>> Edited(const TableMetadata& table,
                                                    std::span<const MetadataEdit> edits);

/// Reads a metadata file, gzipped or not. Errors name the file.
Result<std::shared_ptr<const TableMetadata>> ReadTableMetadata(Storage& storage,
                                                               std::string_view path);

nlohmann::json ToJson(const Snapshot& snapshot, int format_version);
nlohmann::json ToJson(const SnapshotRef& ref);

}  // namespace caulk::iceberg
