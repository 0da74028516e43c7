#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<SnapshotScene> kCases(
    "Totals",
    {
        {"true", [](auto&) {}, "sound"},
        {"absent", [](auto& s) { s.Summary().erase("total-records"); }, "sound"},
        {"too few rows", [](auto& s) { s.Summary()["total-records"] = "29"; },
         "error summary-total-wrong: safe {commit}"},
        {"too many rows, in files that are all there",
         [](auto& s) { s.Summary()["total-records"] = "31"; },
         "error summary-total-wrong: safe {commit}"},
        {"no number", [](auto& s) { s.Summary()["total-records"] = "many"; },
         "error summary-total-wrong: safe {commit}"},
        {"rows as the entries should have them",
         [](auto& s) {
           s.Summary()["total-records"] = "31";
           s.true_rows = 31;
         },
         "sound"},
        {"a total that feeds estimates", [](auto& s) { s.Summary()["total-files-size"] = "1"; },
         "note summary-total-wrong: safe {commit}"},
    });

}  // namespace
}  // namespace caulk::rules::test
