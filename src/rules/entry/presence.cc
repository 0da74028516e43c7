// Whether the file is there, and can be read.

#include <fmt/core.h>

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
        "Restore the file from a backup or an older object version. Failing that, --unsafe-fixes "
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
        "Restore the file from a backup. Failing that, --unsafe-fixes drops its entry: a data "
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

namespace {

Fix RestoreOrDrop(const EntrySubject& subject) {
  const Result<std::optional<std::string>>& command = subject.seen.old_version;
  if (!command.ok()) {
    return Fix::Drop(subject.file,
                     "; older versions could not be looked for: " + command.error().message);
  }
  return *command ? Fix::Manual(RestoreAdvice(**command)) : Fix::Drop(subject.file);
}

}  // namespace

void JudgePresence(const EntrySubject& subject, Faults& faults) {
  if (subject.seen.has_encrypted_columns)
    faults.Add({kFileUnchecked, "some of its columns are encrypted"}, Fix::None());
  const std::optional<Error>& failure = subject.seen.failure;
  if (!failure) return;
  if (failure->kind == ErrorKind::kCorrupt) {
    faults.Add({kFileUnreadable, failure->message}, RestoreOrDrop(subject));
  } else if (failure->kind == ErrorKind::kNotFound) {
    faults.Add({kFileMissing, fmt::format("not in storage, with its {}",
                                          Plural(subject.file.record_count, "row"))},
               RestoreOrDrop(subject));
  } else {
    faults.Add({kFileUnchecked, failure->message}, Fix::None());
  }
}

}  // namespace caulk::rules
