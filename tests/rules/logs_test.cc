#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<TableScene> kCases(
    "Logs",
    {
        {"clocks a minute apart", [](auto& t) { t.Set("/snapshot-log/1/timestamp-ms", "940000"); },
         "sound"},
        {"a wrong time", [](auto& t) { t.Set("/snapshot-log/2/timestamp-ms", "5"); },
         R"(error log-wrong: safe {/snapshot-log=[{"timestamp-ms":1000000,"snapshot-id":1},{"timestamp-ms":2000000,"snapshot-id":2},{"timestamp-ms":2000001,"snapshot-id":3}]} blocks)"},
        {"shuffled",
         [](auto& t) {
           t.Remove("/snapshot-log/1");
           t.Set("/snapshot-log/-", R"({"snapshot-id": 2, "timestamp-ms": 2000000})");
         },
         R"(error log-wrong: safe {/snapshot-log=[{"timestamp-ms":1000000,"snapshot-id":1},{"timestamp-ms":2000000,"snapshot-id":2},{"timestamp-ms":3000000,"snapshot-id":3}]} blocks)"},
        {"a gap", [](auto& t) { t.Set("/snapshot-log/1/snapshot-id", "9"); },
         R"(warning log-wrong: safe {/snapshot-log=[{"timestamp-ms":3000000,"snapshot-id":3}]})"},
        {"the metadata log", [](auto& t) { t.Set("/metadata-log/1/timestamp-ms", "5"); },
         "error log-wrong: safe {/metadata-log/1/timestamp-ms=1000000} blocks"},
        {"updated before the log", [](auto& t) { t.Set("/last-updated-ms", "5"); },
         "error log-wrong: safe {/last-updated-ms=3000000} blocks"},
        {"updated in the future", [](auto& t) { t.Set("/last-updated-ms", "9000000"); },
         "warning log-wrong: manual"},
    });

}  // namespace
}  // namespace caulk::rules::test
