#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<TableScene> kCases(
    "Ids", {
               {"an order twice",
                [](auto& t) { t.Set("/sort-orders/-", R"({"order-id": 0, "fields": []})"); },
                "error id-repeated: safe {-/sort-orders/1} blocks"},
               {"two specs of one id",
                [](auto& t) { t.Set("/partition-specs/-", R"({"spec-id": 0, "fields": []})"); },
                "error id-repeated: manual obscures"},
               {"a loop of parents",
                [](auto& t) {
                  t.Set("/snapshots/0/parent-snapshot-id", "3");
                  t.Set("/snapshots/0/sequence-number", "0");
                  t.Set("/snapshots/2/sequence-number", "0");
                  t.Set("/snapshots/1/sequence-number", "0");
                },
                "error id-repeated: manual blocks"},
           });

}  // namespace
}  // namespace caulk::rules::test
