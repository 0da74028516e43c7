#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

constexpr Commit kFirst{.added = 2, .total = 2, .listed = 2};

/// An append of one file follows the first commit.
void Append(SnapshotScene& s, int64_t total, int64_t listed) {
  s.History({kFirst, {.added = 1, .total = total, .listed = listed}});
}

/// A commit that adds one delete file follows the first, and then `last`.
void AfterDeletes(SnapshotScene& s, Commit last) {
  s.History({kFirst,
             {.operation = "delete",
              .total = 2,
              .listed = 2,
              .added_deletes = 1,
              .total_deletes = 1,
              .listed_deletes = 1},
             last});
}

constexpr const char* kOneGivenUp =
    "error manifest-list-incomplete: unsafe(10) {write-off files=1 rows=10} blocks";
constexpr const char* kTwoGivenUp =
    "error manifest-list-incomplete: unsafe(20) {write-off files=2 rows=20} blocks";
constexpr const char* kOnlyTotals =
    "error summary-total-wrong: safe {commit}; note summary-total-wrong: safe {commit}";

const Cases<SnapshotScene> kCases(
    "Shortfall",
    {
        {"a whole append", [](auto& s) { Append(s, 3, 3); }, "sound"},
        {"a delete that says what it removed",
         [](auto& s) { s.History({kFirst, {"delete", 0, 1, 1, 1, 1}}); }, "sound"},
        {"no summary",
         [](auto& s) {
           Append(s, 3, 1);
           s.Summary().clear();
         },
         "sound"},

        {"the first list is cut",
         [](auto& s) { s.History({{.added = 3, .total = 3, .listed = 1}}); }, kTwoGivenUp},
        {"a later commit that names no parent",
         [](auto& s) {
           s.History({{.added = 1, .total = 3, .listed = 1}});
           s.table.snapshots[0].sequence_number = 2;
         },
         kTwoGivenUp},
        {"an append leaves out its own manifest", [](auto& s) { Append(s, 3, 2); }, kOneGivenUp},
        {"going back would bring back nothing",
         [](auto& s) {
           Append(s, 3, 2);
           s.WholeAt(1);
         },
         kOneGivenUp},
        {"an append leaves out its parent's manifests", [](auto& s) { Append(s, 3, 1); },
         kTwoGivenUp},
        {"the parent's list has them",
         [](auto& s) {
           Append(s, 3, 1);
           s.ProvenBy("list-1");
         },
         "error manifest-list-incomplete: safe {use-list list-1 rows=20} blocks"},
        {"with them, a file would be live twice",
         [](auto& s) {
           Append(s, 3, 1);
           s.ProvenBy("list-1");
           s.would_double = true;
         },
         "error manifest-list-incomplete: unsafe(20) {use-list list-1 rows=20} blocks"},
        {"the parent is whole",
         [](auto& s) {
           Append(s, 3, 1);
           s.WholeAt(1);
         },
         "error manifest-list-incomplete: unsafe(10) {roll-back list-1} blocks"},
        {"its totals leave them out too", [](auto& s) { Append(s, 1, 1); }, kTwoGivenUp},
        {"so its writer may have meant it",
         [](auto& s) {
           Append(s, 1, 1);
           s.ProvenBy("list-1");
           s.search.agrees_with_summary = false;
         },
         "error manifest-list-incomplete: unsafe(20) {use-list list-1 rows=20} blocks"},
        {"only rows are totalled",
         [](auto& s) {
           Append(s, 3, 1);
           s.Summary().erase("total-data-files");
         },
         "error manifest-list-incomplete: unsafe(20) {write-off rows=20} blocks"},
        {"an overwrite loses more than it removed",
         [](auto& s) { s.History({kFirst, {"overwrite", 1, 1, 2, 1, 1}}); }, kOneGivenUp},
        {"an earlier commit lost them",
         [](auto& s) {
           s.History({kFirst,
                      {.added = 1, .total = 3, .listed = 1},
                      {.added = 1, .total = 4, .listed = 2}});
         },
         kTwoGivenUp},
        {"the history that could clear it has expired",
         [](auto& s) {
           Append(s, 3, 1);
           s.Expire(1);
         },
         kTwoGivenUp},
        {"the parent's list cannot be read",
         [](auto& s) {
           Append(s, 3, 1);
           s.lineage.pop_back();
         },
         kTwoGivenUp},

        {"the stated changes add up to what is held", [](auto& s) { Append(s, 9, 3); },
         kOnlyTotals},
        {"a wrong total was carried forward",
         [](auto& s) {
           s.History(
               {{.added = 2, .total = 5, .listed = 2}, {.added = 1, .total = 6, .listed = 3}});
         },
         kOnlyTotals},
        {"a delete marked a file, but did not count it",
         [](auto& s) { s.History({kFirst, {"overwrite", 1, 0, 3, 2, 1}}); }, kOnlyTotals},
        {"every row is there",
         [](auto& s) {
           Append(s, 3, 2);
           s.lineage[0].live.records = 30;
         },
         "note summary-total-wrong: safe {commit}"},
        {"a miscounted file makes up for a lost one",
         [](auto& s) {
           Append(s, 3, 2);
           s.true_rows = 30;
         },
         kOneGivenUp},
        {"only rows are counted, and the files have them all",
         [](auto& s) {
           Append(s, 3, 2);
           s.Summary().erase("total-data-files");
           s.true_rows = 30;
         },
         "sound"},
        {"Java counted a removed twin apart",
         [](auto& s) {
           s.History({kFirst, {"delete", 0, 1, 1, 0}});
           s.Summary()["deleted-duplicate-files"] = "1";
         },
         kOnlyTotals},

        {"an append loses a delete file",
         [](auto& s) {
           AfterDeletes(s, {.added = 1, .total = 3, .listed = 3, .total_deletes = 1});
         },
         "error manifest-list-incomplete: unsafe(0) {write-off deletes=1} blocks"},
        {"its totals leave the delete file out too",
         [](auto& s) {
           AfterDeletes(s, {.added = 1, .total = 3, .listed = 3});
           s.WholeAt(2);
         },
         "error manifest-list-incomplete: unsafe(10) {roll-back list-2} blocks"},
        {"the delete file may have gone with its data",
         [](auto& s) {
           AfterDeletes(s, {.operation = "replace",
                            .added = 1,
                            .removed = 2,
                            .total = 1,
                            .listed = 1,
                            .total_deletes = 1});
         },
         "warning manifest-list-incomplete: unsafe(0) {write-off deletes=1} blocks"},
    });

}  // namespace
}  // namespace caulk::rules::test
