#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<SnapshotScene> kCases(
    "RowIds", {
                  {"end to end, up to next-row-id",
                   [](auto& s) {
                     s.RowIds(0, 50, 1);
                     s.RowIds(50, 50, 2);
                   },
                   "sound"},
                  {"one id twice",
                   [](auto& s) {
                     s.RowIds(0, 10, 1);
                     s.RowIds(9, 10, 2);
                   },
                   "#1 error row-id-overlap: unsafe(0) {renumber first=9 end=10}"},
                  {"the older manifest keeps its ids",
                   [](auto& s) {
                     s.RowIds(5, 10, 2);
                     s.RowIds(5, 10, 1);
                   },
                   "#0 error row-id-overlap: unsafe(0) {renumber first=5 end=15}"},
                  {"next-row-id too low", [](auto& s) { s.RowIds(91, 10, 1); },
                   "error row-id-overlap: safe {commit}"},
                  {"format 2 has none",
                   [](auto& s) {
                     s.RowIds(91, 10, 1);
                     s.table.format_version = 2;
                   },
                   "sound"},
              });

}  // namespace
}  // namespace caulk::rules::test
