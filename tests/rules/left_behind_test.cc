#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<TableScene> kCases(
    "LeftBehind", {
                      {"a commit on a stale parent",
                       [](auto& t) { t.Set("/snapshots/2/parent-snapshot-id", "1"); },
                       "warning commit-left-behind: manual"},
                      {"after a rollback",
                       [](auto& t) {
                         t.Set("/snapshots/2/parent-snapshot-id", "1");
                         t.Set("/snapshot-log/2", R"({"snapshot-id": 1, "timestamp-ms": 2500000})");
                         t.Set("/snapshot-log/-", R"({"snapshot-id": 3, "timestamp-ms": 3000000})");
                       },
                       "sound"},
                      {"a branch that was published",
                       [](auto& t) {
                         t.Set("/snapshots/2/parent-snapshot-id", "1");
                         t.Set("/snapshots/2/timestamp-ms", "2500000");
                       },
                       "sound"},
                      {"picked again since",
                       [](auto& t) {
                         t.Set("/snapshots/2/parent-snapshot-id", "1");
                         t.Set("/snapshots/2/summary/source-snapshot-id", R"("2")");
                       },
                       "sound"},
                      {"the table was replaced",
                       [](auto& t) { t.Remove("/snapshots/2/parent-snapshot-id"); }, "sound"},
                  });

}  // namespace
}  // namespace caulk::rules::test
