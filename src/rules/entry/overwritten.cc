// An entry that differs from its file in several ways may be the last witness of another file.

#include <fmt/core.h>

#include <unordered_set>

#include "base/text.h"
#include "rules/entry/entry.h"

namespace caulk::rules {

const FindingInfo kFileOverwritten = {
    .kind = FindingKind::kFileOverwritten,
    .code = "DAT004",
    .name = "file-overwritten",
    .severity = Severity::kError,
    .summary = "a file is no longer the one that its entry describes",
    .impact =
        "The old rows are gone. The new ones may be doubled, or hit by deletes that were meant for "
        "the old.",
    .cause = "A writer used the file's name again.",
    .remedy =
        "Restore the old content from a backup. Failing that, --unsafe-fixes accepts the new "
        "content, and drops the stale entry if there are two."};

namespace {

using findings::Fault;
using iceberg::ContentFile;

bool IsAboutStatistics(FindingKind kind) { return Describe(kind).code.starts_with("STA"); }

/// A sign that an entry with the wrong size and row count once was right; null if there is none.
const char* SignInCounts(const EntrySubject& subject) {
  const ContentFile& file = subject.file;
  const evidence::EntryEvidence& seen = subject.seen;
  if (seen.format == formats::FileFormat::kAvro && seen.info.size_bytes < file.size_bytes &&
      seen.contents->row_count < file.record_count) {
    return "it is shorter and has fewer rows, as if it were cut";
  }
  const bool agree = std::ranges::any_of(file.value_counts.items, [&](const auto& item) {
    const int index = subject.table.ColumnIndex(item.first);
    return index >= 0 && !subject.table.columns()[index].repeated &&
           item.second == file.record_count;
  });
  return agree ? "the entry's value counts agree with its record count" : nullptr;
}

/// Whether some column has another size and other values than those recorded.
bool HasOtherValues(const Faults& faults) {
  std::unordered_set<std::optional<int32_t>> resized;
  for (const Fault& fault : faults.all()) {
    if (fault.finding.kind == FindingKind::kColumnSizeStale) resized.insert(fault.finding.field_id);
  }
  return std::ranges::any_of(faults.all(), [&](const Fault& fault) {
    return fault.finding.kind == FindingKind::kBoundExcludesData &&
           resized.contains(fault.finding.field_id.value_or(0));
  });
}

}  // namespace

bool LooksOverwritten(const Faults& faults) {
  if (faults.all().size() < 2) return false;
  const Fault* count = faults.Find(FindingKind::kRecordCountWrong);
  return count != nullptr && !count->edits.empty() &&
         faults.Find(FindingKind::kFileSizeWrong) != nullptr;
}

void DeclareOverwritten(const ContentFile& file, std::string_view sign, Faults& faults) {
  // The column statistics describe the old content. Those that happen to pass for the new one
  // cannot be told from those that were never tested, so all go; --backfill adds true ones.
  ContentFile accepted = file;
  std::vector<FindingKind> superseded;
  for (const Fault& fault : faults.all()) {
    if (!IsAboutStatistics(fault.finding.kind)) continue;
    if (std::ranges::count(superseded, fault.finding.kind) == 0)
      superseded.push_back(fault.finding.kind);
    for (const findings::Edit& edit : fault.edits) {
      if (edit.field_id == 0) SetField(accepted, edit);
    }
  }
  accepted.column_sizes = accepted.value_counts = accepted.null_counts = accepted.nan_counts = {};
  accepted.lower_bounds = accepted.upper_bounds = {};
  const auto shape = [](const ContentFile& f) {
    return fmt::format("{} rows, {} bytes", f.record_count, f.size_bytes);
  };
  const int64_t rows = std::max<int64_t>(file.record_count, 0);
  faults.Add(
      {.kind = kFileOverwritten,
       .message = fmt::format("recorded with {} rows in {} bytes, but it has {} in {}, and {}",
                              file.record_count, file.size_bytes, accepted.record_count,
                              accepted.size_bytes, sign),
       .recorded = shape(file),
       .actual = shape(accepted),
       .supersedes = std::move(superseded)},
      Fix::Unsafe(findings::Difference(file, accepted),
                  Effect::kOverwrite | Effect::kRecount | Effect::kRescope | Effect::kAttach, rows,
                  fmt::format("accepting the new content gives up the {} that it replaced",
                              Plural(rows, "row"))));
}

void JudgeOverwritten(const EntrySubject& subject, Faults& faults) {
  if (faults.empty() || subject.seen.vector) return;
  if (const char* sign = LooksOverwritten(faults) ? SignInCounts(subject) : nullptr)
    return DeclareOverwritten(subject.file, sign, faults);
  if (subject.file.content != iceberg::Content::kData ||
      faults.Find(FindingKind::kFileSizeWrong) == nullptr || !HasOtherValues(faults)) {
    return;
  }
  // With the same number of rows, each fault may be just what it seems.
  for (const Fault& fault : faults.all()) {
    if (!IsAboutStatistics(fault.finding.kind) || fault.finding.fix != FixSafety::kSafe) continue;
    const bool is_size = fault.finding.kind == FindingKind::kFileSizeWrong;
    faults.Restate(fault,
                   Fix::Unsafe(fault.edits, *fault.effect | Effect::kOverwrite,
                               is_size ? subject.file.record_count : 0,
                               "the file has another size, and a column has another size and "
                               "other values: the entry may describe a file that was replaced"));
  }
}

}  // namespace caulk::rules
