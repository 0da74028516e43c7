#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

/// A data file of commit 5 that is filed under region 8.
void Misplaced(PathScene& p) { p.listings = {{5, 8}}; }

/// A position delete under region 8 that is confined to one data file.
void Confined(PathScene& p) {
  p.entry.PositionDeletes();
  p.listings = {{5, 8}};
}

/// The same, but only its rows tell the data files that it names.
void Broad(PathScene& p, uint32_t names) {
  Confined(p);
  p.entry.NoStatistics();
  p.group.by_rows.names = names;
}

constexpr const char* kMoves =
    "error partition-value-wrong(region): safe {to region=7} [move attach rescope] jointly";
constexpr const char* kMeetsDeletes =
    "error partition-value-wrong(region): unsafe(10) {to region=7} [move attach detach rescope] "
    "jointly";
constexpr const char* kRefiled = "error delete-misfiled: safe {to region=7} [move attach rescope]";

const Cases<PathScene> kCases(
    "Moves", {
                 {"data in place", [](auto& p) { p.EqualityDelete(6); }, "sound"},
                 {"data moves in a table without deletes", [](auto& p) { Misplaced(p); },
                  "error partition-value-wrong(region): safe {to region=7} [move attach]"},
                 {"data moves with the delete that names it",
                  [](auto& p) {
                    Misplaced(p);
                    p.NamingDelete(6, 1);
                  },
                  kMoves},
                 {"older deletes reach it nowhere",
                  [](auto& p) {
                    Misplaced(p);
                    p.EqualityDelete(4, 7);
                    p.BroadPositionDelete(4, 1, 8);
                  },
                  kMoves},
                 {"the equality delete of its own commit reaches it nowhere",
                  [](auto& p) {
                    Misplaced(p);
                    p.EqualityDelete(5, 8);
                  },
                  kMoves},
                 {"a table-wide delete reaches it anywhere",
                  [](auto& p) {
                    Misplaced(p);
                    p.EqualityDelete(6, p.kEveryRegion);
                  },
                  kMoves},
                 {"deletes of a third partition",
                  [](auto& p) {
                    Misplaced(p);
                    p.EqualityDelete(6, 9);
                  },
                  kMoves},
                 {"it leaves an equality delete behind",
                  [](auto& p) {
                    Misplaced(p);
                    p.EqualityDelete(6, 8);
                  },
                  kMeetsDeletes},
                 {"an equality delete waits for it",
                  [](auto& p) {
                    Misplaced(p);
                    p.EqualityDelete(6, 7);
                  },
                  kMeetsDeletes},
                 {"it leaves its own commit's position delete behind",
                  [](auto& p) {
                    Misplaced(p);
                    p.BroadPositionDelete(5, 1, 8);
                  },
                  kMeetsDeletes},
                 {"its deletes may be filtered out",
                  [](auto& p) {
                    Misplaced(p);
                    p.group.table_has_deletes = p.group.is_filtered = true;
                  },
                  "error partition-value-wrong(region): manual"},
                 {"its deletes may be unknown",
                  [](auto& p) {
                    Misplaced(p);
                    p.group.table_has_deletes = p.group.is_partial = true;
                  },
                  "error partition-value-wrong(region): manual"},

                 {"a delete with its data", [](auto& p) { Confined(p); }, "sound"},
                 {"a delete follows its data",
                  [](auto& p) {
                    Confined(p);
                    p.Target(8, 7);
                  },
                  "error partition-value-wrong: safe {to region=7} [move attach rescope] jointly"},
                 {"a vector follows its data",
                  [](auto& p) {
                    p.entry.Vector();
                    p.listings = {{5, 8}};
                    p.Target(8, 7);
                  },
                  "error partition-value-wrong: safe {to region=7} [move attach rescope] jointly"},
                 {"a delete follows no more safely than its data moves",
                  [](auto& p) {
                    Confined(p);
                    p.Target(8, 7);
                    p.EqualityDelete(6, 7);
                  },
                  "error partition-value-wrong: unsafe(0) {to region=7} [move attach detach "
                  "rescope] jointly"},
                 {"its data may be filtered out",
                  [](auto& p) {
                    Confined(p);
                    p.Target(8, 7);
                    p.group.is_filtered = true;
                  },
                  "error partition-value-wrong: manual"},
                 {"one of its two data files moves",
                  [](auto& p) {
                    Broad(p, 2);
                    p.Target(8, 7);
                  },
                  "error partition-value-wrong: manual"},

                 {"a delete away from its data",
                  [](auto& p) {
                    Confined(p);
                    p.Target(7);
                  },
                  kRefiled},
                 {"away from both its data files",
                  [](auto& p) {
                    Broad(p, 2);
                    p.Target(7);
                    p.Target(7);
                  },
                  kRefiled},
                 {"away from the one that is still live",
                  [](auto& p) {
                    Broad(p, 2);
                    p.Target(7);
                    p.group.by_rows.unreached = 1;
                  },
                  kRefiled},
                 {"away from one, and with the other",
                  [](auto& p) {
                    Broad(p, 2);
                    p.Target(7);
                  },
                  "error delete-misfiled: manual"},
                 {"its data files are in two other partitions",
                  [](auto& p) {
                    Broad(p, 2);
                    p.Target(7);
                    p.Target(9);
                  },
                  "error delete-misfiled: manual"},
                 {"not all its rows were read",
                  [](auto& p) {
                    Broad(p, 1);
                    p.Target(7).is_proven_alone = false;
                  },
                  "error delete-misfiled: manual"},
                 {"an unread manifest may have its data in place",
                  [](auto& p) {
                    Confined(p);
                    p.Target(7);
                    p.group.is_partial = true;
                  },
                  "sound"},
                 {"its entry names the wrong data file",
                  [](auto& p) {
                    Confined(p);
                    p.entry.Bounds(kDeletePathId, "else", "else");
                    p.Target(7);
                  },
                  "error bound-excludes-data(file_path): safe {lower(file_path)=data, "
                  "upper(file_path)=data} [attach rescope]"},
             });

}  // namespace
}  // namespace caulk::rules::test
