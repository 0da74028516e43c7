#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

void DecimalDefault(TableScene& t, const char* value) {
  t.Set("/schemas/0/fields/1/type", "\"decimal(9, 2)\"");
  t.Set("/schemas/0/fields/1/initial-default", value);
}

const Cases<TableScene> kCases(
    "MetadataForm",
    {
        {"as the spec has it", [](auto&) {}, "sound"},
        {"nulls that Java takes",
         [](auto& t) {
           t.Set("/snapshots/0/schema-id", "null");
           t.Set("/schemas/0/fields/0/doc", "null");
         },
         "sound"},
        {"a null property", [](auto& t) { t.Set("/properties/a", "null"); },
         "error metadata-malformed: safe {-/properties/a} blocks"},
        {"a number as a property", [](auto& t) { t.Set("/properties/a~1b", "7"); },
         R"(error metadata-malformed: safe {/properties/a~1b="7"} blocks)"},
        {"a quoted id", [](auto& t) { t.Set("/current-snapshot-id", R"("3")"); },
         "error metadata-malformed: safe {/current-snapshot-id=3} blocks"},
        {"a whole real", [](auto& t) { t.Set("/last-column-id", "4.0"); },
         "error metadata-malformed: safe {/last-column-id=4} blocks"},
        {"an id that a double has rounded",
         [](auto& t) { t.Set("/snapshots/0/snapshot-id", "9.1e18"); },
         "error metadata-malformed: manual blocks"},
        {"an id past a long",
         [](auto& t) { t.Set("/snapshots/1/parent-snapshot-id", "9223372036854775808"); },
         "error metadata-malformed: manual blocks"},
        {"a field id past an int", [](auto& t) { t.Set("/schemas/0/fields/1/id", "2147483648"); },
         "error metadata-malformed: manual obscures"},
        {"the head has no list", [](auto& t) { t.Remove("/snapshots/2/manifest-list"); },
         "error metadata-malformed: manual obscures"},
        {"a parent that is an object is not dropped",
         [](auto& t) { t.Set("/snapshots/1/parent-snapshot-id", "{}"); },
         "error metadata-malformed: manual blocks"},
        {"log entries that make no sense",
         [](auto& t) {
           t.Set("/metadata-log/0", "5");
           t.Remove("/metadata-log/1/timestamp-ms");
         },
         "error metadata-malformed: safe {-/metadata-log/1} blocks; error metadata-malformed: safe "
         "{-/metadata-log/0} blocks"},
        {"an operation in capitals",
         [](auto& t) { t.Set("/snapshots/0/summary/operation", R"("APPEND")"); },
         R"(error metadata-malformed: safe {/snapshots/0/summary/operation="append"} blocks)"},
        {"no schemas", [](auto& t) { t.Set("/schemas", "[]"); },
         "error metadata-malformed: manual obscures"},
        {"a default of its type", [](auto& t) { DecimalDefault(t, R"("1.50")"); }, "sound"},
        {"a default of another scale", [](auto& t) { DecimalDefault(t, R"("1.5")"); },
         "error metadata-malformed: manual obscures"},
        {"named as gzipped", [](auto& t) { t.location = "v3.gz.metadata.json"; },
         "error metadata-malformed: safe blocks"},
        {"a type in capitals", [](auto& t) { t.Set("/schemas/0/fields/0/type", R"("LONG")"); },
         R"(error metadata-malformed: safe {/schemas/0/fields/0/type="long"} blocks)"},
        {"no UUID", [](auto& t) { t.Set("/table-uuid", R"("u")"); },
         "error metadata-malformed: manual"},
        {"a view", [](auto& t) { t.Set("/view-uuid", R"("u")"); }, "not Iceberg table metadata"},
    });

}  // namespace
}  // namespace caulk::rules::test
