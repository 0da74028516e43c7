#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<EntryScene> kCases(
    "Presence", {
                    {"there", [](auto&) {}, "sound"},
                    {"not looked for", [](auto& e) { e.Unread(); }, "sound"},
                    {"data missing", [](auto& e) { e.seen.failure = kNotFound; },
                     "error file-missing: unsafe(10) {drop} [drop attach]"},
                    {"deletes missing",
                     [](auto& e) {
                       e.EqualityDeletes();
                       e.seen.failure = kNotFound;
                     },
                     "error file-missing: unsafe(10) {drop} [drop detach]"},
                    {"corrupt", [](auto& e) { e.seen.failure = kCorrupt; },
                     "error file-unreadable: unsafe(10) {drop} [drop attach]"},
                    {"a denial is no loss", [](auto& e) { e.seen.failure = kDenied; },
                     "note file-unchecked: none"},
                    {"encrypted columns", [](auto& e) { e.seen.has_encrypted_columns = true; },
                     "note file-unchecked: none"},
                });

}  // namespace
}  // namespace caulk::rules::test
