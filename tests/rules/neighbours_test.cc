#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

using Kin = evidence::Neighbour::Kin;

iceberg::Snapshot Append(int64_t id, int64_t parent, const char* bytes) {
  return {.id = id,
          .parent_id = parent,
          .sequence_number = id,
          .timestamp_ms = id,
          .summary = {{"operation", "append"}, {"added-files-size", bytes}}};
}

/// The table has snapshots 1 and 3. The line has 1, and `own` after it.
evidence::Neighbour& Line(TableScene& t, Kin kin, bool is_chain,
                          const iceberg::Snapshot& own = Append(2, 1, "200")) {
  t.own.snapshots = {Append(1, 0, "100"), Append(3, 1, "300")};
  auto other = std::make_shared<iceberg::TableMetadata>(t.own);
  other->snapshots[1] = own;
  return t.neighbours.emplace_back(evidence::Neighbour{kin, {"other.json", other}, is_chain});
}

const Cases<TableScene> kCases(
    "Neighbours",
    {
        {"a chain descends", [](auto& t) { Line(t, Kin::kDescendant, true); },
         "error catalog-behind: manual blocks"},
        {"one file descends", [](auto& t) { Line(t, Kin::kDescendant, false); },
         "note catalog-behind: manual"},
        {"one file whose writer cleaned up",
         [](auto& t) { Line(t, Kin::kDescendant, false).has_list = false; }, "sound"},
        {"a chain beside one file",
         [](auto& t) {
           Line(t, Kin::kDescendant, false);
           Line(t, Kin::kDescendant, true);
         },
         "error catalog-behind: manual blocks"},
        {"later, with all between gone", [](auto& t) { Line(t, Kin::kLater, true); },
         "warning catalog-behind: manual blocks"},
        {"later than a lost file, of any table", [](auto& t) { Line(t, Kin::kUnknown, false); },
         "note catalog-behind: manual"},
        {"named by one file",
         [](auto& t) {
           Line(t, Kin::kDescendant, true);
           t.name.clear();
         },
         "sound"},
        {"a chain has left", [](auto& t) { Line(t, Kin::kFork, true); },
         "warning history-forked: manual"},
        {"a sibling with a snapshot of its own", [](auto& t) { Line(t, Kin::kFork, false); },
         "note history-forked: manual"},
        {"an attempt at a snapshot that landed",
         [](auto& t) { Line(t, Kin::kFork, false, Append(3, 1, "300")); }, "sound"},
        {"an attempt that landed under another id",
         [](auto& t) {
           Line(t, Kin::kFork, false);
           t.own.snapshots.push_back(Append(4, 3, "200"));
         },
         "sound"},
        {"a sibling whose writer cleaned up",
         [](auto& t) { Line(t, Kin::kFork, false).has_list = false; }, "sound"},
        {"another table", [](auto& t) { Line(t, Kin::kOtherTable, false); },
         "warning location-shared: manual"},
    });

}  // namespace
}  // namespace caulk::rules::test
