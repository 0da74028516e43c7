#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<ManifestScene> kCases("TupleTypes",
                                  {
                                      {"wider", [](auto& m) { m.contents[0].retypable_field = 0; },
                                       "error partition-type-wrong(region): safe {rewrite}"},
                                      {"with values that need the width",
                                       [](auto& m) {
                                         m.contents[0].retypable_field = 0;
                                         m.contents[0].stats.partitions_known = false;
                                       },
                                       "error partition-type-wrong(region): manual"},
                                      {"of another kind",
                                       [](auto& m) { m.contents[0].mistyped_field = 0; },
                                       "error partition-type-wrong(region): manual"},
                                      {"of a dropped column",
                                       [](auto& m) {
                                         m.table.schemas.push_back({.id = 1});
                                         m.table.current_schema_id = 1;
                                       },
                                       "warning partition-source-dropped(region): manual"},
                                  });

}  // namespace
}  // namespace caulk::rules::test
