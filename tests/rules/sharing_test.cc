#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<TableScene> kCases(
    "Sharing",
    {
        {"nothing in common", [](auto& t) { t.sharing = {"db.u", "/t", "/u"}; }, "sound"},
        {"one location", [](auto& t) { t.sharing = {"db.u", "/t", "/t", true}; },
         "warning location-shared: manual"},
        {"files", [](auto& t) { t.sharing = {"db.u", "/t", "/u", false, 2, "/t/a"}; },
         "warning file-shared: manual"},
    });

}  // namespace
}  // namespace caulk::rules::test
