#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

/// What the footer claims of `id`, in a file whose rows were all read.
formats::ColumnEvidence& Claimed(EntryScene& e) {
  e.footer = e.contents;
  e.seen.footer = &e.footer;
  return e.footer.columns[0];
}

const Cases<EntryScene> kCases(
    "Footer", {
                  {"true", [](auto& e) { Claimed(e); }, "sound"},
                  {"wider than the rows", [](auto& e) { Claimed(e).max = {99, 99}; }, "sound"},
                  {"without statistics", [](auto& e) { Claimed(e) = {}; }, "sound"},
                  {"row count",
                   [](auto& e) {
                     Claimed(e);
                     e.footer.row_count = 9;
                   },
                   "error footer-wrong: manual"},
                  {"null count", [](auto& e) { Claimed(e).null_count = 2; },
                   "error footer-wrong(id): manual"},
                  {"minimum too high", [](auto& e) { Claimed(e).min = {2, 2}; },
                   "error footer-wrong(id): manual"},
                  {"maximum too low", [](auto& e) { Claimed(e).max = {9, 9}; },
                   "error footer-wrong(id): manual"},
              });

}  // namespace
}  // namespace caulk::rules::test
