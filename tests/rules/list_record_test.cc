#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

iceberg::FieldSummary& Listed(ManifestScene& m) { return m.list[0].partitions->front(); }

constexpr std::string_view kEight("\10\0\0\0", 4);
constexpr const char* kCounts = "error manifest-counts-wrong: safe {relist}";
constexpr const char* kSummary = "error partition-summary-wrong(region): safe {relist}";

const Cases<ManifestScene> kCases(
    "ListRecord",
    {
        {"true", [](auto&) {}, "sound"},
        {"length", [](auto& m) { m.list[0].length_bytes = 5999; },
         "error manifest-length-wrong: safe {relist}"},
        {"no counts", [](auto& m) { m.NoCounts(); }, "sound"},
        {"listed as empty", [](auto& m) { m.list[0].added = {0, 0}; }, kCounts},
        {"too many rows", [](auto& m) { m.list[0].added.rows = 31; }, kCounts},
        {"existing files", [](auto& m) { m.list[0].existing.files = 1; }, kCounts},
        {"deleted files harm no read", [](auto& m) { m.list[0].deleted.files = 1; },
         "note manifest-counts-wrong: safe {relist}"},
        {"rows as the entries should have them",
         [](auto& m) { m.contents[0].stats.rows = {0, 99, 0}; }, "sound"},
        {"no summaries", [](auto& m) { m.list[0].partitions.reset(); }, "sound"},
        {"a wide summary", [](auto& m) { Listed(m).upper = kEight; }, "sound"},
        {"a summary that starts too high", [](auto& m) { Listed(m).lower = kEight; }, kSummary},
        {"null bounds", [](auto& m) { Listed(m) = {}; }, kSummary},
        {"a null left out", [](auto& m) { m.contents[0].stats.partitions[0].contains_null = true; },
         kSummary},
        {"too few summaries", [](auto& m) { m.list[0].partitions->clear(); }, kSummary},
    });

}  // namespace
}  // namespace caulk::rules::test
