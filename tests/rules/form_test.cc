#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

constexpr const char* kRewritten = "warning manifest-nonconforming: safe {rewrite}";

const Cases<ManifestScene> kCases(
    "ManifestForm",
    {
        {"as the spec has it", [](auto&) {}, "sound"},
        {"no field ids", [](auto& m) { m.contents[0].has_all_field_ids = false; }, kRewritten},
        {"no .avro in its name", [](auto& m) { m.list[0].path = "manifest"; }, kRewritten},
        {"data with tuples of no spec", [](auto& m) { m.contents[0].tuple_fits_a_spec = false; },
         "error partition-value-wrong: manual"},
        {"deletes with tuples of no spec",
         [](auto& m) {
           m.Add(1, true);
           m.contents[1].tuple_fits_a_spec = false;
         },
         "#1 error delete-misfiled: manual"},
        {"no live entry has such a tuple",
         [](auto& m) {
           m.Add(0);
           m.contents[1].tuple_fits_a_spec = false;
         },
         "sound"},
    });

}  // namespace
}  // namespace caulk::rules::test
