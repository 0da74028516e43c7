#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<EntryScene> kCases(
    "Spec", {
                {"its own spec", [](auto& e) { e.FiledUnder(kUnpartitioned, {}); }, "sound"},
                {"data with another spec's tuple", [](auto& e) { e.file.spec_id = kByDay; },
                 "error partition-value-wrong: safe {to region=7} [move attach rescope]"},
                {"position deletes with another spec's tuple",
                 [](auto& e) {
                   e.PositionDeletes();
                   e.file.spec_id = kUnpartitioned;
                 },
                 "error delete-misfiled: safe {to region=7} [move attach rescope]"},
                {"equality deletes that reach every partition",
                 [](auto& e) {
                   e.EqualityDeletes();
                   e.file.spec_id = kUnpartitioned;
                 },
                 "error delete-misfiled: unsafe(10) {to region=7} [move attach detach rescope]"},
                {"a wrong value too is moved once",
                 [](auto& e) {
                   e.file.spec_id = kByDay;
                   e.Holds(kRegion, 8, 8);
                 },
                 "error partition-value-wrong(region): safe {to region=8} [move attach]"},
            });

}  // namespace
}  // namespace caulk::rules::test
