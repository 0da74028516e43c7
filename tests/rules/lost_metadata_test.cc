#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

void Earlier(TableScene& t, bool is_proven) {
  t.failure = kNotFound;
  t.search.earlier = {.path = "v2.json", .rows = 30, .is_proven = is_proven};
}

constexpr const char* kByHand = "error metadata-missing: manual blocks";

const Cases<TableScene> kCases(
    "LostMetadata",
    {
        {"there", [](auto&) {}, "sound"},
        {"nothing earlier is whole", [](auto& t) { t.failure = kCorrupt; }, kByHand},
        {"an earlier file of this table", [](auto& t) { Earlier(t, true); },
         "error metadata-missing: unsafe(0) {repoint v2.json} blocks"},
        {"an earlier file that may be another table's", [](auto& t) { Earlier(t, false); },
         kByHand},
        {"an older version is kept",
         [](auto& t) {
           Earlier(t, true);
           t.search.copies.restore.emplace();
         },
         "error metadata-missing: safe {restore} blocks"},
    });

}  // namespace
}  // namespace caulk::rules::test
