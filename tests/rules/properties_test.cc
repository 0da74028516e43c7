#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<TableScene> kCases(
    "Properties",
    {
        {"a number", [](auto& t) { t.Set("/properties/read.split.target-size", R"("1024")"); },
         "sound"},
        {"a number with its unit",
         [](auto& t) { t.Set("/properties/read.split.target-size", R"("1 KB")"); },
         "error property-invalid: manual"},
        {"a mapping", [](auto& t) { t.Set("/properties/schema.name-mapping.default", R"("[]")"); },
         "sound"},
        {"a mapping that is cut",
         [](auto& t) { t.Set("/properties/schema.name-mapping.default", R"("[{")"); },
         "error property-invalid: manual"},
    });

}  // namespace
}  // namespace caulk::rules::test
