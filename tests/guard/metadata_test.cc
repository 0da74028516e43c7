#include "guard/metadata.h"

#include "formats/json.h"
#include "support/testing.h"

namespace caulk::guard {
namespace {

using iceberg::MetadataEdit;

Status Clear(const std::vector<MetadataEdit>& edits, const EditPermits& permits = {}) {
  const auto before = *iceberg::ParseTableMetadata(formats::Json::parse(R"({
    "format-version": 1, "table-uuid": "u", "location": "/t", "last-column-id": 5,
    "schema": {"type": "struct", "fields": [{"id": 1, "name": "a", "type": "int", "required": false}]},
    "partition-spec": [], "properties": {"a": "b"}, "current-snapshot-id": 1,
    "refs": {"main": {"snapshot-id": 2, "type": "branch"}, "kept": {"snapshot-id": 1, "type": "tag"},
             "lost": {"snapshot-id": 9, "type": "tag"}},
    "snapshot-log": [{"snapshot-id": 1, "timestamp-ms": 3}],
    "snapshots": [{"snapshot-id": 1, "timestamp-ms": 1, "manifest-list": "1"},
                  {"snapshot-id": 2, "timestamp-ms": 2, "manifest-list": "2",
                   "parent-snapshot-id": 1}]})"));
  return ClearEdits(*before, **iceberg::Edited(*before, edits), permits);
}

TEST(MetadataGuard, ClearsWhatNoReaderCanSee) {
  EXPECT_TRUE(Clear({{"/refs/lost"}, {"/last-column-id", "6"}}, {.leaves_commits = true}).ok());
  EXPECT_TRUE(Clear({{"/last-column-id", "1"}}, {.restores = true}).ok());
}

TEST(MetadataGuard, RefusesAllElse) {
  const std::pair<MetadataEdit, const char*> cases[] = {
      {{"/table-uuid", R"("v")"}, "UUID"},   {{"/snapshots/0/manifest-list", R"("3")"}, "snapshot"},
      {{"/snapshots/1"}, "snapshot"},        {{"/schema/fields/0/type", R"("long")"}, "schema"},
      {{"/refs/kept"}, "branch or tag"},     {{"/current-snapshot-id", "2"}, "branch or tag"},
      {{"/properties/a"}, "property"},       {{"/properties/b", "null"}, "malformed"},
      {{"/last-column-id", "4"}, "counter"}, {{"/refs/main/snapshot-id", "1"}, "leave commits"}};
  for (const auto& [edit, reason] : cases)
    EXPECT_THAT(Clear({edit}), test::FailsWith(ErrorKind::kStalePlan, reason)) << edit.pointer;
}

}  // namespace
}  // namespace caulk::guard
