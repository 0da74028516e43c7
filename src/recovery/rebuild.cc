#include "recovery/rebuild.h"

#include "base/error.h"
#include "base/escape.h"
#include "base/parallel.h"
#include "base/system.h"
#include "base/text.h"
#include "catalog/next_metadata.h"
#include "evidence/lost_list.h"
#include "evidence/neighbours.h"
#include "formats/json.h"
#include "iceberg/manifest_list.h"
#include "iceberg/manifest_reader.h"
#include "iceberg/manifest_stats.h"
#include "storage/path.h"

namespace caulk::recovery {
namespace {

using formats::Json;
using formats::Member;
using iceberg::ManifestFile;
using iceberg::Snapshot;

constexpr int kHeaderThreads = 16;  // They mostly wait.

/// The snapshots that the lists in a folder tell of, each as its header has it.
Result<std::vector<Snapshot>> ReadLists(const Site& site, const std::string& folder,
                                        std::string_view prefix = "snap-") {
  Storage& storage = *site.handle.storage();
  CAULK_ASSIGN(const std::vector<ListedFile> files, storage.ListNamed(folder, prefix));
  std::vector<Snapshot> lists(files.size());
  CAULK_TRY(ParallelFor(files.size(), kHeaderThreads, [&](size_t i, int) -> Status {
    CAULK_TRY(site.progress->Advance(0));
    if (files[i].is_folder || !files[i].name.ends_with(".avro")) return {};
    const std::string path = storage::JoinPath(folder, files[i].name);
    formats::AvroReader avro;
    const Status opened = avro.Open(storage, path);
    if (!opened.ok()) return opened.Is(ErrorKind::kCorrupt) ? Status() : opened;
    const formats::AvroHeader& header = *avro.header();
    const std::optional<int64_t> id = ParseInt(header.Get("snapshot-id"));
    if (!id) return {};
    lists[i] = {.id = *id,
                .parent_id = ParseInt(header.Get("parent-snapshot-id")),
                .sequence_number = ParseInt(header.Get("sequence-number")).value_or(0),
                .manifest_list = path,
                .first_row_id = ParseInt(header.Get("first-row-id"))};
    return {};
  }));
  std::erase_if(lists, [](const Snapshot& list) { return list.manifest_list.empty(); });
  return lists;
}

/// The lists that no other follows.
std::vector<const Snapshot*> Tips(const std::vector<Snapshot>& lists) {
  std::set<int64_t> parents;
  for (const Snapshot& list : lists) {
    if (list.parent_id) parents.insert(*list.parent_id);
  }
  std::vector<const Snapshot*> tips;
  for (const Snapshot& list : lists) {
    if (!parents.contains(list.id)) tips.push_back(&list);
  }
  std::ranges::stable_sort(tips, std::greater(), &Snapshot::sequence_number);
  return tips;
}

/// A lone list beside the newest line is what a failed commit leaves. Anything more is a branch, a
/// rollback, a fork or another table, and nothing tells which line was the table's.
bool IsInDoubt(const std::vector<Snapshot>& lists, const std::vector<const Snapshot*>& tips) {
  std::map<int64_t, const Snapshot*> unvisited;
  for (const Snapshot& list : lists) unvisited[list.id] = &list;
  std::set<int64_t> line;
  for (std::optional<int64_t> id = tips[0]->id; id && line.insert(*id).second;)
    id = unvisited.contains(*id) ? unvisited[*id]->parent_id : std::nullopt;
  return std::any_of(tips.begin() + 1, tips.end(), [&](const Snapshot* tip) {
    return tip->sequence_number == tips[0]->sequence_number || !tip->parent_id ||
           !line.contains(*tip->parent_id);
  });
}

int64_t HighestId(const Json& type) {
  int64_t highest = 0;
  for (const char* key : {"id", "element-id", "key-id", "value-id"})
    highest = std::max(highest, formats::IntegerOf(Member(type, key)).value_or(0));
  for (const Json& field : Member(type, "fields")) highest = std::max(highest, HighestId(field));
  for (const char* key : {"type", "element", "key", "value"}) {
    if (Member(type, key).is_object()) highest = std::max(highest, HighestId(Member(type, key)));
  }
  return highest;
}

/// What the manifests of one list say of their table.
class Layout {
 public:
  Status Add(Storage& storage, const ManifestFile& manifest) {
    CAULK_TRY(reader_.Open(storage, manifest));
    Json schema;
    Json spec;
    CAULK_TRY(formats::ParseJson(reader_.header().Get("schema"), "its schema", schema));
    CAULK_TRY(formats::ParseJson(reader_.header().Get("partition-spec"), "its spec", spec));
    if (spec.is_object()) spec = Json(Member(spec, "fields"));
    if (!Member(schema, "fields").is_array() || !spec.is_array() ||
        !std::ranges::all_of(spec, &Json::is_object)) {
      return Corrupt("its header lacks the schema or the partition spec");
    }
    last_column_id = std::max(last_column_id, HighestId(schema));
    // Lists have the newest manifests first.
    const std::pair age(formats::IntegerOf(Member(schema, "schema-id")).value_or(0),
                        manifest.sequence_number);
    schema.erase("schema-id");
    const auto known = std::ranges::find(schemas_, schema, &Dated::second);
    if (known == schemas_.end()) {
      schemas_.emplace(schemas_.begin(), age, std::move(schema));
    } else {
      known->first = std::max(known->first, age);
    }
    for (size_t i = 0; i < spec.size(); ++i) {
      const int64_t id = formats::IntegerOf(Member(spec[i], "field-id"))
                             .value_or(iceberg::kFirstPartitionFieldId + static_cast<int64_t>(i));
      spec[i]["field-id"] = id;
      last_partition_id = std::max(last_partition_id, id);
    }
    specs.try_emplace(manifest.spec_id, std::move(spec));
    return reader_.ForEachLive([&](const iceberg::ManifestEntry& entry) {
      totals.Add(entry.file);
      for (const auto& [id, size] : entry.file.column_sizes.items) {
        if (!manifest.holds_deletes && id < kFirstReservedId)
          last_column_id = std::max<int64_t>(last_column_id, id);
      }
      return Status::Ok();
    });
  }

  /// The oldest first, numbered anew: writers have been careless with the ids in headers.
  Json Schemas() {
    std::ranges::stable_sort(schemas_, {}, &Dated::first);
    Json all = Json::array();
    for (const auto& [age, schema] : schemas_) {
      all.push_back(schema);
      all.back()["schema-id"] = all.size() - 1;
    }
    return all;
  }

  std::map<int32_t, Json> specs;
  int64_t last_column_id = 0;
  int64_t last_partition_id = iceberg::kFirstPartitionFieldId - 1;
  iceberg::Totals totals;

 private:
  using Dated = std::pair<std::pair<int64_t, int64_t>, Json>;
  static constexpr int32_t kFirstReservedId = INT32_MAX - 200;

  std::vector<Dated> schemas_;
  iceberg::ManifestReader reader_;
};

/// The default spec must bind to the current schema.
Result<Json> SpecsOf(Layout& layout, const Json& schema) {
  CAULK_ASSIGN(const iceberg::Schema current, iceberg::ParseSchema(schema));
  const auto& [newest_id, newest] = *layout.specs.rbegin();
  if (!std::ranges::all_of(newest, [&](const Json& field) {
        return std::ranges::any_of(current.fields, [&](const iceberg::Field& column) {
          return formats::IntegerOf(Member(field, "source-id")) == column.id;
        });
      })) {
    layout.specs[newest_id + 1] = Json::array();
  }
  Json specs = Json::array();
  for (const auto& [id, fields] : layout.specs)
    specs.push_back({{"spec-id", id}, {"fields", fields}});
  return Result<Json>(std::move(specs));
}

/// The folder as the table spells it, which its manifests' paths show.
std::string RecordedFolder(const Site& site, const std::string& folder,
                           const std::vector<ManifestFile>& manifests) {
  const std::vector<PrefixMapping> mappings = site.handle.storage_options().map_prefix;
  for (const ManifestFile& manifest : manifests) {
    const std::string_view recorded = storage::Parent(manifest.path);
    if (storage::CanonicalPath(storage::ActualPath(recorded, mappings)) ==
        storage::CanonicalPath(folder)) {
      return std::string(recorded);
    }
  }
  return {};
}

Properties SummaryOf(const Layout& layout) {
  Properties summary = {{"operation", "overwrite"}};
  for (const auto& [key, total] : iceberg::kTotalKeys)
    summary[std::string(key)] = std::to_string(layout.totals.*total);
  return summary;
}

Result<iceberg::ManifestList> ReadNamed(const Site& site, const Snapshot& head) {
  CAULK_ASSIGN(std::optional<iceberg::ManifestList> whole,
               evidence::ReadWhole(*site.handle.storage(), *site.progress, head));
  if (!whole) {
    return Fail(ErrorKind::kUsage,
                "{} or one of its manifests is missing or damaged. Restore it, or name an earlier "
                "list with --from",
                head.manifest_list);
  }
  return *std::move(whole);
}

Result<Json> Document(const Site& site, const std::string& folder, Snapshot head,
                      const iceberg::ManifestList& list, int64_t last_sequence_number) {
  Layout layout;
  int64_t next_row_id = head.first_row_id.value_or(0);
  for (const ManifestFile& manifest : list.manifests) {
    const Status added = layout.Add(*site.handle.storage(), manifest);
    if (!added.ok()) return added.error().While("reading", manifest.path);
    if (manifest.first_row_id)
      next_row_id =
          std::max(next_row_id, WrappingAdd(*manifest.first_row_id, manifest.live_rows()));
  }
  const std::string recorded = RecordedFolder(site, folder, list.manifests);
  if (recorded.empty()) {
    return Fail(ErrorKind::kUsage,
                "{} names no manifest in its own folder: it is empty, or a copy of another "
                "table's. Name another list with --from",
                head.manifest_list);
  }
  const auto header = list.header.find("format-version");
  const auto version = static_cast<int>(
      std::clamp<int64_t>((header == list.header.end() ? std::nullopt : ParseInt(header->second))
                              .value_or(head.sequence_number > 0 ? 2 : 1),
                          0, INT32_MAX));
  const Json schemas = layout.Schemas();
  CAULK_ASSIGN(const Json specs, SpecsOf(layout, schemas.back()));

  head.manifest_list = storage::JoinPath(recorded, storage::BaseName(head.manifest_list));
  head.timestamp_ms = NowMs();
  head.schema_id = static_cast<int32_t>(schemas.size() - 1);
  head.summary = SummaryOf(layout);
  if (version >= 3) {
    head.first_row_id = head.first_row_id.value_or(0);
    head.added_rows = next_row_id - *head.first_row_id;
  }
  const bool is_usual = storage::BaseName(recorded) == "metadata";
  Json document = {{"format-version", version},
                   {"location", is_usual ? std::string(storage::Parent(recorded)) : recorded},
                   {"last-updated-ms", head.timestamp_ms},
                   {"last-column-id", layout.last_column_id},
                   {"schemas", schemas},
                   {"current-schema-id", *head.schema_id},
                   {"partition-specs", specs},
                   {"default-spec-id", specs.back()["spec-id"]},
                   {"last-partition-id", layout.last_partition_id},
                   {"sort-orders", Json::array({{{"order-id", 0}, {"fields", Json::array()}}})},
                   {"default-sort-order-id", 0},
                   {"properties", Json::object()},
                   {"current-snapshot-id", head.id},
                   {"refs", {{"main", iceberg::ToJson(iceberg::SnapshotRef{head.id})}}},
                   {"snapshots", Json::array({iceberg::ToJson(head, version)})},
                   {"snapshot-log",
                    Json::array({{{"snapshot-id", head.id}, {"timestamp-ms", head.timestamp_ms}}})},
                   {"metadata-log", Json::array()}};
  if (!is_usual) document["properties"]["write.metadata.path"] = recorded;
  if (version == 1) {
    document["schema"] = schemas.back();
    document["partition-spec"] = specs.back()["fields"];
  }
  if (version >= 2) document["last-sequence-number"] = last_sequence_number;
  if (version >= 3) document["next-row-id"] = next_row_id;
  return Result<Json>(std::move(document));
}

}  // namespace

Error NameOneOf(std::string_view problem, std::vector<std::string> paths) {
  constexpr size_t kMaxListed = 20;
  Error error = Fail(ErrorKind::kUsage, "{}. Name one of these with --from:", problem);
  paths.resize(std::min(paths.size(), kMaxListed));
  for (const std::string& path : paths) error.message += "\n  " + ForTerminal(path);
  return error;
}

Result<Rebuilt> Continue(const Site& site, const evidence::MetadataFile& earlier,
                         const std::string& list, const std::string& lost) {
  const iceberg::TableMetadata& base = *earlier.metadata;
  CAULK_ASSIGN(const std::vector<Snapshot> lists,
               ReadLists(site, std::string(storage::Parent(list)), storage::BaseName(list)));
  const Snapshot* parent = base.Head(site.options.branch);
  if (lists.size() != 1 || base.FindSnapshot(lists[0].id) != nullptr ||
      lists[0].parent_id != (parent ? std::optional(parent->id) : std::nullopt) ||
      (base.format_version > 1 && lists[0].sequence_number <= base.last_sequence_number)) {
    return Fail(ErrorKind::kUsage, "{} is not the list of a commit that follows {}", list,
                earlier.name());
  }
  Snapshot head = lists[0];
  CAULK_ASSIGN(const iceberg::ManifestList whole, ReadNamed(site, head));
  Layout layout;
  for (const ManifestFile& manifest : whole.manifests) {
    CAULK_TRY(layout.Add(*site.handle.storage(), manifest));
    if (base.FindSpec(manifest.spec_id) == nullptr ||
        layout.last_column_id > base.stated.last_column_id) {
      return Fail(ErrorKind::kUsage, "{} has a column or a partition spec that {} lacks",
                  manifest.path, earlier.name());
    }
    if (head.first_row_id && manifest.first_row_id) {
      head.added_rows =
          std::max(head.added_rows.value_or(0),
                   WrappingAdd(*manifest.first_row_id - *head.first_row_id, manifest.live_rows()));
    }
  }
  head.manifest_list = storage::JoinPath(base.MetadataFolder(), storage::BaseName(list));
  head.timestamp_ms = std::max(NowMs(), catalog::LatestTimeMs(base) + 1);
  head.schema_id = base.current_schema_id;
  head.summary = SummaryOf(layout);
  Json document = *base.document;
  document["last-updated-ms"] = head.timestamp_ms;
  catalog::AddSnapshot(base, {head, site.options.branch}, document);
  document["metadata-log"].push_back(
      {{"metadata-file", earlier.path}, {"timestamp-ms", base.last_updated_ms}});
  if (!lost.empty())
    document["metadata-log"].push_back(
        {{"metadata-file", lost}, {"timestamp-ms", head.timestamp_ms}});
  document["properties"][evidence::kRecoveredFromKey] = storage::BaseName(list);
  CAULK_ASSIGN(auto metadata, iceberg::ParseTableMetadata(std::move(document)));
  return Rebuilt{
      {list, std::move(metadata)},
      {fmt::format("All else is as in {}. Nothing proves that this snapshot was committed to {}, "
                   "or that no later change is lost. Its time and operation are made up.",
                   earlier.name(), site.options.branch)}};
}

Result<Rebuilt> Rebuild(const Site& site, const std::string& folder, const std::string& list,
                        const std::string& lost, const std::string& uuid) {
  CAULK_ASSIGN(const std::vector<Snapshot> lists, ReadLists(site, folder));
  const std::vector<const Snapshot*> tips = Tips(lists);
  if (tips.empty()) {
    return Fail(ErrorKind::kUsage,
                "{} holds no metadata file, and no manifest list to rebuild one from", folder);
  }
  const Snapshot* head = tips[0];
  if (!list.empty()) {
    const auto named = std::ranges::find(lists, storage::BaseName(list), [](const Snapshot& s) {
      return storage::BaseName(s.manifest_list);
    });
    if (named == lists.end())
      return Fail(ErrorKind::kUsage, "{} is no manifest list that names its snapshot", list);
    head = &*named;
  } else if (IsInDoubt(lists, tips)) {
    std::vector<std::string> paths;
    paths.reserve(tips.size());
    for (const Snapshot* tip : tips) paths.push_back(tip->manifest_list);
    return NameOneOf(
        folder + " holds no metadata file, and its manifest lists end in several lines", paths);
  }
  CAULK_ASSIGN(const iceberg::ManifestList whole, ReadNamed(site, *head));
  CAULK_ASSIGN(Json document, Document(site, folder, *head, whole,
                                       std::max(tips[0]->sequence_number, head->sequence_number)));
  document["table-uuid"] = uuid.empty() ? RandomUuid() : uuid;
  document["properties"][evidence::kRecoveredFromKey] = storage::BaseName(head->manifest_list);
  // So a run that is stopped before it moves the pointer leaves a file that is proven to follow.
  if (!lost.empty()) {
    document["metadata-log"].push_back(
        {{"metadata-file", lost}, {"timestamp-ms", Json(document["last-updated-ms"])}});
  }
  CAULK_ASSIGN(auto metadata, iceberg::ParseTableMetadata(std::move(document)));

  Rebuilt rebuilt{{head->manifest_list, std::move(metadata)}};
  rebuilt.details = {
      fmt::format("Not known, and so lost: {}the properties with any name mapping, the sort order, "
                  "tags, branches, statistics, earlier snapshots, and changes of schema or "
                  "partitioning since the last write.",
                  uuid.empty() ? "the table's UUID, " : ""),
      "Nothing proves that this snapshot was committed to main and not rolled back, or that no "
      "later one is lost. Its time and operation are made up."};
  if (const int64_t others = std::ssize(tips) - std::ranges::count(tips, head); others > 0) {
    rebuilt.details.push_back(
        fmt::format("Left out: {} that no other follows, such as {}.", Plural(others, "list"),
                    storage::BaseName(tips[tips[0] == head ? 1 : 0]->manifest_list)));
  }
  return rebuilt;
}

}  // namespace caulk::recovery
