#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

/// The id 2, under a name that is given as JSON.
void DropAndBringBack(TableScene& t, const char* name) {
  t.Set("/schemas/-", R"({"type": "struct", "schema-id": 1, "fields": []})");
  t.Set("/schemas/-", R"({"type": "struct", "schema-id": 2, "fields": [
      {"id": 2, "type": "string", "required": false}]})");
  t.Set("/schemas/2/fields/0/name", name);
  t.Set("/current-schema-id", "2");
}

const Cases<TableScene> kCases(
    "Schemas",
    {
        {"a field id twice", [](auto& t) { t.Set("/schemas/0/fields/0/id", "4"); },
         "error id-repeated: manual obscures"},
        {"a name twice", [](auto& t) { t.Set("/schemas/0/fields/0/name", R"("point.x")"); },
         "error schema-invalid: manual blocks"},
        {"a required identifier", [](auto& t) { t.Set("/schemas/0/identifier-field-ids", "[1]"); },
         "sound"},
        {"one in an optional struct",
         [](auto& t) { t.Set("/schemas/0/identifier-field-ids", "[4]"); },
         "error schema-invalid: manual blocks"},
        {"no current one of one", [](auto& t) { t.Remove("/current-schema-id"); },
         "error schema-invalid: safe {/current-schema-id=0} blocks"},
        {"no current one of two",
         [](auto& t) {
           t.Remove("/current-schema-id");
           t.Set(
               "/schemas/-",
               R"({"type": "struct", "schema-id": 1, "fields": [{"id": 2, "name": "zone", "type": "string", "required": false}]})");
         },
         "error schema-invalid: manual obscures"},
        {"a snapshot's is lost", [](auto& t) { t.Set("/snapshots/1/schema-id", "7"); },
         "error schema-invalid: safe {-/snapshots/1/schema-id}"},
        {"an id comes back under its name", [](auto& t) { DropAndBringBack(t, R"("zone")"); },
         "sound"},
        {"an id comes back under another", [](auto& t) { DropAndBringBack(t, R"("city")"); },
         "warning field-id-reused(city): manual"},
    });

}  // namespace
}  // namespace caulk::rules::test
