// Whether readers can apply a delete file, and whether they apply it to all that it names.

#include <fmt/core.h>

#include "rules/entry/entry.h"

namespace caulk::rules {

const FindingInfo kDeleteRowsInvalid = {
    .kind = FindingKind::kDeleteRowsInvalid,
    .code = "DEL004",
    .name = "delete-rows-invalid",
    .severity = Severity::kError,
    .summary = "a delete file cannot be applied as it is",
    .impact = "Scans fail, or deleted rows show.",
    .cause =
        "A writer stored a null path or a null or negative position, or named no or unknown "
        "equality "
        "columns.",
    .remedy = "Write the deletes again with an engine. caulk cannot know which rows were meant."};

const FindingInfo kDeleteUnsorted = {
    .kind = FindingKind::kDeleteUnsorted,
    .code = "DEL006",
    .name = "delete-unsorted",
    .severity = Severity::kWarning,
    .summary = "a position delete's rows are not in the order of path and position",
    .impact =
        "The spec demands that order. A reader that merges deletes as a stream shows deleted rows; "
        "Java, PyIceberg and DuckDB cope.",
    .cause = "Its writer did not sort them.",
    .remedy = "Write the deletes again, such as with Spark's rewrite_position_delete_files."};

const FindingInfo kEqualityColumnDropped = {
    .kind = FindingKind::kEqualityColumnDropped,
    .code = "DEL007",
    .name = "equality-column-dropped",
    .severity = Severity::kWarning,
    .summary = "a live equality delete compares a column that was dropped",
    .impact = "The spec wants it applied still. Some readers fail instead.",
    .cause = "The column was dropped before compaction had applied the deletes.",
    .remedy = "Compact the table with an engine that still reads it, such as Spark."};

namespace {

using iceberg::kDeletePathId;

const char* RowFault(const EntrySubject& subject) {
  const auto* paths = subject.seen.DeleteColumn(subject.table, kDeletePathId);
  const auto* positions = subject.seen.DeleteColumn(subject.table, iceberg::kDeletePositionId);
  if (paths == nullptr || positions == nullptr) return "it lacks the file_path or the pos column";
  if (paths->null_count > 0) return "some rows have a null file_path";
  if (positions->null_count > 0) return "some rows have a null pos";
  return Less(positions->min.inner, Int128{0}) ? "some rows have a negative pos" : nullptr;
}

void JudgeEqualityColumn(const EntrySubject& subject, int64_t id, Faults& faults) {
  const int index =
      std::in_range<int32_t>(id) ? subject.table.ColumnIndex(static_cast<int32_t>(id)) : -1;
  if (index < 0 || id >= iceberg::kDeletePositionId) {
    return faults.Add(
        {kDeleteRowsInvalid, fmt::format("it compares column {}, which no schema has", id)},
        Fix::Manual(""));
  }
  const iceberg::Column& column = subject.table.columns()[index];
  const evidence::Binding* layout = subject.seen.layout;
  const auto add = [&](const FindingInfo& kind, const char* message) {
    faults.Add({.kind = kind, .message = message, .column = column}, Fix::Manual(""));
  };
  if (column.repeated) {
    add(kDeleteRowsInvalid, "it compares a column inside a list or map");
  } else if (layout != nullptr && layout->identified && layout->sources[index].index < 0) {
    add(kDeleteRowsInvalid, "its entry compares this column, and its file lacks it");
  } else if (!subject.table.IsCurrent(column.id)) {
    add(kEqualityColumnDropped, "it compares this column, which the schema no longer has");
  }
}

}  // namespace

void JudgeDeleteEntry(const EntrySubject& subject, Faults& faults) {
  const iceberg::ContentFile& file = subject.file;
  if (file.content == iceberg::Content::kEqualityDeletes && file.equality_ids.items.empty())
    faults.Add({kDeleteRowsInvalid, "its entry names no equality columns"}, Fix::Manual(""));
  if (file.content == iceberg::Content::kEqualityDeletes) {
    for (const int64_t id : file.equality_ids.items) JudgeEqualityColumn(subject, id, faults);
  }
  if (file.IsDeletionVector() && !file.referenced_data_file)
    faults.Add({kDeleteRowsInvalid, "its entry names no data file"}, Fix::Manual(""));
}

void JudgeDeleteRows(const EntrySubject& subject, Faults& faults) {
  if (subject.file.content != iceberg::Content::kPositionDeletes) return;
  if (subject.seen.binding != nullptr && subject.seen.binding->identified) {
    if (const char* message = RowFault(subject))
      faults.Add({kDeleteRowsInvalid, message}, Fix::Manual(""));
  }
  if (subject.seen.has_unsorted_rows)
    faults.Add({kDeleteUnsorted, "a row comes before one with a lower path or position"},
               Fix::Manual(""));
  const std::optional<std::string_view> reference = subject.file.referenced_data_file;
  const std::vector<std::string>& named = subject.seen.row_paths;
  const auto other = std::ranges::find_if(
      named, [&](const std::string& path) { return reference && path != reference; });
  if (other == named.end()) return;
  // The bounds' fault and the reference's are one finding, on the file_path column.
  const findings::Fault* bounds = faults.Find(FindingKind::kBoundExcludesData, kDeletePathId);
  findings::Edits edits = bounds ? bounds->edits : findings::Edits();
  edits.push_back(Change(subject.file, EntryField::kReferencedDataFile, 0, std::nullopt));
  faults.Add(
      {.kind = kBoundExcludesData,
       .message = fmt::format("it is confined to {}, but its rows name {}", *reference, *other),
       .recorded = std::string(*reference),
       .actual = *other,
       .column = subject.table.columns()[subject.table.ColumnIndex(kDeletePathId)],
       .supersedes = {FindingKind::kBoundExcludesData}},
      Fix::Safe(std::move(edits), Effect::kRescope | Effect::kAttach));
}

}  // namespace caulk::rules
