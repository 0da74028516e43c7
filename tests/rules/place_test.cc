#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<TableScene> kCases(
    "Place", {
                 {"a stale hint", [](auto& t) { t.hint = {"hint", "2", 2, 3}; },
                  "error version-hint-wrong: safe {write-hint}"},
                 {"an empty hint", [](auto& t) { t.hint = {"hint", "", std::nullopt, 3}; },
                  "error version-hint-wrong: safe {write-hint}"},
                 {"a hint that is ahead", [](auto& t) { t.hint = {"hint", "4", 4, 3}; },
                  "error version-hint-wrong: unsafe(0) {write-hint} blocks"},
                 {"a copy", [](auto& t) { t.elsewhere = "/original"; },
                  "warning location-elsewhere: manual"},
             });

}  // namespace
}  // namespace caulk::rules::test
