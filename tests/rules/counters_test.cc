#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<TableScene> kCases(
    "Counters",
    {
        {"no snapshot", [](auto&) {}, "sound"},
        {"at the newest snapshot's",
         [](auto& t) { t.table.snapshots = {{.sequence_number = 100}}; }, "sound"},
        {"below some snapshot's",
         [](auto& t) { t.table.snapshots = {{.sequence_number = 101}, {.sequence_number = 1}}; },
         "error sequence-number-wrong: manual blocks"},
        {"format 1 has none",
         [](auto& t) {
           t.table.snapshots = {{.sequence_number = 101}};
           t.table.format_version = 1;
         },
         "sound"},
    });

}  // namespace
}  // namespace caulk::rules::test
