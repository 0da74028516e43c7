#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<TableScene> kCases(
    "Refs",
    {
        {"no refs at all", [](auto& t) { t.Remove("/refs"); }, "sound"},
        {"a dangling tag",
         [](auto& t) { t.Set("/refs/a~1b", R"({"snapshot-id": 9, "type": "tag"})"); },
         "error ref-wrong: safe {-/refs/a~1b} blocks"},
        {"a tag that keeps snapshots",
         [](auto& t) {
           t.Set("/refs/a", R"({"snapshot-id": 1, "type": "tag", "min-snapshots-to-keep": 1})");
         },
         "error ref-wrong: safe {-/refs/a/min-snapshots-to-keep} blocks"},
        {"main is a tag", [](auto& t) { t.Set("/refs/main/type", R"("tag")"); },
         R"(error ref-wrong: safe {/refs/main/type="branch"} blocks)"},
        {"no current snapshot", [](auto& t) { t.Set("/current-snapshot-id", "-1"); },
         "error ref-wrong: safe {/current-snapshot-id=3 /refs/main/snapshot-id=3} blocks"},
        {"main is behind", [](auto& t) { t.Set("/refs/main/snapshot-id", "1"); },
         "error ref-wrong: safe {/current-snapshot-id=3 /refs/main/snapshot-id=3} blocks"},
        {"main has expired", [](auto& t) { t.Set("/refs/main/snapshot-id", "9"); },
         "error ref-wrong: safe {/current-snapshot-id=3 /refs/main/snapshot-id=3} blocks"},
        {"the log sides with the older",
         [](auto& t) {
           t.Set("/current-snapshot-id", "2");
           t.Remove("/snapshot-log/2");
         },
         "error ref-wrong: unsafe(10) {/current-snapshot-id=2 /refs/main/snapshot-id=2} blocks"},
        {"the log sides with one that is lost",
         [](auto& t) {
           t.Set("/refs/main/snapshot-id", "2");
           t.Remove("/snapshots/2");
         },
         R"(error ref-wrong: unsafe(0) {/current-snapshot-id=2 /refs/main/snapshot-id=2} blocks; warning log-wrong: safe {/snapshot-log=[{"timestamp-ms":3000000,"snapshot-id":2}]})"},
        {"neither is listed",
         [](auto& t) {
           t.Remove("/snapshots/2");
           t.Remove("/snapshot-log");
         },
         "error ref-wrong: manual blocks"},
    });

}  // namespace
}  // namespace caulk::rules::test
