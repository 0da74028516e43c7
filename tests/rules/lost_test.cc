#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

void Fails(ManifestScene& m, const Error& failure) { m.contents.back() = {.failure = failure}; }

void Survives(ManifestScene& m, size_t sources, bool predates_a_repair = false) {
  m.search.salvage = std::vector<findings::Salvage>(sources);
  if (sources > 0) m.search.added = evidence::Amount::Of(m.list[0].added);
  m.search.predates_a_repair = predates_a_repair;
}

constexpr const char* kDropped = "error manifest-missing: unsafe(30) {drop} blocks";
constexpr const char* kUnchecked = "note file-unchecked: none blocks";

const Cases<ManifestScene> kCases(
    "LostManifest",
    {
        {"there", [](auto&) {}, "sound"},
        {"missing", [](auto& m) { Fails(m, kNotFound); }, kDropped},
        {"existing rows are at stake, and deleted ones are not",
         [](auto& m) {
           Fails(m, kNotFound);
           m.list[0].existing = {2, 20};
           m.list[0].deleted = {7, 70};
         },
         "error manifest-missing: unsafe(50) {drop} blocks"},
        {"deletes missing",
         [](auto& m) {
           m.Add(2, true);
           Fails(m, kNotFound);
         },
         "#1 error manifest-missing: unsafe(20) {drop} blocks"},
        {"missing, with no counts",
         [](auto& m) {
           m.NoCounts();
           Fails(m, kNotFound);
         },
         "error manifest-missing: unsafe(0) {drop} blocks"},
        {"corrupt", [](auto& m) { Fails(m, kCorrupt); },
         "error manifest-unreadable: unsafe(30) {drop} blocks"},
        {"a denial is no loss", [](auto& m) { Fails(m, kDenied); }, kUnchecked},
        {"ciphertext is no loss",
         [](auto& m) {
           Fails(m, kCorrupt);
           m.list[0].key_metadata = "key";
         },
         kUnchecked},
        {"nor is it in an encrypted table",
         [](auto& m) {
           Fails(m, kCorrupt);
           m.table.has_encryption = true;
         },
         kUnchecked},
        {"encrypted and missing",
         [](auto& m) {
           Fails(m, kNotFound);
           m.table.has_encryption = true;
         },
         kDropped},
        {"its spec is gone from the table",
         [](auto& m) {
           Fails(m, kCorrupt);
           m.list[0].spec_id = 99;
         },
         "error manifest-unreadable: manual blocks"},
        {"an older version is kept",
         [](auto& m) {
           Fails(m, kNotFound);
           m.search.copies.restore.emplace();
         },
         "error manifest-missing: safe {restore} blocks"},
        {"a copy gave no answer",
         [](auto& m) {
           Fails(m, kNotFound);
           m.search.copies.is_unsettled = true;
         },
         "error manifest-missing: manual blocks"},
        {"some entries survive",
         [](auto& m) {
           Fails(m, kNotFound);
           Survives(m, 1);
           m.search.added = {2, 20};
         },
         "error manifest-missing: unsafe(10) {rebuild sources=1 files=1 rows=10} blocks"},
        {"its files are adopted",
         [](auto& m) {
           Fails(m, kNotFound);
           Survives(m, 1);
           m.search.adoption.taken = m.search.added;
         },
         "error manifest-missing: unsafe(30) {rebuild sources=1} blocks"},
        {"unreferenced files may be its own",
         [](auto& m) {
           Fails(m, kNotFound);
           m.search.adoption.left = {1, 10};
         },
         "error manifest-missing: manual blocks; note file-unreferenced: manual"},
        {"its entries survive",
         [](auto& m) {
           Fails(m, kNotFound);
           Survives(m, 2);
         },
         "error manifest-missing: safe {rebuild sources=2} blocks"},
        {"it listed no live file",
         [](auto& m) {
           Fails(m, kNotFound);
           Survives(m, 0, true);
           m.list[0].added = {0, 0};
         },
         "error manifest-missing: safe {rebuild} blocks"},
        {"they survive from before a repair",
         [](auto& m) {
           Fails(m, kNotFound);
           Survives(m, 1, true);
         },
         "error manifest-missing: unsafe(30) {rebuild sources=1} blocks"},
        {"that repair can be made again",
         [](auto& m) {
           Fails(m, kNotFound);
           Survives(m, 1, true);
           m.salvage_is_sound = true;
         },
         "error manifest-missing: safe {rebuild sources=1} blocks"},
        {"cut", [](auto& m) { m.Cut(0, 2); },
         "error manifest-unreadable: unsafe(10) {write-off files=1 rows=10} blocks"},
        {"cut, and its entries survive",
         [](auto& m) {
           m.Cut(0, 2);
           Survives(m, 1);
         },
         "error manifest-unreadable: safe {rebuild sources=1} blocks"},
    });

}  // namespace
}  // namespace caulk::rules::test
