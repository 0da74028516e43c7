#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<EntryScene> kCases(
    "FileSchema",
    {
        {"a type that cannot be promoted", [](auto& e) { e.Source(kId).is_mistyped = true; },
         "error column-type-wrong(id): manual"},
        {"its bounds are then left alone",
         [](auto& e) {
           e.Source(kId).is_mistyped = true;
           e.Bounds(kId, 2, 9);
         },
         "error column-type-wrong(id): manual"},
        {"a required column",
         [](auto& e) {
           e.table.schemas[0].fields[1].required = true;
           e.Stored(kName).null_count = 0;
         },
         "sound"},
        {"with a null",
         [](auto& e) {
           e.table.schemas[0].fields[1].required = true;
           e.Stored(kName).null_count = 1;
         },
         "error required-column-null(name): manual"},
        {"that the file lacks", [](auto& e) { e.table.schemas[0].fields[1].required = true; },
         "error required-column-null(name): manual"},
        {"and that has a default",
         [](auto& e) {
           e.table.schemas[0].fields[1].required = true;
           e.table.schemas[0].fields[1].has_default = true;
         },
         "sound"},
        {"or comes from the partition",
         [](auto& e) { e.table.schemas[0].fields[3].required = true; }, "sound"},
        {"no ids", [](auto& e) { e.binding.identified = false; },
         "warning field-ids-missing: manual"},
        {"an id that no schema has", [](auto& e) { e.binding.unbound = {1}; },
         "warning field-ids-foreign(name): manual"},
        {"the id of a column whose schema has expired",
         [](auto& e) {
           e.binding.unbound = {1};
           e.table.schemas[0].id = e.table.current_schema_id = 4;
           auto schema = std::make_shared<formats::FileSchema>(*e.contents.schema);
           schema->columns[1].field_id = 0;
           e.binding.schema = schema;
         },
         "sound"},
        {"statistics of an absent column", [](auto& e) { e.Counts(kName, 10, 0); },
         "error statistic-of-absent-column(name): safe {values(name)=10, nulls(name)=10, "
         "-lower(name), -upper(name)} [prune]"},
        {"that a mapping may have lost",
         [](auto& e) {
           e.Counts(kName, 10, 0);
           e.binding.has_own_ids = false;
         },
         "error statistic-of-absent-column(name): unsafe(10) {values(name)=10, nulls(name)=10, "
         "-lower(name), -upper(name)} [prune]"},
        {"that say it is null", [](auto& e) { e.Counts(kName, 10, 10); }, "sound"},
    });

}  // namespace
}  // namespace caulk::rules::test
