// Data in a manifest of deletes, or deletes in one of data. Either the entry's content is wrong or
// its place is, so it moves only where the rest of the entry and its file bear that content out.
// And an entry whose file format no engine knows.

#include <fmt/core.h>

#include "base/text.h"
#include "formats/file_format.h"
#include "rules/entry/entry.h"

namespace caulk::rules {
namespace {

using iceberg::Content;

bool ContentIsProven(const EntrySubject& subject, const Faults& faults) {
  const iceberg::ContentFile& file = subject.file;
  const evidence::Binding* layout = subject.seen.layout;
  if (file.equality_ids.items.empty() == (file.content == Content::kEqualityDeletes) ||
      faults.Find(FindingKind::kDeleteRowsInvalid) != nullptr) {
    return false;
  }
  if (file.content == Content::kEqualityDeletes || subject.seen.vector)
    return file.content != Content::kData;
  if (layout == nullptr || !layout->identified) return false;
  const bool has_positions =
      layout->sources[subject.table.ColumnIndex(iceberg::kDeletePositionId)].index >= 0;
  return has_positions == (file.content == Content::kPositionDeletes);
}

}  // namespace

void JudgeListing(const EntrySubject& subject, Faults& faults) {
  const std::string_view format = subject.file.format;
  if (!formats::ParseFormat(format) && !EqualsIgnoreCase(format, "puffin")) {
    faults.Add(
        {.kind = kManifestNonconforming,
         .message = fmt::format(
             "its file format \"{}\" is not in the spec, so Java cannot plan the table", format),
         .severity = Severity::kError},
        Fix::Manual("write the manifest again with the file's true format"));
  }
  if (!subject.file.is_misfiled) return;
  const bool is_data = subject.file.content == Content::kData;
  faults.Add(
      {kDeleteMisfiled,
       is_data ? "it is a data file, in a manifest of deletes"
               : "it is a delete file, in a manifest of data",
       is_data ? "deletes" : "data", is_data ? "data" : "deletes"},
      ContentIsProven(subject, faults)
          ? Fix::Safe({ChangeNumber(subject.file, EntryField::kMisfiled, 0, 0)}, Effect::kRefile)
          : Fix::Manual(subject.seen.contents ? "the entry's content may be what is wrong"
                                              : "--depth footers can tell which it is"));
}

}  // namespace caulk::rules
