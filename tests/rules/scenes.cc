#include "rules/scenes.h"

#include "iceberg/value.h"
#include "rules/describe.h"
#include "support/testing.h"

namespace caulk::rules::test {
namespace {

using iceberg::Content;
using iceberg::TableModel;
using iceberg::TypeId;

TableModel ModelOf(const iceberg::TableMetadata& table) {
  return TableModel(std::make_shared<iceberg::TableMetadata>(table));
}

const TableModel& Model() {
  static const TableModel model = ModelOf(MakeTable());
  return model;
}

std::string Region(int region) {
  const Scalar tuple[] = {Int128{region}};
  return findings::EncodePartition(kByRegion, tuple);
}

ManifestContents ContentsOf(int files, bool deletes) {
  ManifestContents contents{.size_bytes = 3000 + 1000 * files};
  const iceberg::ManifestEntry entry{
      .status = iceberg::EntryStatus::kAdded,
      .sequence_number = 5,
      .file = {.content = deletes ? Content::kPositionDeletes : Content::kData,
               .partition = {Int128{7}},
               .record_count = 10}};
  for (int i = 0; i < files; ++i) contents.stats.Add(entry, Model().FindSpec(kByRegion));
  contents.corrected = contents.stats;
  return contents;
}

}  // namespace

iceberg::TableMetadata MakeTable() {
  iceberg::TableMetadata table{.format_version = 2, .last_sequence_number = 100};
  table.stated.has_schema_list = true;
  table.schemas.emplace_back().fields = {
      {kId, "id", {TypeId::kLong}},         {kName, "name", {TypeId::kString}},
      {kScore, "score", {TypeId::kDouble}}, {kRegion, "region", {TypeId::kInt}},
      {kPoint, "point", {TypeId::kStruct}}, {kPointX, "point.x", {TypeId::kDouble}, 1},
      {kTags, "tags", {TypeId::kList}},     {kTag, "tags.element", {TypeId::kLong}, 1, true},
      {kKey, "key", {TypeId::kUuid}},       {kTime, "time", {TypeId::kTimestamp, 6}}};
  table.specs = {{kUnpartitioned, {}},
                 {kByRegion, {{kRegion, 1000, "region", "identity"}}},
                 {kByBucket, {{kId, 1001, "bucket", "bucket[4]"}}},
                 {kByDay, {{kTime, 1002, "day", "day"}}}};
  return table;
}

EntryScene::EntryScene() {
  auto schema = std::make_shared<formats::FileSchema>();
  for (const iceberg::Column& column : Model().columns())
    schema->columns.push_back({.name = column.name, .field_id = column.id});
  contents = {.row_count = 10, .schema = schema, .row_groups = {{4, 250}, {500, 750}}};
  contents.columns.resize(schema->columns.size());
  binding.schema = schema;
  binding.identified = binding.has_own_ids = true;
  binding.sources.resize(schema->columns.size());
  seen.sighting = findings::Sighting::kSeen;
  seen.info.size_bytes = 1000;
  seen.contents = &contents;
  seen.binding = seen.layout = &binding;
  Holds(kId, 1, 10).size_bytes = 100;

  file = {.path = "data", .format = "PARQUET", .record_count = 10, .size_bytes = 1000};
  file.split_offsets = {true, {4, 500}};
  file.column_sizes.Set(kId, 100);
  FiledUnder(kByRegion, {7});
  Counts(kId, 10, 0);
  Bounds(kId, 1, 10);
}

evidence::Source& EntryScene::Source(int32_t id) {
  return binding.sources[Model().ColumnIndex(id)];
}

formats::ColumnEvidence& EntryScene::Stored(int32_t id) {
  Source(id) = {.index = Model().ColumnIndex(id), .fits = true, .factor = 1};
  return contents.columns[Source(id).index];
}

formats::ColumnEvidence& EntryScene::Holds(int32_t id, Scalar min, Scalar max) {
  formats::ColumnEvidence& column = Stored(id);
  column.null_count = 0;
  column.min = {min, min};
  column.max = {max, max};
  return column;
}

void EntryScene::Unread() { seen = {}; }

void EntryScene::Bounds(int32_t id, Scalar lower, Scalar upper) {
  const iceberg::Type& type = Model().columns()[Model().ColumnIndex(id)].type;
  file.lower_bounds.Set(id, bytes.emplace_back(iceberg::EncodeValue(type, lower).value()));
  file.upper_bounds.Set(id, bytes.emplace_back(iceberg::EncodeValue(type, upper).value()));
}

void EntryScene::Counts(int32_t id, int64_t values, int64_t nulls) {
  file.value_counts.Set(id, values);
  file.null_counts.Set(id, nulls);
}

void EntryScene::FiledUnder(int32_t spec_id, std::vector<Scalar> tuple) {
  file.spec_id = tuple_spec = spec_id;
  file.partition = std::move(tuple);
}

void EntryScene::NoStatistics() {
  file.column_sizes = file.value_counts = file.null_counts = {};
  file.lower_bounds = file.upper_bounds = {};
}

void EntryScene::PositionDeletes() {
  file.content = Content::kPositionDeletes;
  binding.for_position_deletes = true;
  NoStatistics();
  Holds(kDeletePathId, "data", "data");
  Holds(kDeletePositionId, 0, 9);
  Bounds(kDeletePathId, "data", "data");
  seen.row_paths = {"data"};
}

void EntryScene::EqualityDeletes() {
  file.content = Content::kEqualityDeletes;
  file.equality_ids = {true, {kId}};
}

void EntryScene::Vector() {
  file.content = Content::kPositionDeletes;
  file.format = "PUFFIN";
  file.referenced_data_file = "data";
  file.content_offset = 4;
  file.content_size_bytes = 60;
  file.split_offsets = {};
  NoStatistics();
  seen.contents = nullptr;
  seen.binding = seen.layout = nullptr;
  const int64_t positions[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  seen.vector = {formats::VectorState::kSound, true, 4, 60, formats::DeletionVector::Of(positions)};
}

Faults EntryScene::Run(const TableModel& model) const {
  evidence::ColumnTable columns;
  Faults faults;
  JudgeEntry({.table = model,
              .file = file,
              .seen = seen,
              .columns = columns.Gather(model, file, seen),
              .spec = model.FindSpec(tuple_spec),
              .backfill = backfill},
             faults);
  return faults;
}

std::string EntryScene::Judge() const {
  const TableModel model = ModelOf(table);
  const Faults faults[] = {Run(model)};
  return Describe(model, faults);
}

PathScene::PathScene() : model(Model()) { entry.Holds(kRegion, 7, 7); }

void PathScene::LiveAt(std::initializer_list<int64_t> sequence_numbers) {
  listings.clear();
  for (const int64_t number : sequence_numbers) listings.push_back({number});
}

PartitionLoad& PathScene::Load(int region) {
  return loads[HashPartition(region == kEveryRegion ? std::string(kEveryPartition)
                                                    : Region(region))];
}

void PathScene::EqualityDelete(int64_t sequence_number, int region) {
  Load(region).deletes.push_back({sequence_number, 1, true});
  group.table_has_deletes = true;
}

void PathScene::BroadPositionDelete(int64_t sequence_number, int64_t rows, int region) {
  Load(region).deletes.push_back({sequence_number, rows});
  group.table_has_deletes = true;
}

void PathScene::NamingDelete(int64_t sequence_number, int64_t rows) {
  group.named_by.push_back({sequence_number, rows});
  group.table_has_deletes = true;
}

void PathScene::Data(int64_t sequence_number, int region) {
  Load(region).Merge({.oldest_data = sequence_number});
}

DistantTarget& PathScene::Target(int region, std::optional<int> destination) {
  Copy data{.sequence_number = 1, .partition = Region(region)};
  if (destination) data.destination = Region(*destination);
  group.targets.push_back({std::move(data), true});
  return group.targets.back();
}

void PathScene::Sibling(const std::vector<int64_t>& positions) {
  group.vectors.push_back({std::ssize(group.vectors), formats::DeletionVector::Of(positions)});
}

std::vector<Faults> PathScene::Run() {
  iceberg::ContentFile& file = entry.file;
  const auto show = [&](const Listing& listing) {
    file.path = listing.path;
    file.size_bytes = listing.size_bytes;
    file.record_count = listing.rows;
    if (entry.tuple_spec == kByRegion) file.partition = {listing.region};
  };
  std::vector<Faults> faults;
  std::vector<Copy> copies;
  for (const Listing& listing : listings) {
    show(listing);
    const Faults& own = faults.emplace_back(Faults::Continuing(entry.Run(model).Take()));
    Copy copy{listing.path, listing.sequence_number, listing.size_bytes, listing.rows,
              findings::EncodePartition(file.spec_id, file.partition)};
    if (entry.seen.contents != nullptr) copy.true_size_bytes = entry.seen.info.size_bytes;
    if (const findings::Edit* move = own.Find(EntryField::kPartition))
      copy.destination = move->after;
    copy.is_misplaced = own.Find(FindingKind::kPartitionValueWrong) != nullptr;
    copy.may_stay = copies.size() < shown_from_each_end ||
                    copies.size() + shown_from_each_end >= listings.size();
    copies.push_back(std::move(copy));
  }
  group.spec = model.FindSpec(entry.tuple_spec);
  group.table_has_deletes |= file.content != Content::kData;
  for (size_t self = 0; self < copies.size(); ++self) {
    show(listings[self]);
    group.true_rows = entry.seen.TrueRows().value_or(file.record_count);
    group.copies.clear();
    for (size_t i = 0; i < copies.size(); ++i) {
      if (i == self) group.self = group.copies.size();
      if (i == self || copies[i].may_stay) group.copies.push_back(copies[i]);
    }
    JudgePath(group, faults[self]);
  }
  return faults;
}

std::string PathScene::Judge() { return Describe(model, Run()); }

ManifestScene::ManifestScene() { Add(3); }

void ManifestScene::Add(int files, bool deletes) {
  const ManifestContents& held = contents.emplace_back(ContentsOf(files, deletes));
  list.push_back({.path = "manifest.avro",
                  .length_bytes = held.size_bytes,
                  .spec_id = kByRegion,
                  .holds_deletes = deletes,
                  .sequence_number = 5,
                  .min_sequence_number = 5,
                  .added_snapshot_id = snapshot.id,
                  .partitions = held.stats.partitions});
  held.stats.SetCounts(list.back());
  iceberg::Totals totals;
  for (const ManifestContents& each : contents) totals.Add(each.stats.totals);
  for (const auto& [key, total] : iceberg::kTotalKeys)
    snapshot.summary[std::string(key)] = std::to_string(totals.*total);
}

void ManifestScene::Cut(size_t index, int files_left) {
  contents[index] = ContentsOf(files_left, list[index].holds_deletes);
}

void ManifestScene::NoCounts() {
  table.format_version = 1;
  for (iceberg::ManifestFile& manifest : list)
    manifest.added = manifest.existing = manifest.deleted = {};
}

std::string ManifestScene::Judge() const {
  const TableModel model = ModelOf(table);
  const std::vector<Wholeness> wholeness = JudgeWholeness(snapshot, list, contents);
  TableFaults faults;
  for (size_t i = 0; i < list.size(); ++i) {
    JudgeManifest(
        {model, snapshot, list[i], contents[i], i, wholeness[i], search, salvage_is_sound}, faults);
  }
  if (search.adoption.left.files > 0) JudgeUnreferenced("stray", search.adoption.left, faults);
  return Describe(faults, list.size() > 1);
}

SnapshotScene::SnapshotScene() { History({{.added = 3, .total = 3, .listed = 3}}); }

void SnapshotScene::History(std::initializer_list<Commit> commits) {
  table.snapshots.assign(commits.size(), {});
  lineage.clear();
  for (const Commit& commit : commits) {
    iceberg::Snapshot& snapshot = table.snapshots[lineage.size()];
    snapshot.id = std::ssize(lineage) + 1;
    if (snapshot.id > 1) snapshot.parent_id = snapshot.id - 1;
    snapshot.manifest_list = "list-" + std::to_string(snapshot.id);
    snapshot.summary["operation"] = commit.operation;
    const std::pair<std::string, int64_t> numbers[] = {
        {"added-data-files", commit.added},           {"added-records", commit.added * 10},
        {"deleted-data-files", commit.removed},       {"deleted-records", commit.removed * 10},
        {"total-data-files", commit.total},           {"total-records", commit.total * 10},
        {"added-delete-files", commit.added_deletes}, {"total-delete-files", commit.total_deletes}};
    for (const auto& [key, number] : numbers) {
      if (number != 0 || key.starts_with("total-")) snapshot.summary[key] = std::to_string(number);
    }
    const auto totals = [](int64_t files, int64_t deletes) {
      return iceberg::Totals{.records = files * 10, .data_files = files, .delete_files = deletes};
    };
    lineage.insert(lineage.begin(), {&snapshot, totals(commit.listed, commit.listed_deletes),
                                     totals(commit.marked_deleted, 0)});
  }
}

void SnapshotScene::Expire(size_t snapshots) {
  lineage.resize(lineage.size() - snapshots);
  table.snapshots.erase(table.snapshots.begin(), table.snapshots.end() - std::ssize(lineage));
  for (size_t i = 0; i < lineage.size(); ++i)
    lineage[i].snapshot = &table.snapshots[lineage.size() - 1 - i];
}

void SnapshotScene::WholeAt(int64_t snapshot_id) { search.older = table.FindSnapshot(snapshot_id); }

void SnapshotScene::ProvenBy(const char* list) {
  search.proven = iceberg::ManifestList();
  search.source = list;
}

void SnapshotScene::RowIds(int64_t first, int64_t rows, int64_t sequence_number) {
  table.format_version = 3;
  table.next_row_id = table.next_row_id.value_or(100);
  manifests.push_back({.sequence_number = sequence_number, .first_row_id = first});
  contents.emplace_back().row_ids.Add({.file = {.record_count = rows}}, rows);
}

std::string SnapshotScene::Judge() const {
  const iceberg::Snapshot& snapshot = table.snapshots.back();
  TableFaults faults;
  if (failure) {
    JudgeLostList(table, snapshot, *failure, is_lost ? &search : nullptr, faults);
    return Describe(faults);
  }
  const iceberg::Totals& live = lineage.front().live;
  const int64_t rows = true_rows.value_or(live.records);
  std::optional<Shortfall> shortfall = MayFallShort(table, snapshot, live, rows)
                                           ? FindShortfall(table, lineage, rows)
                                           : std::nullopt;
  if (shortfall) {
    shortfall->would_double = would_double;
    JudgeShortfall(table, snapshot, *shortfall, search, faults);
  }

  std::vector<iceberg::ManifestFile> list = manifests;
  std::vector<ManifestContents> held = contents;
  list.emplace_back();
  held.push_back({.stats = {.totals = live}, .corrected = {.totals = live}});
  held.back().corrected.totals.records = rows;
  const SnapshotSubject subject{
      table, snapshot, list, held, list_has_all_field_ids, shortfall.has_value()};
  JudgeListForm(subject, faults);
  JudgeTotals(subject, faults);
  findings::RowIdClaims claims;
  for (size_t i = 0; i < list.size(); ++i)
    EXPECT_TRUE(claims.Add(i, list[i], held[i].row_ids).ok());
  RowIdJudge judge(subject, faults);
  EXPECT_TRUE(claims.ForEach([&](const findings::RowIdClaim& claim) { judge.See(claim); }).ok());
  judge.Finish();
  return Describe(faults, true);
}

RemovalScene::RemovalScene() {
  const auto bound = [](Int128 value) {
    return iceberg::EncodeValue({.id = iceberg::TypeId::kLong}, value);
  };
  entry.faults = {{.finding = {.kind = FindingKind::kBoundExcludesData,
                               .severity = Severity::kError,
                               .field_id = 1,
                               .column = "id"},
                   .edits = {{findings::EntryField::kUpperBound, 1, bound(49), bound(99)}}}};
}

std::string RemovalScene::Judge() const {
  const iceberg::TableModel table(std::make_shared<iceberg::TableMetadata>(MakeTable()));
  TableFaults faults;
  JudgeRemoval({table, commit, entry, added, shares_rows}, faults);
  return Describe(faults);
}

}  // namespace caulk::rules::test
