#include "rules/snapshot/removal.h"

#include "iceberg/value.h"
#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

using findings::EntryField;

std::optional<std::string> Long(int64_t value) {
  return iceberg::EncodeValue({.id = iceberg::TypeId::kLong}, Int128{value});
}

void Add(RemovalScene& scene, int64_t lower, int64_t upper, int64_t nulls = 0) {
  scene.commit.summary["operation"] = "overwrite";
  scene.added.push_back(
      {.rows = upper - lower + 1, .columns = {{1, Long(lower), Long(upper), nulls}}});
}

void Miscount(RemovalScene& scene, FindingKind kind, EntryField field) {
  scene.entry.faults[0].finding.kind = kind;
  scene.entry.faults[0].edits = {{field, 1, "0", "10"}};
}

constexpr const char* kWarning = "warning removed-on-wrong-statistic(id): manual(100)";

const Cases<RemovalScene> kCases(
    "Removal",
    {
        {"a delete", [](auto&) {}, kWarning},
        {"compaction", [](auto& r) { r.commit.summary["operation"] = "replace"; }, "sound"},
        {"whole partitions", [](auto& r) { r.commit.summary["replace-partitions"] = "true"; },
         "sound"},
        {"a repair", [](auto& r) { r.commit.summary["caulk.command"] = "repair"; }, "sound"},
        {"a loose bound",
         [](auto& r) { r.entry.faults[0].finding.kind = FindingKind::kBoundLoose; }, "sound"},
        {"denied values were carried over", [](auto& r) { Add(r, 0, 70); }, "sound"},
        {"other rows were carried over", [](auto& r) { Add(r, 0, 30), r.shares_rows = true; },
         "sound"},
        {"no row was carried over", [](auto& r) { Add(r, 0, 30), r.shares_rows = false; },
         kWarning},
        {"new values beyond the file's", [](auto& r) { Add(r, 200, 300), r.shares_rows = false; },
         kWarning},
        {"loaded again up to the bound", [](auto& r) { Add(r, 0, 49), r.shares_rows = true; },
         kWarning},
        {"rows not compared", [](auto& r) { Add(r, 0, 30); },
         "note removed-on-wrong-statistic(id): manual(100)"},
        {"denied nulls were carried over",
         [](auto& r) {
           Miscount(r, FindingKind::kNullCountWrong, EntryField::kNullCount), Add(r, 0, 9, 1);
         },
         "sound"},
        {"denied NaNs",
         [](auto& r) { Miscount(r, FindingKind::kNanCountWrong, EntryField::kNanCount); },
         kWarning},
        {"a wrong record count",
         [](auto& r) { Miscount(r, FindingKind::kRecordCountWrong, EntryField::kRecordCount); },
         kWarning},
        {"as many rows came back",
         [](auto& r) {
           Miscount(r, FindingKind::kRecordCountWrong, EntryField::kRecordCount), Add(r, 0, 99);
         },
         "sound"},
    });

}  // namespace
}  // namespace caulk::rules::test
