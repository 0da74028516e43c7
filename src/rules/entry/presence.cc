// Whether the file is there, and can be read.

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "rules/entry/entry.h"

namespace caulk::rules {

const FindingInfo kFileMissing = {
    .kind = FindingKind::kFileMissing,
    .code = "DAT001",
    .name = "file-missing",
    .severity = Severity::kError,
    .summary = "a live file is not in storage",
    .impact = "Queries that read the file fail.",
    .cause =
        "An upload never finished, or a lifecycle rule, an orphan cleanup or another table's "
        "expiry removed the file. If the table was moved, pass --map-prefix.",
    .remedy =
        "Restore the file from an older version, or from --restore-from. Failing that, "
        "--unsafe-fixes "
        "drops its entry: a data file's rows are lost, and a delete file's rows come back."};

const FindingInfo kFileUnreadable = {
    .kind = FindingKind::kFileUnreadable,
    .code = "DAT002",
    .name = "file-unreadable",
    .severity = Severity::kError,
    .summary = "a live file is cut short or corrupt",
    .impact = "Queries that read the file fail.",
    .cause = "An upload was cut off, or storage corrupted the file.",
    .remedy =
        "Restore the file from an older version, or from --restore-from. Failing that, "
        "--unsafe-fixes drops its entry: a data "
        "file's rows are lost, and a delete file's rows come back."};

const FindingInfo kFileUnchecked = {
    .kind = FindingKind::kFileUnchecked,
    .code = "DAT006",
    .name = "file-unchecked",
    .severity = Severity::kNote,
    .summary = "a file gave no answer",
    .impact = "Nothing is known about it, so the verdict cannot be sound.",
    .cause =
        "Access was denied or timed out, or the file is archived, encrypted, past a limit or of an "
        "unknown kind.",
    .remedy = "Remove the cause, and check again."};

void JudgePresence(const EntrySubject& subject, Faults& faults) {
  if (subject.seen.has_encrypted_columns)
    faults.Add({kFileUnchecked, "some of its columns are encrypted"}, Fix::None());
  const std::optional<Error>& failure = subject.seen.failure;
  if (!failure) return;
  if (failure->kind == ErrorKind::kCorrupt) {
    faults.Add({kFileUnreadable, failure->message}, Fix::Drop(subject.file));
  } else if (failure->kind == ErrorKind::kNotFound) {
    faults.Add({kFileMissing, fmt::format("not in storage, with its {}",
                                          Plural(subject.file.record_count, "row"))},
               Fix::Drop(subject.file));
  } else {
    faults.Add({kFileUnchecked, failure->message}, Fix::None());
  }
}

const findings::Fault* FindLoss(const Faults& faults) {
  const auto loss = std::ranges::find_if(faults.all(), [](const findings::Fault& fault) {
    const FindingKind kind = fault.finding.kind;
    return (kind == FindingKind::kFileMissing || kind == FindingKind::kFileUnreadable ||
            kind == FindingKind::kDeletionVectorDamaged) &&
           fault.Find(EntryField::kEntry) != nullptr;
  });
  return loss == faults.all().end() ? nullptr : &*loss;
}

Status JudgeCopy(const Faults& with_copy, const Faults& alone) {
  for (const findings::Fault& fault : with_copy.all()) {
    const Finding& finding = fault.finding;
    if (finding.kind == FindingKind::kFileUnchecked)
      return Error{ErrorKind::kUnavailable, finding.message};
    if (finding.severity == Severity::kError && alone.Find(finding.kind) == nullptr)
      return Corrupt("{}{}{}", finding.column, finding.column.empty() ? "" : ": ", finding.message);
  }
  return {};
}

void JudgeCopies(const iceberg::ContentFile& file, const evidence::CopySearch& search, Faults alone,
                 Faults& faults) {
  const findings::Fault& loss = *FindLoss(faults);
  if (!search.restore) {
    return faults.Restate(loss, search.is_unsettled ? Fix::Manual(search.account)
                                                    : Fix::Drop(file, "; " + search.account));
  }
  alone.Add({Describe(loss.finding.kind), loss.finding.message},
            Fix::Restoring(*search.restore, search.account));
  faults = std::move(alone);
}

}  // namespace caulk::rules
