#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

const Cases<EntryScene> kCases("Listing",
                               {
                                   {"an unknown format", [](auto& e) { e.file.format = "other"; },
                                    "error manifest-nonconforming: manual"},
                                   {"data among deletes",
                                    [](auto& e) { e.file.is_misfiled = true; },
                                    "error delete-misfiled: safe {misfiled=0} [refile]"},
                                   {"positions among data",
                                    [](auto& e) {
                                      e.file.is_misfiled = true;
                                      e.PositionDeletes();
                                    },
                                    "error delete-misfiled: safe {misfiled=0} [refile]"},
                                   {"equalities among data",
                                    [](auto& e) {
                                      e.file.is_misfiled = true;
                                      e.EqualityDeletes();
                                    },
                                    "error delete-misfiled: safe {misfiled=0} [refile]"},
                                   {"equalities that call themselves data",
                                    [](auto& e) {
                                      e.file.is_misfiled = true;
                                      e.file.equality_ids = {true, {kId}};
                                    },
                                    "error delete-misfiled: manual"},
                                   {"positions that call themselves data",
                                    [](auto& e) {
                                      e.file.is_misfiled = true;
                                      e.Holds(kDeletePositionId, 0, 9);
                                    },
                                    "error delete-misfiled: manual"},
                                   {"unread",
                                    [](auto& e) {
                                      e.file.is_misfiled = true;
                                      e.Unread();
                                    },
                                    "error delete-misfiled: manual"},
                               });

}  // namespace
}  // namespace caulk::rules::test
