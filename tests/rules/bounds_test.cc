#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

void Name(EntryScene& e, const char* min, const char* max, const char* lower, const char* upper) {
  e.Holds(kName, min, max);
  e.Bounds(kName, lower, upper);
}

void Score(EntryScene& e, double min, double max, double lower, double upper) {
  e.Holds(kScore, min, max);
  e.Bounds(kScore, lower, upper);
}

const Cases<EntryScene> kCases(
    "Bounds",
    {
        {"exact", [](auto& e) { Score(e, 1.5, 2.5, 1.5, 2.5); }, "sound"},
        {"lower too high", [](auto& e) { e.Bounds(kId, 2, 10); },
         "error bound-excludes-data(id): safe {lower(id)=1} [prune]"},
        {"upper too low", [](auto& e) { e.Bounds(kId, 1, 9); },
         "error bound-excludes-data(id): safe {upper(id)=10} [prune]"},
        {"one row group convicts, but gives no bound",
         [](auto& e) { e.Stored(kId).max = {.inner = 12}; },
         "error bound-excludes-data(id): safe {-upper(id)} [prune]"},
        {"mode counts allows no new bound",
         [](auto& e) {
           e.Bounds(kId, 2, 10);
           e.table.properties["write.metadata.metrics.default"] = "counts";
         },
         "error bound-excludes-data(id): safe {-lower(id)} [prune]"},
        {"another column's name under the id",
         [](auto& e) {
           e.Bounds(kId, 2, 10);
           e.Source(kId).is_misnamed = true;
         },
         "error bound-excludes-data(id): unsafe(0) {lower(id)=1} [prune]; warning "
         "field-ids-foreign(id): manual"},
        {"a footer without statistics", [](auto& e) { e.Stored(kId) = {}; }, "sound"},
        {"stored as another type", [](auto& e) { e.Source(kId).factor = 0; },
         "note statistic-undecided(id): none"},
        {"written before a promotion",
         [](auto& e) { e.file.lower_bounds.Set(kId, std::string_view("\1\0\0\0", 4)); }, "sound"},
        {"too short to decode", [](auto& e) { e.file.lower_bounds.Set(kId, "\1"); },
         "error bound-malformed(id): safe {lower(id)=1} [prune]"},
        {"crossed, file unread",
         [](auto& e) {
           e.Unread();
           e.Bounds(kId, 10, 1);
         },
         "error bound-malformed(id): safe {-lower(id), -upper(id)} [prune]"},
        {"not UTF-8",
         [](auto& e) {
           Name(e, "a", "m", "a", "m");
           e.file.upper_bounds.Set(kName, "m\xC3");
         },
         "error bound-malformed(name): safe {upper(name)=m} [prune]"},
        {"on a struct", [](auto& e) { e.file.lower_bounds.Set(kPoint, "a"); },
         "error bound-malformed(point): safe {-lower(point), -upper(point)} [prune]"},
        {"wide", [](auto& e) { e.Bounds(kId, 0, 99); },
         "warning bound-loose(id): safe {lower(id)=1, upper(id)=10}"},
        {"wide of an inexact extreme", [](auto& e) { e.Stored(kId).min = {2, 3}; },
         "warning bound-loose(id): manual"},
        {"on a column of nulls",
         [](auto& e) {
           e.Stored(kId) = {.null_count = 10};
           e.Counts(kId, 10, 10);
         },
         "warning bound-loose(id): safe {-lower(id), -upper(id)}"},
        {"NaN",
         [](auto& e) {
           Score(e, 1.5, 2.5, 1.5, 2.5);
           e.file.upper_bounds.Set(kScore, std::string_view("\0\0\0\0\0\0\xF8\x7F", 8));
         },
         "warning bound-loose(score): safe {upper(score)=2.5}"},
        {"an ORC import's infinity",
         [](auto& e) {
           Score(e, 1.5, 2.5, 1.5, INFINITY);
           e.seen.format = formats::FileFormat::kOrc;
         },
         "note bound-loose(score): safe {upper(score)=2.5}"},
        {"zeros of either sign", [](auto& e) { Score(e, -0.0, 0.0, 0.0, -0.0); }, "sound"},
        {"ORC's millisecond of padding",
         [](auto& e) {
           e.Holds(kTime, 1000, 5000);
           e.Bounds(kTime, 1000, 6000);
           e.seen.format = formats::FileFormat::kOrc;
         },
         "sound"},
        {"strings cut and rounded up", [](auto& e) { Name(e, "apple", "melon", "ap", "mf"); },
         "sound"},
        {"a string cut without rounding up",
         [](auto& e) { Name(e, "a", "abcdefghijklmnopqrs", "a", "abcdefghijklmnop"); },
         "error bound-excludes-data(name): safe {upper(name)=abcdefghijklmnoq} [prune]"},
        {"above an inexact minimum",
         [](auto& e) {
           Name(e, "a", "m", "b", "m");
           e.Stored(kName).min.inner = "m";
         },
         "note statistic-undecided(name): safe {lower(name)=a}"},
        {"UUIDs in Java's signed order",
         [](auto& e) {
           e.Holds(kKey, "1111111111111111", "\xF0zzzzzzzzzzzzzzz");
           e.Bounds(kKey, "\xF0zzzzzzzzzzzzzzz", "1111111111111111");
         },
         "sound"},
        {"a UUID outside in either order",
         [](auto& e) {
           e.Holds(kKey, "1111111111111111", "3333333333333333");
           e.Bounds(kKey, "1111111111111111", "2222222222222222");
         },
         "warning bound-excludes-data(key): safe {-lower(key), -upper(key)} [prune]"},
        {"a delete's path bounds name another file",
         [](auto& e) {
           e.PositionDeletes();
           e.Bounds(kDeletePathId, "else", "else");
         },
         "error bound-excludes-data(file_path): safe {lower(file_path)=data, "
         "upper(file_path)=data} [attach rescope]"},
    });

}  // namespace
}  // namespace caulk::rules::test
