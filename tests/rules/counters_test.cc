#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<TableScene> kCases(
    "Counters",
    {
        {"above what is in use", [](auto& t) { t.Set("/last-column-id", "9"); }, "sound"},
        {"below a nested column", [](auto& t) { t.Set("/last-column-id", "3"); },
         "error counter-low: safe {/last-column-id=4}"},
        {"absent", [](auto& t) { t.Remove("/last-column-id"); },
         "error counter-low: safe {/last-column-id=4} blocks"},
        {"below a partition field", [](auto& t) { t.Set("/last-partition-id", "999"); },
         "error counter-low: safe {/last-partition-id=1000}"},
        {"below a snapshot", [](auto& t) { t.Set("/last-sequence-number", "-1"); },
         "error sequence-number-wrong: safe {/last-sequence-number=3} blocks"},
        {"no next row id",
         [](auto& t) {
           t.Set("/format-version", "3");
           t.Set("/snapshots/2/first-row-id", "20");
           t.Set("/snapshots/2/added-rows", "10");
         },
         "error counter-low: safe {/next-row-id=30} blocks"},
        {"a low next row id",
         [](auto& t) {
           t.Set("/format-version", "3");
           t.Set("/snapshots/2/first-row-id", "20");
           t.Set("/snapshots/2/added-rows", "10");
           t.Set("/next-row-id", "20");
         },
         "error row-id-overlap: safe {/next-row-id=30}"},
        {"format 1 has no sequence numbers", [](auto& t) { t.Set("/format-version", "1"); },
         "error sequence-number-wrong: manual blocks"},
        {"a child no later than its parent",
         [](auto& t) { t.Set("/snapshots/2/sequence-number", "2"); },
         "warning sequence-number-wrong: manual"},
    });

}  // namespace
}  // namespace caulk::rules::test
