#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<TableScene> kCases(
    "Layout",
    {
        {"the default spec's column is gone",
         [](auto& t) { t.Set("/partition-specs/0/fields/0/source-id", "9"); },
         "error layout-invalid: manual obscures"},
        {"an old spec's is",
         [](auto& t) {
           t.Set(
               "/partition-specs/-",
               R"({"spec-id": 1, "fields": [{"field-id": 1001, "name": "other", "source-id": 9, "transform": "identity"}]})");
           t.Set("/last-partition-id", "1001");
         },
         "sound"},
        {"an old spec's transform does not suit",
         [](auto& t) {
           t.Set(
               "/partition-specs/-",
               R"({"spec-id": 1, "fields": [{"field-id": 1001, "name": "other", "source-id": 2, "transform": "hour"}]})");
           t.Set("/last-partition-id", "1001");
         },
         "error layout-invalid: manual obscures"},
        {"an unknown transform",
         [](auto& t) {
           t.Set(
               "/partition-specs/-",
               R"({"spec-id": 1, "fields": [{"field-id": 1001, "name": "other", "source-id": 2, "transform": "zorder"}]})");
           t.Set("/last-partition-id", "1001");
         },
         "sound"},
        {"no buckets",
         [](auto& t) {
           t.Set(
               "/partition-specs/-",
               R"({"spec-id": 1, "fields": [{"field-id": 1001, "name": "other", "source-id": 2, "transform": "bucket[0]"}]})");
           t.Set("/last-partition-id", "1001");
         },
         "error layout-invalid: manual obscures"},
        {"named as another column",
         [](auto& t) {
           t.Set(
               "/partition-specs/-",
               R"({"spec-id": 1, "fields": [{"field-id": 1001, "name": "id", "source-id": 2, "transform": "identity"}]})");
           t.Set("/last-partition-id", "1001");
         },
         "error layout-invalid: manual obscures"},
        {"one id for two fields",
         [](auto& t) {
           t.Set(
               "/partition-specs/-",
               R"({"spec-id": 1, "fields": [{"field-id": 1000, "name": "other", "source-id": 1, "transform": "identity"}]})");
         },
         "error id-repeated: manual"},
        {"one id for a field and its void",
         [](auto& t) {
           t.Set(
               "/partition-specs/-",
               R"({"spec-id": 1, "fields": [{"field-id": 1000, "name": "other", "source-id": 2, "transform": "void"}]})");
         },
         "sound"},
        {"no such default spec", [](auto& t) { t.Set("/default-spec-id", "4"); },
         "error layout-invalid: manual blocks"},
        {"an old order's column is gone",
         [](auto& t) {
           t.Set(
               "/sort-orders/-",
               R"({"order-id": 1, "fields": [{"source-id": 9, "transform": "identity", "direction": "asc", "null-order": "nulls-last"}]})");
         },
         "sound"},
        {"the default order's is",
         [](auto& t) {
           t.Set(
               "/sort-orders/-",
               R"({"order-id": 1, "fields": [{"source-id": 9, "transform": "identity", "direction": "asc", "null-order": "nulls-last"}]})");
           t.Set("/default-sort-order-id", "1");
         },
         "error layout-invalid: safe {/default-sort-order-id=0} blocks"},
        {"no order at all", [](auto& t) { t.Set("/sort-orders", "[]"); },
         R"(error layout-invalid: safe {/default-sort-order-id=0 /sort-orders/-={"order-id":0,"fields":[]}} blocks)"},
    });

}  // namespace
}  // namespace caulk::rules::test
