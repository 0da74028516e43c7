#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

void Bare(EntryScene& e, const char* mode = "full") {
  e.NoStatistics();
  e.backfill = true;
  e.table.properties["write.metadata.metrics.default"] = mode;
}

const Cases<EntryScene> kCases(
    "AbsentStatistics",
    {
        {"all there", [](auto& e) { e.backfill = true; }, "sound"},
        {"not asked for", [](auto& e) { e.NoStatistics(); }, "sound"},
        {"none there", [](auto& e) { Bare(e); },
         "note statistic-absent(id): safe {bytes(id)=100, values(id)=10, nulls(id)=0, lower(id)=1, "
         "upper(id)=10}"},
        {"mode counts", [](auto& e) { Bare(e, "counts"); },
         "note statistic-absent(id): safe {bytes(id)=100, values(id)=10, nulls(id)=0}"},
        {"mode none", [](auto& e) { Bare(e, "none"); }, "sound"},
        {"no bounds without a null count",
         [](auto& e) {
           Bare(e);
           e.Stored(kId).null_count.reset();
         },
         "note statistic-absent(id): safe {bytes(id)=100, values(id)=10}"},
        {"no float bounds without a NaN count",
         [](auto& e) {
           e.backfill = true;
           e.Holds(kScore, 1.5, 2.5);
         },
         "note statistic-absent(score): safe {values(score)=10, nulls(score)=0}"},
        {"no null map that would lack a column with bounds",
         [](auto& e) {
           Bare(e);
           e.Bounds(kName, "a", "m");
           e.Source(kName).index = 1;
         },
         "note statistic-absent(id): safe {bytes(id)=100, values(id)=10}"},
        {"another column's name under the id",
         [](auto& e) {
           Bare(e, "counts");
           e.Source(kId).is_misnamed = true;
         },
         "note statistic-absent(id): unsafe(0) {bytes(id)=100, values(id)=10, nulls(id)=0}; "
         "warning field-ids-foreign(id): manual"},
        {"position deletes are stripped on purpose",
         [](auto& e) {
           e.PositionDeletes();
           Bare(e);
         },
         "sound"},
    });

}  // namespace
}  // namespace caulk::rules::test
