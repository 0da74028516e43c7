// A manifest that is missing, unreadable or cut short.

#include <fmt/core.h>

#include "base/text.h"
#include "rules/manifest/manifest.h"

namespace caulk::rules {

const FindingInfo kManifestMissing = {
    .kind = FindingKind::kManifestMissing,
    .code = "MAN001",
    .name = "manifest-missing",
    .severity = Severity::kError,
    .summary = "a manifest is not in storage",
    .impact = "Queries that need it fail, and so do most writes.",
    .cause = "A lifecycle rule or a cleanup removed it.",
    .remedy =
        "Rebuild it if its entries survive in other snapshots. Otherwise restore it; "
        "--unsafe-fixes drops it, with all the files that it lists."};

const FindingInfo kManifestUnreadable = {
    .kind = FindingKind::kManifestUnreadable,
    .code = "MAN002",
    .name = "manifest-unreadable",
    .severity = Severity::kError,
    .summary = "a manifest is cut short or corrupt",
    .impact = "Queries that need it fail, and so do most writes.",
    .cause = "An upload was cut off, or storage corrupted the file.",
    .remedy =
        "Rebuild it if its entries survive in other snapshots. Otherwise restore it; "
        "--unsafe-fixes keeps what is left of one that was cut where a block ends, and drops any "
        "other with all its files."};

namespace {

using iceberg::ManifestFile;

std::string Loss(const ManifestFile& manifest, int64_t files, int64_t rows) {
  if (!manifest.added.rows)
    return "all its files, and the list does not say how many rows they have";
  return manifest.holds_deletes
             ? fmt::format("{}, and the rows that they delete come back",
                           Plural(files, "delete file"))
             : fmt::format("{} in {}", Plural(rows, "row"), Plural(files, "data file"));
}

TableFix Rebuild(const ManifestSubject& subject) {
  Remedy remedy{.action = Remedy::kRebuild, .salvage = *subject.search.salvage};
  if (remedy.salvage.empty()) return TableFix::Safe(remedy, "it listed no live file");
  if (!subject.search.predates_a_repair || subject.salvage_is_sound)
    return TableFix::Safe(std::move(remedy), "all its entries survive in other snapshots");
  return TableFix::Unsafe(
      std::move(remedy), subject.manifest.live_rows(),
      "its entries survive only as they were before an earlier repair, which "
      "this check cannot safely make again: readers can see what they saw then");
}

/// Keeps the entries that are left.
TableFix WriteOff(const ManifestSubject& subject) {
  const ManifestFile& manifest = subject.manifest;
  const iceberg::ManifestStats& stats = subject.contents.stats;
  const auto less = [](int64_t listed, int64_t found) {
    return static_cast<int64_t>(std::clamp<Int128>(Int128{listed} - found, 0, INT64_MAX));
  };
  const int64_t files = less(manifest.live_files(), stats.live_files());
  const int64_t rows =
      less(manifest.live_rows(), WrappingAdd(*stats.Count(iceberg::EntryStatus::kAdded).rows,
                                             *stats.Count(iceberg::EntryStatus::kExisting).rows));
  Remedy remedy{.action = Remedy::kWriteOff, .lost_rows = manifest.holds_deletes ? 0 : rows};
  (manifest.holds_deletes ? remedy.lost_delete_files : remedy.lost_data_files) = files;
  return TableFix::Unsafe(std::move(remedy), rows,
                          "keeping what is left gives up " + Loss(manifest, files, rows));
}

TableFix Choose(const ManifestSubject& subject) {
  const ManifestFile& manifest = subject.manifest;
  if (subject.table.FindSpec(manifest.spec_id) == nullptr)
    return TableFix::Manual("its entries may be whole: put the spec back in the table's metadata");
  if (subject.search.restore_command)
    return TableFix::Manual(RestoreAdvice(*subject.search.restore_command));
  if (subject.search.salvage) return Rebuild(subject);
  if (!subject.contents.failure) return WriteOff(subject);
  return TableFix::Unsafe(
      {Remedy::kDrop}, manifest.live_rows(),
      "dropping it loses " + Loss(manifest, manifest.live_files(), manifest.live_rows()));
}

}  // namespace

bool IsLost(const iceberg::TableModel& table, const ManifestFile& manifest,
            const ManifestContents& contents) {
  if (!contents.failure) return false;
  // Ciphertext does not parse, and is none the worse for it.
  const bool encrypted = manifest.key_metadata || table.metadata().has_encryption;
  return contents.failure->kind == ErrorKind::kNotFound ||
         (contents.failure->kind == ErrorKind::kCorrupt && !encrypted);
}

void JudgeLostManifest(const ManifestSubject& subject, TableFaults& faults) {
  const ManifestFile& manifest = subject.manifest;
  const std::optional<Error>& failure = subject.contents.failure;
  const auto add = [&](const FindingInfo& kind, std::string message, TableFix fix) {
    faults.push_back(
        TableFault::Make(subject.place().Blocking(), {kind, std::move(message)}, std::move(fix)));
  };
  if (failure && !IsLost(subject.table, manifest, subject.contents)) {
    add(kFileUnchecked, failure->kind == ErrorKind::kCorrupt ? "it is encrypted" : failure->message,
        TableFix::None());
  } else if (failure && failure->kind == ErrorKind::kNotFound) {
    add(kManifestMissing, "not in storage", Choose(subject));
  } else if (subject.wholeness == Wholeness::kCut) {
    add(kManifestUnreadable,
        fmt::format("it is cut short: {} of {} bytes and {} of {} live entries are left",
                    WithCommas(subject.contents.size_bytes), WithCommas(manifest.length_bytes),
                    WithCommas(subject.contents.stats.live_files()),
                    WithCommas(manifest.live_files())),
        Choose(subject));
  } else if (failure) {
    add(kManifestUnreadable, failure->message, Choose(subject));
  }
}

}  // namespace caulk::rules
