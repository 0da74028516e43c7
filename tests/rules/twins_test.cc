#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

/// An entry of an earlier file under the same name.
Listing Stale(int64_t sequence_number) { return {sequence_number, 7, 600, 4}; }

/// Each commit brings the data file, and an equality delete of its keys.
void Upserts(PathScene& p, std::initializer_list<int64_t> commits, int region = 7) {
  p.LiveAt(commits);
  for (const int64_t commit : commits) p.EqualityDelete(commit, region);
}

const Cases<PathScene> kCases(
    "Twins",
    {
        {"live once", [](auto& p) { Upserts(p, {1}); }, "sound"},
        {"appended twice", [](auto& p) { p.LiveAt({1, 2}); },
         "#1 error file-duplicate: safe {drop} [drop-twin]"},
        {"twice in one commit", [](auto& p) { p.LiveAt({1, 1}); },
         "#1 error file-duplicate: safe {drop} [drop-twin]"},
        {"appended three times", [](auto& p) { p.LiveAt({1, 2, 3}); },
         "#1 error file-duplicate: safe {drop} [drop-twin]; "
         "#2 error file-duplicate: safe {drop} [drop-twin]"},

        {"an upsert landed twice", [](auto& p) { Upserts(p, {1, 2}); },
         "#0 error file-duplicate: safe {drop} [drop-twin]"},
        {"an upsert landed three times", [](auto& p) { Upserts(p, {1, 2, 3}); },
         "#0 error file-duplicate: safe {drop} [drop-twin]; "
         "#1 error file-duplicate: safe {drop} [drop-twin]"},
        {"an upsert with a table-wide delete landed twice",
         [](auto& p) { Upserts(p, {1, 2}, p.kEveryRegion); },
         "#0 error file-duplicate: safe {drop} [drop-twin]"},
        {"an upsert landed twice, and another followed",
         [](auto& p) {
           Upserts(p, {1, 2});
           p.EqualityDelete(3);
         },
         "#0 error file-duplicate: safe {drop} [drop-twin]"},
        {"an upsert landed again after a rival's",
         [](auto& p) {
           Upserts(p, {1, 3});
           p.EqualityDelete(2);
         },
         "#0 error file-duplicate: safe {drop} [drop-twin]"},
        {"an upsert twice, a delete, and the data again",
         [](auto& p) {
           Upserts(p, {1, 2});
           p.NamingDelete(3, 2);
           p.listings.push_back({4});
         },
         "#0 error file-duplicate: safe {drop} [drop-twin]; "
         "#2 error file-duplicate: unsafe(2) {drop} [drop-twin move attach]"},

        {"an equality delete between",
         [](auto& p) {
           p.LiveAt({1, 3});
           p.EqualityDelete(2);
         },
         "#1 error file-duplicate: unsafe(10) {drop} [drop-twin move attach]"},
        {"an equality delete in the first commit reaches neither",
         [](auto& p) {
           p.LiveAt({1, 3});
           p.EqualityDelete(1);
         },
         "#1 error file-duplicate: safe {drop} [drop-twin]"},
        {"an equality delete after both",
         [](auto& p) {
           p.LiveAt({1, 3});
           p.EqualityDelete(4);
         },
         "#1 error file-duplicate: safe {drop} [drop-twin]"},
        {"an equality delete of another partition",
         [](auto& p) {
           p.LiveAt({1, 3});
           p.EqualityDelete(2, 8);
         },
         "#1 error file-duplicate: safe {drop} [drop-twin]"},
        {"a position delete between",
         [](auto& p) {
           p.LiveAt({1, 3});
           p.NamingDelete(2, 4);
         },
         "#1 error file-duplicate: unsafe(4) {drop} [drop-twin move attach]"},
        {"a position delete in the first commit reaches only the first",
         [](auto& p) {
           p.LiveAt({1, 3});
           p.NamingDelete(1, 4);
         },
         "#1 error file-duplicate: unsafe(4) {drop} [drop-twin move attach]"},
        {"a position delete in the second commit reaches both",
         [](auto& p) {
           p.LiveAt({1, 3});
           p.NamingDelete(3, 4);
         },
         "#1 error file-duplicate: safe {drop} [drop-twin]"},
        {"an unread position delete between",
         [](auto& p) {
           p.LiveAt({1, 3});
           p.BroadPositionDelete(2, 6);
         },
         "#1 error file-duplicate: unsafe(6) {drop} [drop-twin move attach]"},
        {"a position delete between names other files",
         [](auto& p) {
           p.LiveAt({1, 3});
           p.BroadPositionDelete(2, 6);
           p.Load(7).deletes[0].rows_are_known = true;
         },
         "#0 error file-duplicate: safe {drop} [drop-twin]"},
        {"no more at stake than the file has",
         [](auto& p) {
           p.LiveAt({1, 4});
           p.NamingDelete(2, 8);
           p.NamingDelete(3, INT64_MAX);
         },
         "#1 error file-duplicate: unsafe(10) {drop} [drop-twin move attach]"},
        {"a delete between the second and the third",
         [](auto& p) {
           p.LiveAt({1, 2, 4});
           p.NamingDelete(3, 4);
         },
         "#1 error file-duplicate: safe {drop} [drop-twin]; "
         "#2 error file-duplicate: unsafe(4) {drop} [drop-twin move attach]"},
        {"an unread manifest may hold deletes between",
         [](auto& p) {
           p.LiveAt({1, 3});
           p.group.table_has_deletes = p.group.is_partial = true;
         },
         "#1 error file-duplicate: unsafe(10) {drop} [drop-twin move attach]"},

        {"the older is in the wrong partition", [](auto& p) { p.listings = {{1, 8}, {2, 7}}; },
         "#0 error partition-value-wrong(region): safe {to region=7} [move attach]; "
         "#0 error file-duplicate: safe {drop} [drop-twin move]"},
        {"the newer is in the wrong partition", [](auto& p) { p.listings = {{1, 7}, {2, 8}}; },
         "#1 error partition-value-wrong(region): safe {to region=7} [move attach]; "
         "#1 error file-duplicate: safe {drop} [drop-twin move]"},
        {"two partitions, and nothing tells which is right",
         [](auto& p) {
           p.listings = {{1, 8}, {2, 7}};
           p.entry.Unread();
         },
         "#1 error file-duplicate: unsafe(10) {drop} [drop-twin move attach]"},
        {"two partitions, and deletes in the right one",
         [](auto& p) {
           p.listings = {{1, 8}, {2, 7}};
           p.EqualityDelete(3);
         },
         "#0 error partition-value-wrong(region): unsafe(10) {to region=7} [move attach detach "
         "rescope] jointly; "
         "#0 error file-duplicate: unsafe(10) {drop} [drop-twin move attach]"},
        {"the older is wrong, wherever it belongs",
         [](auto& p) {
           p.listings = {{1, 8}, {2, 7}};
           p.entry.Unread();
           p.entry.Bounds(kRegion, 7, 7);
         },
         "#0 error partition-value-wrong(region): manual; "
         "#0 error file-duplicate: unsafe(10) {drop} [drop-twin move attach]"},
        {"two spellings",
         [](auto& p) { p.listings = {{1}, {.sequence_number = 2, .path = "./data"}}; },
         "#1 error file-duplicate: safe {drop} [drop-twin]"},
        {"two spellings, and deletes",
         [](auto& p) {
           p.listings = {{1}, {.sequence_number = 2, .path = "./data"}};
           p.NamingDelete(3, 1);
         },
         "#1 error file-duplicate: unsafe(10) {drop} [drop-twin move attach]"},

        {"stale, then true", [](auto& p) { p.listings = {Stale(1), {2}}; },
         "#0 error file-overwritten: unsafe(4) {drop} [drop attach]"},
        {"true, then stale", [](auto& p) { p.listings = {{1}, Stale(2)}; },
         "#1 error file-overwritten: unsafe(4) {drop} [drop attach]"},
        {"stale, then true twice", [](auto& p) { p.listings = {Stale(1), {2}, {3}}; },
         "#0 error file-overwritten: unsafe(4) {drop} [drop attach]; "
         "#2 error file-duplicate: safe {drop} [drop-twin]"},
        {"two sizes, file unread",
         [](auto& p) {
           p.listings = {Stale(1), {2}};
           p.entry.Unread();
         },
         "#0 error file-overwritten: unsafe(4) {drop} [drop attach]"},
        {"two sizes, and the file gave no answer",
         [](auto& p) {
           p.listings = {Stale(1), {2}};
           p.entry.seen = {.failure = kDenied};
         },
         "#0 note file-unchecked: none; #0 error file-overwritten: manual; #1 note file-unchecked: "
         "none"},
        {"another size and count, and nothing sides with the file",
         [](auto& p) {
           p.listings = {Stale(1)};
           p.entry.NoStatistics();
         },
         "error file-overwritten: unsafe(4) {size=1000, rows=10} [recount attach rescope "
         "overwrite]"},
        {"another size and count, and the snapshot's total sides with the file",
         [](auto& p) {
           p.listings = {Stale(1)};
           p.entry.NoStatistics();
           p.group.summary_counts_true_rows = true;
         },
         "error record-count-wrong: safe {rows=10} [recount]; error file-size-wrong: safe "
         "{size=1000}"},
        {"another size and count under position deletes",
         [](auto& p) {
           p.listings = {Stale(1)};
           p.NamingDelete(2, 1);
         },
         "error file-overwritten: unsafe(4) {size=1000, rows=10, -bytes(id), -values(id), "
         "-nulls(id), -lower(id), -upper(id)} [recount attach rescope overwrite]"},

        {"too many to show to each other",
         [](auto& p) {
           p.LiveAt({1, 2, 3, 4});
           p.shown_from_each_end = 1;
         },
         "#1 error file-duplicate: safe {drop} [drop-twin]; "
         "#2 error file-duplicate: safe {drop} [drop-twin]; "
         "#3 error file-duplicate: safe {drop} [drop-twin]"},
        {"too many upserts to show to each other",
         [](auto& p) {
           Upserts(p, {1, 2, 3, 4});
           p.shown_from_each_end = 1;
         },
         "#0 error file-duplicate: safe {drop} [drop-twin]; "
         "#1 error file-duplicate: safe {drop} [drop-twin]; "
         "#2 error file-duplicate: safe {drop} [drop-twin]"},

        {"the equality delete of an upsert that landed three times",
         [](auto& p) {
           p.entry.EqualityDeletes();
           p.LiveAt({2, 3, 4});
           p.Data(1, 7);
         },
         "#0 error file-duplicate: safe {drop} [drop-twin]; "
         "#1 error file-duplicate: safe {drop} [drop-twin]"},
        {"a position delete twice",
         [](auto& p) {
           p.entry.PositionDeletes();
           p.LiveAt({2, 3});
         },
         "#0 error file-duplicate: safe {drop} [drop-twin]"},
        {"an equality delete in two partitions",
         [](auto& p) {
           p.entry.EqualityDeletes();
           p.listings = {{2, 8}, {3, 7}};
           p.Data(1, 7);
           p.Data(1, 8);
         },
         "#0 error file-duplicate: unsafe(10) {drop} [drop detach]"},
    });

}  // namespace
}  // namespace caulk::rules::test
