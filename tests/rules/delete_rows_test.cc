#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

constexpr const char* kInvalid = "error delete-rows-invalid: manual";

const Cases<EntryScene> kCases(
    "DeleteRows", {
                      {"position deletes", [](auto& e) { e.PositionDeletes(); }, "sound"},
                      {"equality deletes", [](auto& e) { e.EqualityDeletes(); }, "sound"},
                      {"no equality columns",
                       [](auto& e) {
                         e.EqualityDeletes();
                         e.file.equality_ids = {};
                       },
                       kInvalid},
                      {"an unknown equality column",
                       [](auto& e) {
                         e.EqualityDeletes();
                         e.file.equality_ids = {true, {99}};
                       },
                       kInvalid},
                      {"one that the file lacks",
                       [](auto& e) {
                         e.EqualityDeletes();
                         e.file.equality_ids = {true, {kName}};
                       },
                       "error delete-rows-invalid(name): manual"},
                      {"one that was dropped",
                       [](auto& e) {
                         e.EqualityDeletes();
                         e.Unread();
                         e.table.schemas.push_back({.id = 1});
                         e.table.current_schema_id = 1;
                       },
                       "warning equality-column-dropped(id): manual"},
                      {"out of order",
                       [](auto& e) {
                         e.PositionDeletes();
                         e.seen.has_unsorted_rows = true;
                       },
                       "warning delete-unsorted: manual"},
                      {"a vector of no data file",
                       [](auto& e) {
                         e.Vector();
                         e.file.referenced_data_file.reset();
                       },
                       kInvalid},
                      {"no pos column",
                       [](auto& e) {
                         e.PositionDeletes();
                         e.Source(kDeletePositionId) = {};
                       },
                       kInvalid},
                      {"a null path",
                       [](auto& e) {
                         e.PositionDeletes();
                         e.Stored(kDeletePathId).null_count = 1;
                       },
                       kInvalid},
                      {"a null pos",
                       [](auto& e) {
                         e.PositionDeletes();
                         e.Stored(kDeletePositionId).null_count = 1;
                       },
                       kInvalid},
                      {"a negative pos",
                       [](auto& e) {
                         e.PositionDeletes();
                         e.Holds(kDeletePositionId, -1, 9);
                       },
                       kInvalid},
                      {"confined to one of the two files that it names",
                       [](auto& e) {
                         e.PositionDeletes();
                         e.Holds(kDeletePathId, "data", "more");
                         e.seen.row_paths = {"data", "more"};
                         e.file.referenced_data_file = "data";
                       },
                       "error bound-excludes-data(file_path): safe {upper(file_path)=more, "
                       "-target} [attach rescope]"},
                  });

}  // namespace
}  // namespace caulk::rules::test
