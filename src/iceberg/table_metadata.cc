#include "iceberg/table_metadata.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.h"
#include "formats/json.h"

namespace caulk::iceberg {
namespace {

using nlohmann::json;

template <typename T>
void PutIfPresent(json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

}  // namespace

const Snapshot* TableMetadata::FindSnapshot(int64_t id) const {
  const auto found = std::ranges::find(snapshots, id, &Snapshot::id);
  return found == snapshots.end() ? nullptr : &*found;
}

const PartitionSpec* TableMetadata::FindSpec(int32_t id) const {
  const auto found = std::ranges::find(specs, id, &PartitionSpec::id);
  return found == specs.end() ? nullptr : &*found;
}

const Schema& TableMetadata::current_schema() const {
  return *std::ranges::find(schemas, current_schema_id, &Schema::id);
}

const SortOrder* TableMetadata::default_sort_order() const {
  const auto found = std::ranges::find_if(sort_orders, [&](const SortOrder& order) {
    return order.id == stated.default_sort_order_id;
  });
  return found == sort_orders.end() ? nullptr : &*found;
}

bool TableMetadata::AreAlike(const char* list, size_t a, size_t b) const {
  const json& items = reading->at(list);
  return items[a] == items[b];
}

const Snapshot* TableMetadata::Head(std::string_view ref) const {
  const auto found = refs.find(ref);
  return found == refs.end() ? nullptr : FindSnapshot(found->second.snapshot_id);
}

std::vector<const Snapshot*> TableMetadata::Ancestry(const Snapshot* newest) const {
  std::map<int64_t, const Snapshot*> unvisited;  // Emptying it ends a loop of parents too.
  for (const Snapshot& snapshot : snapshots) unvisited[snapshot.id] = &snapshot;
  std::vector<const Snapshot*> line;
  for (auto id = newest ? std::optional(newest->id) : std::nullopt; id && unvisited.contains(*id);
       id = line.back()->parent_id) {
    line.push_back(unvisited.extract(*id).mapped());
  }
  return line;
}

std::string_view TableMetadata::Property(std::string_view key, std::string_view fallback) const {
  const auto found = properties.find(key);
  return found == properties.end() ? fallback : found->second;
}

std::string_view Snapshot::Summary(std::string_view key) const {
  const auto found = summary.find(key);
  return found == summary.end() ? std::string_view() : found->second;
}

std::string TableMetadata::MetadataFolder() const {
  return Folder("write.metadata.path", "metadata");
}

std::string TableMetadata::DataFolder() const { return Folder("write.data.path", "data"); }

std::string TableMetadata::Folder(std::string_view property, std::string_view name) const {
  const std::string_view custom = Property(property);
  std::string folder(custom.empty() ? location : custom);
  while (folder.ends_with('/')) folder.pop_back();
  return custom.empty() ? fmt::format("{}/{}", folder, name) : folder;
}

json ToJson(const Snapshot& snapshot, int format_version) {
  json object = {{"snapshot-id", snapshot.id},
                 {"timestamp-ms", snapshot.timestamp_ms},
                 {"manifest-list", snapshot.manifest_list},
                 {"summary", snapshot.summary}};
  if (format_version >= 2) object["sequence-number"] = snapshot.sequence_number;
  PutIfPresent(object, "parent-snapshot-id", snapshot.parent_id);
  PutIfPresent(object, "schema-id", snapshot.schema_id);
  PutIfPresent(object, "first-row-id", snapshot.first_row_id);
  PutIfPresent(object, "added-rows", snapshot.added_rows);
  return object;
}

json ToJson(const SnapshotRef& ref) {
  json object = {{"snapshot-id", ref.snapshot_id}, {"type", ref.is_branch ? "branch" : "tag"}};
  PutIfPresent(object, "min-snapshots-to-keep", ref.min_snapshots_to_keep);
  PutIfPresent(object, "max-snapshot-age-ms", ref.max_snapshot_age_ms);
  PutIfPresent(object, "max-ref-age-ms", ref.max_ref_age_ms);
  return object;
}

}  // namespace caulk::iceberg
