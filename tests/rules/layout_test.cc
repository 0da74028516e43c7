#include <fmt/core.h>

#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

void AddSpec(TableScene& t, int field_id, const char* name, int source_id, const char* transform) {
  t.edits.push_back({"/partition-specs/-", fmt::format(R"({{"spec-id": 1, "fields": [
      {{"field-id": {}, "name": "{}", "source-id": {}, "transform": "{}"}}]}})",
                                                       field_id, name, source_id, transform)});
  t.edits.push_back(SetNumber("/last-partition-id", field_id));
}

void AddOrderOnLostColumn(TableScene& t) {
  t.Set("/sort-orders/-", R"({"order-id": 1, "fields": [
      {"source-id": 9, "transform": "identity", "direction": "asc", "null-order": "nulls-last"}]})");
}

const Cases<TableScene> kCases(
    "Layout",
    {
        {"the default spec's column is gone",
         [](auto& t) { t.Set("/partition-specs/0/fields/0/source-id", "9"); },
         "error layout-invalid: manual obscures"},
        {"an old spec's is", [](auto& t) { AddSpec(t, 1001, "other", 9, "identity"); }, "sound"},
        {"an old spec's transform does not suit",
         [](auto& t) { AddSpec(t, 1001, "other", 2, "hour"); },
         "error layout-invalid: manual obscures"},
        {"an unknown transform", [](auto& t) { AddSpec(t, 1001, "other", 2, "zorder"); }, "sound"},
        {"no buckets", [](auto& t) { AddSpec(t, 1001, "other", 2, "bucket[0]"); },
         "error layout-invalid: manual obscures"},
        {"named as another column", [](auto& t) { AddSpec(t, 1001, "id", 2, "identity"); },
         "error layout-invalid: manual obscures"},
        {"one id for two fields", [](auto& t) { AddSpec(t, 1000, "other", 1, "identity"); },
         "error id-repeated: manual"},
        {"one id for a field and its void", [](auto& t) { AddSpec(t, 1000, "other", 2, "void"); },
         "sound"},
        {"no such default spec", [](auto& t) { t.Set("/default-spec-id", "4"); },
         "error layout-invalid: manual blocks"},
        {"an old order's column is gone", [](auto& t) { AddOrderOnLostColumn(t); }, "sound"},
        {"the default order's is",
         [](auto& t) {
           AddOrderOnLostColumn(t);
           t.Set("/default-sort-order-id", "1");
         },
         "error layout-invalid: safe {/default-sort-order-id=0} blocks"},
        {"no order at all", [](auto& t) { t.Set("/sort-orders", "[]"); },
         R"(error layout-invalid: safe {/default-sort-order-id=0 /sort-orders/-={"order-id":0,"fields":[]}} blocks)"},
    });

}  // namespace
}  // namespace caulk::rules::test
