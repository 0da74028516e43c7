#include "toy/table.h"

#include <nlohmann/json.hpp>

#include "base/system.h"
#include "iceberg/manifest_writer.h"

namespace caulk::toy {
namespace {

using iceberg::Content;
using iceberg::ManifestEntry;
using iceberg::ManifestFile;
using iceberg::Snapshot;
using nlohmann::json;

constexpr std::string_view kEmptyTable = R"({
  "table-uuid": "5d0c7a52-6f0e-4b6c-9a51-0c1d2e3f4a5b",
  "last-column-id": 2,
  "current-schema-id": 0,
  "schemas": [{"type": "struct", "schema-id": 0, "fields": [
    {"id": 1, "name": "id", "required": false, "type": "long"},
    {"id": 2, "name": "region", "required": false, "type": "string"}]}],
  "default-spec-id": 0,
  "last-partition-id": 1001,
  "partition-specs": [
    {"spec-id": 0, "fields": [
      {"source-id": 2, "field-id": 1000, "name": "region", "transform": "identity"}]},
    {"spec-id": 1, "fields": []},
    {"spec-id": 2, "fields": [
      {"source-id": 2, "field-id": 1001, "name": "prefix", "transform": "truncate[2]"}]}],
  "default-sort-order-id": 0,
  "sort-orders": [{"order-id": 0, "fields": []}]
})";

std::string PathOf(std::string_view name) {
  return name.empty() ? "" : fmt::format("/toy/data/{}", name);
}

int64_t NextSnapshotId(const iceberg::TableMetadata& table) {
  return 100 + table.last_sequence_number + 1;
}

Entry Owned(const ManifestFile& manifest, const ManifestEntry& entry) {
  const iceberg::ContentFile& file = entry.file;
  return {.path = std::string(file.path),
          .content = file.content,
          .spec = file.spec_id,
          .region = file.partition.empty()
                        ? ""
                        : std::string(std::get<std::string_view>(file.partition[0])),
          .rows = file.record_count,
          .sequence_number = entry.sequence_number,
          .file_sequence_number = entry.file_sequence_number,
          .first_row_id = iceberg::FirstRowId(manifest, entry),
          .target = std::string(file.referenced_data_file.value_or("")),
          .offset = file.content_offset,
          .equality_id = file.equality_ids.items.empty() ? 1 : file.equality_ids.items[0]};
}

}  // namespace

Entry Entry::In(std::string_view value, Spec under) const {
  Entry entry = *this;
  entry.region = value;
  entry.spec = under;
  return entry;
}

Entry Entry::At(std::optional<int64_t> data, std::optional<int64_t> file) const {
  Entry entry = *this;
  entry.sequence_number = data;
  entry.file_sequence_number = file;
  return entry;
}

Entry Entry::Rows(int64_t count) const {
  Entry entry = *this;
  entry.rows = count;
  return entry;
}

Entry Entry::RowId(int64_t first) const {
  Entry entry = *this;
  entry.first_row_id = first;
  return entry;
}

Entry Entry::As(iceberg::EntryStatus other) const {
  Entry entry = *this;
  entry.status = other;
  return entry;
}

ManifestEntry Entry::View() const {
  ManifestEntry entry{.status = status,
                      .snapshot_id = 100 + Table::kFirstSequenceNumber,
                      .sequence_number = sequence_number,
                      .file_sequence_number = file_sequence_number,
                      .file = {.content = content,
                               .path = path,
                               .format = offset ? "PUFFIN" : "PARQUET",
                               .spec_id = spec,
                               .record_count = rows,
                               .size_bytes = 1000,
                               .first_row_id = first_row_id,
                               .content_offset = offset}};
  if (spec != kUnpartitioned) entry.file.partition = {std::string_view(region)};
  if (content == Content::kEqualityDeletes) entry.file.equality_ids = {true, {equality_id}};
  if (!target.empty()) entry.file.referenced_data_file = target;
  if (offset) entry.file.content_size_bytes = 40;
  return entry;
}

void PrintTo(const Entry& entry, std::ostream* out) {
  *out << entry.path << " in " << entry.region << " at " << entry.sequence_number.value_or(-1);
}

Entry Data(std::string_view name) { return {.path = PathOf(name)}; }

Entry Equality(std::string_view name, int64_t field_id) {
  return {.path = PathOf(name),
          .content = Content::kEqualityDeletes,
          .rows = 2,
          .equality_id = field_id};
}

Entry Positions(std::string_view name, std::string_view target) {
  return {.path = PathOf(name),
          .content = Content::kPositionDeletes,
          .rows = 2,
          .target = PathOf(target)};
}

Entry Vector(std::string_view name, std::string_view target, int64_t offset) {
  Entry entry = Positions(name, target);
  entry.offset = offset;
  return entry;
}

Table::Table(int format_version) {
  json document = json::parse(kEmptyTable);
  document["format-version"] = format_version;
  document["location"] = path();
  document["last-sequence-number"] = kFirstSequenceNumber - 1;
  document["last-updated-ms"] = NowMs();
  if (format_version >= 3) document["next-row-id"] = 0;
  Publish(1, document);
}

iceberg::TableModel Table::Model() const {
  return iceberg::TableModel(
      Must(iceberg::ReadTableMetadata(storage(), MetadataFile(NewestVersion()))));
}

Snapshot Table::Head() const { return *Model().metadata().Head("main"); }

List Table::HeadList() const { return Must(iceberg::ReadManifestsOf(storage(), Head())).manifests; }

Entries Table::Read(const List& list) const {
  Entries entries;
  iceberg::ManifestReader reader;
  for (const ManifestFile& manifest : list) {
    Must(reader.Open(storage(), manifest));
    Must(reader.ForEachLive([&](const ManifestEntry& entry) {
      entries.push_back(Owned(manifest, entry));
      return Status::Ok();
    }));
  }
  return entries;
}

List Table::Write(const Entries& entries) {
  std::map<std::pair<bool, int32_t>, Entries> groups;
  for (const Entry& entry : entries)
    groups[{entry.content != Content::kData, entry.spec}].push_back(entry);
  const iceberg::TableModel model = Model();
  const iceberg::TableMetadata& table = model.metadata();
  List list;
  for (const auto& [key, group] : groups) {
    ManifestFile& manifest =
        list.emplace_back(Forge({.spec_id = key.second,
                                 .holds_deletes = key.first,
                                 .sequence_number = table.last_sequence_number + 1,
                                 .added_snapshot_id = NextSnapshotId(table)},
                                group, fmt::format("{}/metadata/m{}.avro", path(), ++files_)));
    if (manifest.holds_deletes || !table.next_row_id) continue;
    manifest.first_row_id = std::max(row_id_end_, *table.next_row_id);
    row_id_end_ = *manifest.first_row_id + manifest.live_rows();
  }
  return list;
}

ManifestFile Table::Forge(const ManifestFile& manifest, const Entries& entries,
                          const std::string& path) const {
  const iceberg::TableModel model = Model();
  Must(storage().Delete(path));
  const auto writer = Must(iceberg::ManifestWriter::Open(
      storage(), path, model, *model.FindSpec(manifest.spec_id), manifest.holds_deletes, nullptr));
  for (const Entry& entry : entries) Must(writer->Append(entry.View()));
  ManifestFile forged = Must(writer->Finish());
  forged.sequence_number = manifest.sequence_number;
  forged.added_snapshot_id = manifest.added_snapshot_id;
  forged.first_row_id = manifest.first_row_id;
  forged.min_sequence_number = INT64_MAX;
  for (const Entry& entry : entries) {
    forged.min_sequence_number = std::min(forged.min_sequence_number,
                                          entry.sequence_number.value_or(manifest.sequence_number));
  }
  return forged;
}

Snapshot Table::Stage(const List& list) {
  const iceberg::TableModel model = Model();
  const iceberg::TableMetadata& table = model.metadata();
  Snapshot snapshot{.id = NextSnapshotId(table),
                    .sequence_number = table.last_sequence_number + 1,
                    .timestamp_ms = table.last_updated_ms + 1,
                    .manifest_list = fmt::format("{}/metadata/list{}.avro", path(), ++files_),
                    .first_row_id = table.next_row_id};
  if (const Snapshot* head = table.Head("main")) snapshot.parent_id = head->id;
  if (table.next_row_id)
    snapshot.added_rows = std::max<int64_t>(row_id_end_ - *table.next_row_id, 0);
  Must(iceberg::WriteManifestList(storage(), snapshot, table.format_version, list));
  return snapshot;
}

void Table::Commit(const List& list, std::string_view operation) {
  Snapshot snapshot = Stage(list);
  snapshot.summary["operation"] = operation;
  const iceberg::TableModel model = Model();
  json document = *model.metadata().document;
  document["snapshots"].push_back(iceberg::ToJson(snapshot, model.metadata().format_version));
  document["current-snapshot-id"] = snapshot.id;
  document["refs"]["main"] = iceberg::ToJson(iceberg::SnapshotRef{snapshot.id});
  document["last-sequence-number"] = snapshot.sequence_number;
  document["last-updated-ms"] = snapshot.timestamp_ms;
  if (snapshot.first_row_id)
    document["next-row-id"] = *snapshot.first_row_id + *snapshot.added_rows;
  Publish(NewestVersion() + 1, document);
}

std::string Table::MetadataFile(int version) const {
  return fmt::format("{}/metadata/v{}.metadata.json", path(), version);
}

int Table::NewestVersion() const {
  int version = 1;
  while (std::filesystem::exists(MetadataFile(version + 1))) ++version;
  return version;
}

void Table::Publish(int version, const json& document) const {
  test::WriteFile(MetadataFile(version), document.dump());
  test::WriteFile(folder_ / "metadata/version-hint.text", std::to_string(version));
}

}  // namespace caulk::toy
