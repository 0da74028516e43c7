#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "iceberg/table_metadata.h"
#include "iceberg/transform.h"

namespace caulk::iceberg {

/// The reserved columns of a position delete file.
inline constexpr int32_t kDeletePathId = 2147483546;
inline constexpr int32_t kDeletePositionId = 2147483545;

/// Which statistics the table wants written for a column.
struct MetricsMode {
  enum class Level { kNone, kCounts, kBounds };
  Level level = Level::kBounds;
  int64_t truncate_length = 16;  ///< INT32_MAX under `full`.
};

struct Column : Field {
  MetricsMode mode;
};

struct BoundPartitionField : PartitionField {
  Transform bound;
  int column = -1;  ///< Index of the source in TableModel::columns; -1 if no schema has it.
};

struct BoundSpec {
  int32_t id = 0;
  std::vector<BoundPartitionField> fields;

  /// An equality delete under such a spec applies to the whole table.
  bool IsUnpartitioned() const;

  /// Such as "day=2026-03-14/region=eu".
  std::string Format(std::span<const Scalar> tuple) const;
};

/// One level of `schema.name-mapping.default`.
struct NameMapping {
  std::optional<int32_t> field_id;
  std::vector<std::string> names;
  std::vector<NameMapping> children;

  const NameMapping* Child(std::string_view name) const;
};

inline constexpr std::string_view kNameMappingKey = "schema.name-mapping.default";

std::optional<NameMapping> ParseNameMapping(std::string_view text);

/// A table's metadata, indexed for judging its files.
class TableModel {
 public:
  explicit TableModel(std::shared_ptr<const TableMetadata> metadata);

  const TableMetadata& metadata() const { return *metadata_; }

  /// The columns of every schema, dropped ones too, each with its latest name and type.
  const std::vector<Column>& columns() const { return columns_; }

  /// Those of the current schema, which come first.
  std::span<const Column> current_columns() const { return {columns_.data(), current_columns_}; }

  /// The indexes of those that are required, in structs that are too.
  const std::vector<int>& never_null() const { return never_null_; }

  /// -1 if no schema has the id.
  int ColumnIndex(int32_t field_id) const {
    if (static_cast<uint32_t>(field_id) < dense_index_.size()) return dense_index_[field_id];
    const auto found = sparse_index_.find(field_id);
    return found == sparse_index_.end() ? -1 : found->second;
  }

  bool IsCurrent(int32_t field_id) const {
    return static_cast<size_t>(ColumnIndex(field_id)) < current_columns_;
  }

  const std::map<int32_t, BoundSpec>& specs() const { return specs_; }
  const BoundSpec* FindSpec(int32_t id) const;

  /// Null if the table has none, or one that does not parse.
  const NameMapping* name_mapping() const { return name_mapping_ ? &*name_mapping_ : nullptr; }

 private:
  void AddColumn(const Field& field, MetricsMode mode);
  void AssignMetricsModes();

  std::shared_ptr<const TableMetadata> metadata_;
  std::vector<Column> columns_;
  size_t current_columns_ = 0;
  std::vector<int> never_null_;
  std::vector<int> dense_index_;
  std::unordered_map<int32_t, int> sparse_index_;
  std::map<int32_t, BoundSpec> specs_;
  std::optional<NameMapping> name_mapping_;
};

}  // namespace caulk::iceberg
