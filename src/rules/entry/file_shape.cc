// What an entry says of its file as a whole: its rows, its split offsets and its size.

#include <fmt/core.h>

#include "base/text.h"
#include "rules/entry/entry.h"

namespace caulk::rules {

const FindingInfo kFileSizeWrong = {
    .kind = FindingKind::kFileSizeWrong,
    .code = "STA001",
    .name = "file-size-wrong",
    .severity = Severity::kError,
    .summary = "the recorded size is not the file's size",
    .impact =
        "Java readers fail on the file, or silently skip some of its rows. Compaction makes that "
        "loss permanent, so repair first.",
    .cause =
        "A writer recorded another file's size, or the file was rewritten in place, as by a "
        "table-path rewrite.",
    .remedy = "Record the true size, once the file has parsed at that size."};

const FindingInfo kRecordCountWrong = {
    .kind = FindingKind::kRecordCountWrong,
    .code = "STA002",
    .name = "record-count-wrong",
    .severity = Severity::kError,
    .summary = "the recorded row count is not the file's row count",
    .impact =
        "COUNT(*) is wrong. At 0 or -1, scans can skip the file, and a DELETE can drop it whole.",
    .cause =
        "A writer gave each entry the whole commit's count, or an old Avro import recorded -1.",
    .remedy = "Record the true count."};

const FindingInfo kSplitOffsetsWrong = {
    .kind = FindingKind::kSplitOffsetsWrong,
    .code = "STA008",
    .name = "split-offsets-wrong",
    .severity = Severity::kError,
    .summary = "the split offsets leave out the start of the file",
    .impact =
        "Java readers silently skip the first rows. Compaction makes that loss permanent, so "
        "repair first. Offsets that differ and lose no row are a note.",
    .cause = "Iceberg Java 1.4.0 copied one file's offsets onto others.",
    .remedy = "Record the offsets of the file's row groups."};

namespace {

using formats::FileFormat;
using formats::RowGroupSpan;

void JudgeRecordCount(const EntrySubject& subject, Faults& faults) {
  const iceberg::ContentFile& file = subject.file;
  const int64_t recorded = file.record_count;
  const std::optional<int64_t> rows = subject.seen.TrueRows();
  if (rows == recorded) return;
  if (rows) {
    // Readers pass over a delete file that seems empty.
    const bool was_skipped = file.content != iceberg::Content::kData && recorded == 0;
    faults.Add({kRecordCountWrong,
                fmt::format("recorded with {}, but the file has {}", Plural(recorded, "row"),
                            WithCommas(*rows)),
                std::to_string(recorded), std::to_string(*rows)},
               Fix::Safe({ChangeNumber(file, EntryField::kRecordCount, 0, *rows)},
                         was_skipped ? Effect::kRecount | Effect::kPrune : Effect::kRecount));
  } else if (recorded < 0) {
    faults.Add({kRecordCountWrong, fmt::format("recorded with {} rows", recorded),
                std::to_string(recorded)},
               Fix::Manual("a deeper check finds the true count, and can then repair it"));
  } else if (subject.seen.contents != nullptr) {
    faults.Add({kStatisticUndecided, "the footer gives two different row counts"}, Fix::None());
  }
}

/// Null is always safe, so it stands in where the file's own offsets would be ignored.
std::optional<std::string> TrueOffsets(const evidence::EntryEvidence& seen) {
  std::vector<int64_t> offsets;
  offsets.reserve(seen.contents->row_groups.size());
  for (const RowGroupSpan& group : seen.contents->row_groups) offsets.push_back(group.offset);
  const bool ascending = std::ranges::adjacent_find(offsets, std::greater_equal()) == offsets.end();
  if (seen.format == FileFormat::kAvro || offsets.empty() || !ascending) return std::nullopt;
  return findings::EncodeOffsets(offsets);
}

/// Gives the edit, if rows are lost without it.
std::optional<findings::Edit> JudgeSplitOffsets(const EntrySubject& subject, Faults& faults) {
  const evidence::EntryEvidence& seen = subject.seen;
  const std::vector<int64_t>& listed = subject.file.split_offsets.items;
  if (listed.empty() || seen.contents == nullptr || seen.contents->row_groups.empty())
    return std::nullopt;
  const std::vector<RowGroupSpan>& groups = seen.contents->row_groups;
  const bool loses_rows =
      listed[0] < 0 ||
      listed[0] > std::ranges::min(groups, {}, &RowGroupSpan::claim_offset).claim_offset;
  // Writers also list row groups that hold no rows.
  const bool current = seen.format == FileFormat::kAvro ||
                       (listed.back() < seen.info.size_bytes && std::ranges::is_sorted(listed) &&
                        std::ranges::all_of(groups, [&](const RowGroupSpan& group) {
                          return std::ranges::binary_search(listed, group.offset);
                        }));
  if (!loses_rows && current) return std::nullopt;
  const findings::Edit edit = Change(subject.file, EntryField::kSplitOffsets, 0, TrueOffsets(seen));
  faults.Add(
      {.kind = kSplitOffsetsWrong,
       .message =
           loses_rows
               ? fmt::format("splits start at byte {}, but the rows at {}", WithCommas(listed[0]),
                             WithCommas(groups[0].offset))
               : "the split offsets are not those of the file's row groups, though no row is lost",
       .recorded = edit.before,
       .actual = edit.after,
       .severity = loses_rows ? Severity::kError : Severity::kNote},
      Fix::Safe({edit}, Effect::kNone));
  return loses_rows ? std::optional(edit) : std::nullopt;
}

}  // namespace

void JudgeFileShape(const EntrySubject& subject, Faults& faults) {
  const evidence::EntryEvidence& seen = subject.seen;
  if (seen.vector && !formats::DeletionVector::IsProven(seen.vector->state)) return;
  JudgeRecordCount(subject, faults);
  if (seen.sighting == findings::Sighting::kNotLooked) return;
  const std::optional<findings::Edit> offsets = JudgeSplitOffsets(subject, faults);
  const int64_t recorded = subject.file.size_bytes;
  const int64_t actual = seen.info.size_bytes;
  if (actual == recorded) return;
  findings::Edits edits = {ChangeNumber(subject.file, EntryField::kFileSize, 0, actual)};
  // A true size can revive bad offsets that readers ignored, so the two are mended together.
  if (offsets) edits.push_back(*offsets);
  faults.Add(
      {kFileSizeWrong,
       fmt::format("recorded as {}, stored as {}", Plural(recorded, "byte"), WithCommas(actual)),
       std::to_string(recorded), std::to_string(actual)},
      Fix::Safe(std::move(edits), Effect::kNone));
}

}  // namespace caulk::rules
