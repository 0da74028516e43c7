#include "formats/json.h"
#include "rules/describe.h"
#include "rules/scenes.h"

namespace caulk::rules::test {
namespace {

constexpr int64_t kNowMs = 4'000'000;
constexpr const char* kSound = R"({
  "format-version": 2, "table-uuid": "9c12d441-03fe-4693-9a96-a0705ddf69c1",
  "location": "/t", "last-sequence-number": 3,
  "last-updated-ms": 3000000, "last-column-id": 4, "last-partition-id": 1000,
  "current-schema-id": 0, "default-spec-id": 0, "default-sort-order-id": 0,
  "schemas": [{"type": "struct", "schema-id": 0, "fields": [
    {"id": 1, "name": "id", "type": "long", "required": true},
    {"id": 2, "name": "zone", "type": "string", "required": false},
    {"id": 3, "name": "point", "required": false, "type": {"type": "struct", "fields": [
      {"id": 4, "name": "x", "type": "long", "required": true}]}}]}],
  "partition-specs": [{"spec-id": 0, "fields": [
    {"field-id": 1000, "name": "zone", "source-id": 2, "transform": "identity"}]}],
  "sort-orders": [{"order-id": 0, "fields": []}], "properties": {}, "current-snapshot-id": 3,
  "refs": {"main": {"snapshot-id": 3, "type": "branch"}},
  "snapshots": [
    {"snapshot-id": 1, "sequence-number": 1, "timestamp-ms": 1000000, "manifest-list": "1",
     "summary": {"operation": "append", "total-records": "10"}},
    {"snapshot-id": 2, "sequence-number": 2, "timestamp-ms": 2000000, "manifest-list": "2",
     "summary": {"operation": "append", "total-records": "20"}, "parent-snapshot-id": 1},
    {"snapshot-id": 3, "sequence-number": 3, "timestamp-ms": 3000000, "manifest-list": "3",
     "summary": {"operation": "append", "total-records": "30"}, "parent-snapshot-id": 2}],
  "snapshot-log": [{"snapshot-id": 1, "timestamp-ms": 1000000},
                   {"snapshot-id": 2, "timestamp-ms": 2000000},
                   {"snapshot-id": 3, "timestamp-ms": 3000000}],
  "metadata-log": [{"metadata-file": "v1", "timestamp-ms": 1000000},
                   {"metadata-file": "v2", "timestamp-ms": 2000000}]})";

}  // namespace

std::string TableScene::Judge() const {
  TableFaults faults;
  if (failure) JudgeLostMetadata("v3.json", *failure, search, faults);
  if (hint) JudgeHint(*hint, faults);
  if (elsewhere) JudgeLocation(location, *elsewhere, faults);
  if (!neighbours.empty()) {
    const evidence::Neighbours found{
        {"v3.json", std::make_shared<iceberg::TableMetadata>(own)}, own.uuid, neighbours};
    JudgeNeighbours({found, name}, faults);
  }
  JudgeSharing(sharing, faults);
  if (!faults.empty()) return Describe(faults);

  formats::Json document = formats::Json::parse(kSound);
  CAULK_ASSERT(iceberg::ApplyEdits(edits, document).ok());
  const auto table = iceberg::ParseTableMetadata(std::move(document), /*is_gzip=*/false);
  if (!table.ok()) return table.error().message;
  JudgeMetadata({**table, location, kNowMs, statistics}, faults);

  std::vector<MetadataEdit> fixes;
  for (const TableFault& fault : faults) {
    if (fault.finding.fix != FixSafety::kSafe) return Describe(faults);
    fixes.insert(fixes.end(), fault.remedy.edits.begin(), fault.remedy.edits.end());
  }
  TableFaults left;
  JudgeMetadata({**iceberg::Edited(**table, fixes), "v4.metadata.json", kNowMs}, left);
  return Describe(faults) + (left.empty() ? "" : ", which leaves " + Describe(left));
}

}  // namespace caulk::rules::test
