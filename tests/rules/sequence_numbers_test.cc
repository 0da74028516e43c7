#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<ManifestScene> kCases(
    "SequenceNumbers",
    {
        {"at the table's last", [](auto& m) { m.table.last_sequence_number = 5; }, "sound"},
        {"a minimum that is too low is harmless",
         [](auto& m) { m.list[0].min_sequence_number = 4; }, "sound"},
        {"a minimum that is too high", [](auto& m) { m.list[0].min_sequence_number = 6; },
         "error sequence-number-wrong: safe {relist}"},
        {"an entry has none", [](auto& m) { m.contents[0].unsequenced = 1; },
         "error sequence-number-wrong: manual"},
        {"format 1 has none",
         [](auto& m) {
           m.contents[0].unsequenced = 1;
           m.table.format_version = 1;
         },
         "sound"},
        {"an entry above the table's last",
         [](auto& m) { m.contents[0].stats.max_sequence_number = 101; },
         "error sequence-number-wrong: manual"},
        {"the table's counter is at fault", [](auto& m) { m.table.last_sequence_number = 4; },
         "sound"},
    });

}  // namespace
}  // namespace caulk::rules::test
