#include "iceberg/table_model.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/text.h"
#include "formats/json.h"

namespace caulk::iceberg {
namespace {

using Level = MetricsMode::Level;

constexpr int32_t kDenseIdLimit = 1 << 16;
constexpr MetricsMode kFullMode{Level::kBounds, INT32_MAX};

std::optional<MetricsMode> ParseMetricsMode(std::string_view text) {
  const std::string mode = ToLower(Trim(text));
  if (mode == "none") return MetricsMode{Level::kNone};
  if (mode == "counts") return MetricsMode{Level::kCounts};
  if (mode == "full") return kFullMode;
  if (!mode.starts_with("truncate(") || !mode.ends_with(')')) return std::nullopt;
  const auto length = ParseInt(std::string_view(mode).substr(9, mode.size() - 10));
  return length > 0 ? std::optional(MetricsMode{Level::kBounds, *length}) : std::nullopt;
}

std::vector<NameMapping> ParseMappedFields(const nlohmann::json& fields) {
  std::vector<NameMapping> mapped;
  for (const nlohmann::json& field : fields) {
    NameMapping& mapping = mapped.emplace_back();
    mapping.names = field.value("names", std::vector<std::string>());
    if (field.contains("field-id") && !field["field-id"].is_null()) {
      mapping.field_id = formats::Get<int32_t>(field["field-id"]);
    }
    if (field.contains("fields")) mapping.children = ParseMappedFields(field["fields"]);
  }
  return mapped;
}

/// Whether the default sort order keeps the column's values in order.
bool IsSortedBy(const TableMetadata& table, int32_t field_id) {
  const SortOrder* order = table.default_sort_order();
  return order != nullptr && std::ranges::any_of(order->fields, [&](const SortField& field) {
           return field.source_id == field_id && !field.transform.starts_with("bucket") &&
                  field.transform != "void";
         });
}

}  // namespace

std::optional<NameMapping> ParseNameMapping(std::string_view text) {
  nlohmann::json fields;
  if (!formats::ParseJson(text, "the name mapping", fields).ok() || !fields.is_array())
    return std::nullopt;
  try {
    return NameMapping{.children = ParseMappedFields(fields)};
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

bool BoundSpec::IsUnpartitioned() const {
  return std::ranges::all_of(
      fields, [](const auto& field) { return field.bound.kind() == Transform::Kind::kVoid; });
}

std::string BoundSpec::Format(std::span<const Scalar> tuple) const {
  std::string text;
  for (size_t i = 0; i < std::min(fields.size(), tuple.size()); ++i) {
    if (i > 0) text += '/';
    text.append(fields[i].name).append(1, '=').append(fields[i].bound.Format(tuple[i]));
  }
  return text;
}

const NameMapping* NameMapping::Child(std::string_view name) const {
  for (const NameMapping& child : children) {
    if (std::ranges::find(child.names, name) != child.names.end()) return &child;
  }
  return nullptr;
}

TableModel::TableModel(std::shared_ptr<const TableMetadata> metadata)
    : metadata_(std::move(metadata)),
      name_mapping_(ParseNameMapping(metadata_->Property(kNameMappingKey))) {
  for (const Field& field : metadata_->current_schema().fields) AddColumn(field, {});
  current_columns_ = columns_.size();
  for (int i = 0; i < std::ssize(columns_); ++i) {
    const Column& column = columns_[i];
    if (column.required && !column.repeated &&
        (!column.parent_id ||
         std::ranges::binary_search(never_null_, ColumnIndex(*column.parent_id))))
      never_null_.push_back(i);
  }
  AssignMetricsModes();
  // No mode is known for a dropped column, and it may have been there to keep values private.
  for (auto schema = metadata_->schemas.rbegin(); schema != metadata_->schemas.rend(); ++schema) {
    for (const Field& field : schema->fields) AddColumn(field, {Level::kNone});
  }
  AddColumn({.id = kDeletePathId, .name = "file_path", .type = {TypeId::kString}}, kFullMode);
  AddColumn({.id = kDeletePositionId, .name = "pos", .type = {TypeId::kLong}}, kFullMode);

  for (const PartitionSpec& spec : metadata_->specs) {
    BoundSpec bound{.id = spec.id};
    for (const PartitionField& field : spec.fields) {
      const int column = ColumnIndex(field.source_id);
      const Type source = column < 0 ? Type() : columns_[column].type;
      bound.fields.push_back({field, Transform(field.transform, source), column});
    }
    specs_.emplace(spec.id, std::move(bound));
  }
}

const BoundSpec* TableModel::FindSpec(int32_t id) const {
  const auto found = specs_.find(id);
  return found == specs_.end() ? nullptr : &found->second;
}

void TableModel::AddColumn(const Field& field, MetricsMode mode) {
  if (ColumnIndex(field.id) >= 0) return;
  const auto index = static_cast<int>(columns_.size());
  columns_.push_back({field, mode});
  if (field.id >= 0 && field.id < kDenseIdLimit) {
    dense_index_.resize(std::max<size_t>(dense_index_.size(), field.id + 1), -1);
    dense_index_[field.id] = index;
  } else {
    sparse_index_[field.id] = index;
  }
}

void TableModel::AssignMetricsModes() {
  const std::string prefix = "write.metadata.metrics.";
  const std::string_view default_text = metadata_->Property(prefix + "default");
  const MetricsMode default_mode = ParseMetricsMode(default_text).value_or(MetricsMode());
  int64_t defaults_left =
      default_text.empty()
          ? ParseInt(metadata_->Property(prefix + "max-inferred-column-defaults")).value_or(100)
          : INT64_MAX;
  for (Column& column : columns_) {
    if (column.type.is_nested()) continue;
    column.mode = defaults_left > 0 ? default_mode : MetricsMode{Level::kNone};
    defaults_left -= defaults_left > 0 ? 1 : 0;
    if (column.mode.level != Level::kBounds && IsSortedBy(*metadata_, column.id)) {
      column.mode = {};
    }
    const std::string_view own = metadata_->Property(prefix + "column." + column.name);
    if (!own.empty()) column.mode = ParseMetricsMode(own).value_or(default_mode);
  }
}

}  // namespace caulk::iceberg
