#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<TableScene> kCases(
    "StatisticsFiles",
    {
        {"whole",
         [](auto& t) {
           t.Set("/partition-statistics",
                 R"([{"snapshot-id": 3, "statistics-path": "s", "file-size-in-bytes": 1}])");
           t.statistics = {Status()};
         },
         "sound"},
        {"missing",
         [](auto& t) {
           t.Set("/partition-statistics",
                 R"([{"snapshot-id": 3, "statistics-path": "s", "file-size-in-bytes": 1}])");
           t.statistics = {kNotFound};
         },
         "error statistics-file-damaged: safe {-/partition-statistics/0}"},
        {"of an expired snapshot",
         [](auto& t) {
           t.Set("/partition-statistics",
                 R"([{"snapshot-id": 9, "statistics-path": "s", "file-size-in-bytes": 1}])");
           t.statistics = {kCorrupt};
         },
         "warning statistics-file-damaged: safe {-/partition-statistics/0}"},
        {"denied",
         [](auto& t) {
           t.Set("/partition-statistics",
                 R"([{"snapshot-id": 3, "statistics-path": "s", "file-size-in-bytes": 1}])");
           t.statistics = {kDenied};
         },
         "note file-unchecked: none"},
    });

}  // namespace
}  // namespace caulk::rules::test
