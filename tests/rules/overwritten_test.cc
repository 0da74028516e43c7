#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

void Recorded(EntryScene& e, int64_t rows, int64_t size_bytes) {
  e.file.record_count = rows;
  e.file.size_bytes = size_bytes;
}

const Cases<EntryScene> kCases(
    "Overwritten",
    {
        {"the same file", [](auto& e) { Recorded(e, 10, 1000); }, "sound"},
        {"value counts side with the file", [](auto& e) { Recorded(e, 20, 2000); },
         "error record-count-wrong: safe {rows=10} [recount]; error file-size-wrong: safe "
         "{size=1000}"},
        {"value counts side with the entry",
         [](auto& e) {
           Recorded(e, 20, 2000);
           e.Counts(kId, 20, 0);
         },
         "error file-overwritten: unsafe(20) {size=1000, rows=10, -bytes(id), -values(id), "
         "-nulls(id), -lower(id), -upper(id)} [recount attach rescope overwrite]"},
        {"Avro cut where a block ends",
         [](auto& e) {
           Recorded(e, 20, 2000);
           e.NoStatistics();
           e.seen.format = formats::FileFormat::kAvro;
         },
         "error file-overwritten: unsafe(20) {size=1000, rows=10} [recount attach rescope "
         "overwrite]"},
        {"as many rows, with other values",
         [](auto& e) {
           Recorded(e, 10, 900);
           e.Holds(kId, 50, 60).size_bytes = 200;
         },
         "error file-size-wrong: unsafe(10) {size=1000} [overwrite]; note column-size-stale(id): "
         "unsafe(0) {bytes(id)=200} [overwrite]; error bound-excludes-data(id): unsafe(0) "
         "{lower(id)=50, upper(id)=60} [prune overwrite]"},
    });

}  // namespace
}  // namespace caulk::rules::test
