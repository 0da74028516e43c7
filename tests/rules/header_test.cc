#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<ManifestScene> kCases(
    "ManifestHeader",
    {
        {"as the list has it", [](auto& m) { m.contents[0].header = {"", kByRegion, 1, "data"}; },
         "sound"},
        {"no keys", [](auto& m) { m.contents[0].header.emplace(); }, "sound"},
        {"malformed", [](auto& m) { m.contents[0].header = {"partition-spec"}; },
         "error manifest-header-wrong: safe {rewrite}"},
        {"another content", [](auto& m) { m.contents[0].header = {.content = "deletes"}; },
         "warning manifest-header-wrong: safe {rewrite}"},
        {"another spec", [](auto& m) { m.contents[0].header = {.spec_id = kByDay}; },
         "warning manifest-header-wrong: safe {rewrite}"},
        {"a later format", [](auto& m) { m.contents[0].header = {.format_version = 3}; },
         "warning manifest-header-wrong: safe {rewrite}"},
    });

}  // namespace
}  // namespace caulk::rules::test
