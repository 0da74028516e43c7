#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

/// Of the 10 rows, 4 have a null `point`, which stock Java leaves out of both counts of `point.x`.
void NullParents(EntryScene& e, int64_t own_nulls) {
  e.Stored(kPointX).null_count = 4 + own_nulls;
  e.Counts(kPointX, 6, own_nulls);
}

const Cases<EntryScene> kCases(
    "ColumnCounts",
    {
        {"absent", [](auto& e) { e.NoStatistics(); }, "sound"},
        {"values", [](auto& e) { e.Counts(kId, 9, 0); },
         "error value-count-wrong(id): safe {values(id)=10} [prune]"},
        {"nulls", [](auto& e) { e.Counts(kId, 10, 10); },
         "error null-count-wrong(id): safe {nulls(id)=0} [prune]"},
        {"nulls that the footer lacks",
         [](auto& e) {
           e.Counts(kId, 10, 3);
           e.Stored(kId).null_count.reset();
         },
         "sound"},
        {"more nulls than values, file unread",
         [](auto& e) {
           e.Unread();
           e.Counts(kId, 10, 11);
         },
         "error null-count-wrong(id): manual"},
        {"negative nulls, file unread",
         [](auto& e) {
           e.Unread();
           e.Counts(kId, 10, -1);
         },
         "error null-count-wrong(id): manual"},
        {"another column's name under the id",
         [](auto& e) {
           e.Counts(kId, 10, 3);
           e.Source(kId).is_misnamed = true;
         },
         "error null-count-wrong(id): unsafe(0) {nulls(id)=0} [prune]; warning "
         "field-ids-foreign(id): manual"},
        {"NaNs",
         [](auto& e) {
           e.Stored(kScore).nan_count = 2;
           e.file.nan_counts.Set(kScore, 0);
         },
         "error nan-count-wrong(score): safe {nans(score)=2} [prune]"},
        {"NaNs that the footer lacks",
         [](auto& e) {
           e.Holds(kScore, 1.5, 2.5);
           e.file.nan_counts.Set(kScore, 3);
         },
         "sound"},
        {"NaNs and nulls exceed the values",
         [](auto& e) {
           e.Unread();
           e.Counts(kScore, 10, 6);
           e.file.nan_counts.Set(kScore, 5);
         },
         "error nan-count-wrong(score): manual"},
        {"inside a list",
         [](auto& e) {
           e.Stored(kTag);
           e.Counts(kTag, 37, 2);
         },
         "sound"},
        {"null parents hide every null", [](auto& e) { NullParents(e, 0); },
         "error null-count-wrong(point.x): safe {nulls(point.x)=4, values(point.x)=10} [prune]"},
        {"null parents hide some nulls", [](auto& e) { NullParents(e, 1); },
         "note null-count-wrong(point.x): safe {nulls(point.x)=5, values(point.x)=10}"},
        {"null parents in ORC",
         [](auto& e) {
           NullParents(e, 0);
           e.seen.format = formats::FileFormat::kOrc;
         },
         "warning null-count-wrong(point.x): safe {nulls(point.x)=4, values(point.x)=10} [prune]"},
        {"size", [](auto& e) { e.file.column_sizes.Set(kId, 70); },
         "note column-size-stale(id): safe {bytes(id)=100}"},
    });

}  // namespace
}  // namespace caulk::rules::test
