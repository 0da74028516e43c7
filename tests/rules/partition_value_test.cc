#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

/// The spec gives 34 the hash 2017239379, and so bucket 3 of 4.
void Only34(EntryScene& e, int bucket) {
  e.Holds(kId, 34, 34);
  e.Bounds(kId, 34, 34);
  e.FiledUnder(kByBucket, {bucket});
}

constexpr const char* kByHand = "error partition-value-wrong(region): manual";

const Cases<EntryScene> kCases(
    "PartitionValue",
    {
        {"in place", [](auto& e) { e.Holds(kRegion, 7, 7); }, "sound"},
        {"the file lacks the column", [](auto& e) { e.Bounds(kRegion, 8, 8); }, "sound"},
        {"all rows are of another", [](auto& e) { e.Holds(kRegion, 8, 8); },
         "error partition-value-wrong(region): safe {to region=8} [move attach]"},
        {"filed under null",
         [](auto& e) {
           e.Holds(kRegion, 8, 8);
           e.file.partition = {Scalar()};
         },
         "error partition-value-wrong(region): safe {to region=8} [move attach]"},
        {"rows of two", [](auto& e) { e.Holds(kRegion, 7, 8); }, kByHand},
        {"rows of another, and nulls", [](auto& e) { e.Holds(kRegion, 8, 8).null_count = 1; },
         kByHand},
        {"only the entry's bounds tell",
         [](auto& e) {
           e.Unread();
           e.Bounds(kRegion, 8, 8);
         },
         kByHand},
        {"another column's name under the id",
         [](auto& e) {
           e.Holds(kRegion, 8, 8);
           e.Source(kRegion).is_misnamed = true;
         },
         "error partition-value-wrong(region): manual; warning field-ids-foreign(region): manual"},
        {"the right bucket", [](auto& e) { Only34(e, 3); }, "sound"},
        {"the wrong bucket", [](auto& e) { Only34(e, 1); },
         "error partition-value-wrong(id): safe {to bucket=3} [move attach]"},
        {"old Java's rounding before 1970",
         [](auto& e) {
           e.Holds(kTime, -5, -1);
           e.FiledUnder(kByDay, {0});
         },
         "warning partition-rounded(time): manual"},
        {"nulls filed under zero",
         [](auto& e) {
           e.Stored(kRegion).null_count = 10;
           e.file.partition = {0};
         },
         "error partition-value-wrong(region): safe {to region=null} [move attach]"},
        {"nulls filed under another value", [](auto& e) { e.Stored(kRegion).null_count = 10; },
         kByHand},
        {"a day late after 1970",
         [](auto& e) {
           e.Holds(kTime, 1, 5);
           e.FiledUnder(kByDay, {1});
         },
         "error partition-value-wrong(time): safe {to day=1970-01-01} [move attach]"},
    });

}  // namespace
}  // namespace caulk::rules::test
