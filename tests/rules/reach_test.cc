#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

void Equality(PathScene& p, int64_t oldest_data, int region) {
  p.entry.EqualityDeletes();
  p.LiveAt({5});
  p.Data(oldest_data, region);
}

void Positions(PathScene& p, Reach by_entry, Reach by_rows) {
  p.entry.PositionDeletes();
  p.group.by_entry = by_entry;
  p.group.by_rows = by_rows;
  p.group.all_rows_read = true;
}

constexpr Reach kGone{.names = 1, .unreached = 1};
constexpr const char* kDangles = "warning delete-dangling: safe {drop} [drop rescope]";

const Cases<PathScene> kCases(
    "Reach",
    {
        {"equality deletes over older data", [](auto& p) { Equality(p, 4, 7); }, "sound"},
        {"equality deletes over their own commit's data", [](auto& p) { Equality(p, 5, 7); },
         kDangles},
        {"older data is in another partition", [](auto& p) { Equality(p, 4, 8); }, kDangles},
        {"table-wide deletes reach it there",
         [](auto& p) {
           Equality(p, 4, 8);
           p.entry.FiledUnder(kUnpartitioned, {});
         },
         "sound"},
        {"an unread manifest may have older data",
         [](auto& p) {
           Equality(p, 5, 7);
           p.group.is_partial = true;
         },
         "sound"},
        {"a vector whose data is gone",
         [](auto& p) {
           p.entry.Vector();
           p.group.by_entry = kGone;
         },
         kDangles},
        {"a vector that is older than its data file",
         [](auto& p) {
           p.entry.Vector();
           p.group.predates_its_file = true;
         },
         "error delete-dangling: unsafe(10) {drop} [drop detach prune]"},
        {"position deletes whose data is gone", [](auto& p) { Positions(p, kGone, kGone); },
         kDangles},
        {"not all their rows were read",
         [](auto& p) {
           Positions(p, kGone, kGone);
           p.group.all_rows_read = false;
         },
         "sound"},
        {"their rows name a live file too", [](auto& p) { Positions(p, kGone, {2, 1}); }, "sound"},
        {"their rows spell the path in another way",
         [](auto& p) {
           Positions(p, {}, {.names = 1, .misspelled = 1});
           p.entry.Holds(kDeletePathId, "./data", "./data");
         },
         "error bound-excludes-data(file_path): manual"},
        {"true bounds would only widen what dangles",
         [](auto& p) {
           Positions(p, kGone, {2, 2});
           p.entry.Holds(kDeletePathId, "data", "more");
         },
         "error bound-excludes-data(file_path): manual; warning delete-dangling: safe {drop} [drop "
         "rescope]"},
    });

}  // namespace
}  // namespace caulk::rules::test
