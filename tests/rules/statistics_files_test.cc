#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

void AddFile(TableScene& t, int64_t snapshot_id, const Status& read) {
  t.Set("/partition-statistics", R"([{"statistics-path": "s", "file-size-in-bytes": 1}])");
  t.edits.push_back(SetNumber("/partition-statistics/0/snapshot-id", snapshot_id));
  t.statistics = {read};
}

const Cases<TableScene> kCases(
    "StatisticsFiles",
    {
        {"whole", [](auto& t) { AddFile(t, 3, Status()); }, "sound"},
        {"missing", [](auto& t) { AddFile(t, 3, kNotFound); },
         "error statistics-file-damaged: safe {-/partition-statistics/0}"},
        {"of an expired snapshot", [](auto& t) { AddFile(t, 9, kCorrupt); },
         "warning statistics-file-damaged: safe {-/partition-statistics/0}"},
        {"denied", [](auto& t) { AddFile(t, 3, kDenied); }, "note file-unchecked: none"},
    });

}  // namespace
}  // namespace caulk::rules::test
