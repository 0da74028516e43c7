#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

/// Two manifests of one commit, each listed with the length and the counts of both.
void Summed(ManifestScene& m) {
  m.Add(1);
  for (iceberg::ManifestFile& manifest : m.list) {
    manifest.length_bytes = 10000;
    manifest.added = {4, 40};
  }
}

constexpr const char* kCut =
    "error manifest-unreadable: unsafe(20) {write-off files=2 rows=20} blocks";
constexpr const char* kMeasuredWrongly = "error manifest-length-wrong: safe {relist}";
constexpr const char* kUnproven = "error manifest-length-wrong: unsafe(0) {relist} blocks";
constexpr const char* kBothListedWrongly =
    "#0 error manifest-length-wrong: safe {relist}; "
    "#0 error manifest-counts-wrong: safe {relist}; "
    "#1 error manifest-length-wrong: safe {relist}; "
    "#1 error manifest-counts-wrong: safe {relist}";

const Cases<ManifestScene> kCases(
    "Wholeness",
    {
        {"as listed", [](auto& m) { m.Add(2, true); }, "sound"},
        {"shorter, with fewer entries", [](auto& m) { m.Cut(0, 1); }, kCut},
        {"the same, and no summary",
         [](auto& m) {
           m.Cut(0, 1);
           m.snapshot.summary.clear();
         },
         kCut},
        {"only its header is left", [](auto& m) { m.Cut(0, 0); },
         "error manifest-unreadable: unsafe(30) {write-off files=3 rows=30} blocks"},
        {"shorter, with every entry",
         [](auto& m) {
           m.list[0].length_bytes = 9000;
           m.snapshot.summary.clear();
         },
         kMeasuredWrongly},
        {"longer than listed",
         [](auto& m) {
           m.list[0].length_bytes = 100;
           m.snapshot.summary.clear();
         },
         kMeasuredWrongly},
        {"the summary proves it whole",
         [](auto& m) {
           m.list[0].length_bytes = 9000;
           m.list[0].added = {6, 60};
         },
         "error manifest-length-wrong: safe {relist}; "
         "error manifest-counts-wrong: safe {relist}"},
        {"only deleted entries are gone",
         [](auto& m) {
           m.list[0].length_bytes = 7000;
           m.list[0].deleted = {1, 10};
         },
         "error manifest-length-wrong: safe {relist}; "
         "note manifest-counts-wrong: safe {relist}"},
        {"the total of data files says nothing of deletes",
         [](auto& m) {
           m.Add(3, true);
           m.Cut(1, 1);
         },
         "#1 error manifest-unreadable: unsafe(20) {write-off deletes=2} blocks"},
        {"a lost neighbour counts as listed",
         [](auto& m) {
           m.Add(2);
           m.contents[1] = {.failure = kDenied};
           m.list[0].length_bytes = 9000;
           m.list[0].added = {6, 60};
         },
         "#0 error manifest-length-wrong: safe {relist}; "
         "#0 error manifest-counts-wrong: safe {relist}; "
         "#1 note file-unchecked: none blocks"},
        {"listed with the commit's sums", [](auto& m) { Summed(m); }, kBothListedWrongly},
        {"the summed length alone proves them whole",
         [](auto& m) {
           Summed(m);
           m.snapshot.summary.clear();
         },
         kBothListedWrongly},
        {"the lengths of two commits prove nothing",
         [](auto& m) {
           m.Add(1);
           m.Cut(0, 1);
           m.list[0].length_bytes = 8000;
           m.list[1].added_snapshot_id = 2;
         },
         "#0 error manifest-unreadable: unsafe(20) {write-off files=2 rows=20} blocks"},
        {"no counts, but a summary that agrees",
         [](auto& m) {
           m.NoCounts();
           m.list[0].length_bytes = 9000;
         },
         kMeasuredWrongly},
        {"no counts, and no summary",
         [](auto& m) {
           m.NoCounts();
           m.Cut(0, 1);
           m.snapshot.summary.clear();
         },
         kUnproven},
        {"no counts, and a summary that misses two files",
         [](auto& m) {
           m.NoCounts();
           m.Cut(0, 1);
         },
         kUnproven},
        {"no count of existing files, and a summary that misses two",
         [](auto& m) {
           m.NoCounts();
           m.Cut(0, 1);
           m.list[0].added = {1, 10};
         },
         kUnproven},
    });

}  // namespace
}  // namespace caulk::rules::test
