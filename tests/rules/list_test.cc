#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

void ThreeCommits(SnapshotScene& s, const char* last) {
  s.History({{.added = 1}, {.added = 2}, {.operation = last, .added = 4}});
  s.failure = kNotFound;
}

constexpr const char* kByHand = "error manifest-list-missing: manual blocks";

const Cases<SnapshotScene> kCases(
    "List", {
                {"there", [](auto&) {}, "sound"},
                {"no field ids", [](auto& s) { s.list_has_all_field_ids = false; },
                 "warning manifest-nonconforming: safe {commit}"},
                {"a denial is no loss",
                 [](auto& s) {
                   s.failure = kDenied;
                   s.is_lost = false;
                 },
                 "note file-unchecked: none blocks"},
                {"nothing is left", [](auto& s) { s.failure = kNotFound; }, kByHand},
                {"an older version is kept",
                 [](auto& s) {
                   ThreeCommits(s, "append");
                   s.WholeAt(2);
                   s.search.copies.restore.emplace();
                 },
                 "error manifest-list-missing: safe {restore} blocks"},
                {"another list proves it",
                 [](auto& s) {
                   s.failure = kCorrupt;
                   s.ProvenBy("retry");
                 },
                 "error manifest-list-missing: safe {use-list retry} blocks"},
                {"going back two appends",
                 [](auto& s) {
                   ThreeCommits(s, "append");
                   s.WholeAt(1);
                 },
                 "error manifest-list-missing: unsafe(60) {roll-back list-1} blocks"},
                {"a compaction added no rows",
                 [](auto& s) {
                   ThreeCommits(s, "replace");
                   s.WholeAt(1);
                 },
                 "error manifest-list-missing: unsafe(20) {roll-back list-1} blocks"},
                {"going back revives what was deleted",
                 [](auto& s) {
                   s.History({{.added = 3}, {.operation = "delete", .removed = 2}});
                   s.failure = kNotFound;
                   s.WholeAt(1);
                 },
                 "error manifest-list-missing: unsafe(20) {roll-back list-1} blocks"},
            });

}  // namespace
}  // namespace caulk::rules::test
