#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<EntryScene> kCases(
    "FileShape", {
                     {"true", [](auto&) {}, "sound"},
                     {"size too small", [](auto& e) { e.file.size_bytes = 900; },
                      "error file-size-wrong: safe {size=1000}"},
                     {"size 0", [](auto& e) { e.file.size_bytes = 0; },
                      "error file-size-wrong: safe {size=1000}"},
                     {"too many rows", [](auto& e) { e.file.record_count = 30; },
                      "error record-count-wrong: safe {rows=10} [recount]"},
                     {"-1 rows", [](auto& e) { e.file.record_count = -1; },
                      "error record-count-wrong: safe {rows=10} [recount]"},
                     {"-1 rows, file unread",
                      [](auto& e) {
                        e.Unread();
                        e.file.record_count = -1;
                      },
                      "error record-count-wrong: manual"},
                     {"deletes that seemed empty",
                      [](auto& e) {
                        e.EqualityDeletes();
                        e.file.record_count = 0;
                      },
                      "error record-count-wrong: safe {rows=10} [recount prune]"},
                     {"the file contradicts itself", [](auto& e) { e.contents.row_count.reset(); },
                      "note statistic-undecided: none"},
                     {"no offsets", [](auto& e) { e.file.split_offsets = {}; }, "sound"},
                     {"offsets start past the first midpoint",
                      [](auto& e) { e.file.split_offsets.items = {251, 500}; },
                      "error split-offsets-wrong: safe {offsets=4, 500}"},
                     {"offsets start at the first midpoint",
                      [](auto& e) { e.file.split_offsets.items = {250, 500}; },
                      "note split-offsets-wrong: safe {offsets=4, 500}"},
                     {"a negative offset", [](auto& e) { e.file.split_offsets.items = {-1, 500}; },
                      "error split-offsets-wrong: safe {offsets=4, 500}"},
                     {"a true size would revive bad offsets",
                      [](auto& e) {
                        e.file.size_bytes = 400;
                        e.file.split_offsets.items = {500};
                      },
                      "error split-offsets-wrong: safe {offsets=4, 500}; error file-size-wrong: "
                      "safe {size=1000, offsets=4, 500}"},
                 });

}  // namespace
}  // namespace caulk::rules::test
