// A manifest that is missing, unreadable or cut short.

#include <fmt/format.h>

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
        "Restore it from an older version or from --restore-from, or rebuild it from other "
        "metadata. Failing that, --unsafe-fixes adopts the unreferenced files that match its "
        "record, and gives up the rest."};

const FindingInfo kManifestUnreadable = {
    .kind = FindingKind::kManifestUnreadable,
    .code = "MAN002",
    .name = "manifest-unreadable",
    .severity = Severity::kError,
    .summary = "a manifest is cut short or corrupt",
    .impact = "Queries that need it fail, and so do most writes.",
    .cause = "An upload was cut off, or storage corrupted the file.",
    .remedy =
        "Restore it from an older version or from --restore-from, or rebuild it from its whole "
        "blocks and other metadata. Failing that, --unsafe-fixes adopts the unreferenced files "
        "that match its record, and gives up the rest."};

const FindingInfo kFileUnreferenced = {
    .kind = FindingKind::kFileUnreferenced,
    .code = "DAT009",
    .name = "file-unreferenced",
    .severity = Severity::kNote,
    .summary = "a data file that nothing names may be one of a lost manifest",
    .impact = "It may hold the last copy of its rows, and an orphan cleanup would delete it.",
    .cause =
        "Its manifest is lost. Or it is left from a commit that failed, or a writer is about to "
        "commit it. Reported only beside a lost manifest.",
    .remedy =
        "Write the paths of those that belong to the table in a file, and pass that to --adopt."};

namespace {

using evidence::Amount;
using iceberg::ManifestFile;

std::string Loss(const ManifestFile& manifest, int64_t files, int64_t rows) {
  if (!manifest.added.rows)
    return "all its files, and the list does not say how many rows they have";
  return manifest.holds_deletes
             ? fmt::format("{}, and the rows that they delete come back",
                           Plural(files, "delete file"))
             : fmt::format("{} in {}", Plural(rows, "row"), Plural(files, "data file"));
}

std::string Show(const Amount& amount) {
  return fmt::format("{} with {}", Plural(amount.files, "unreferenced file"),
                     Plural(amount.rows, "row"));
}

TableFix Rebuild(const ManifestSubject& subject) {
  const ManifestFile& manifest = subject.manifest;
  const evidence::ManifestSearch& search = subject.search;
  const evidence::Adoption& adoption = search.adoption;
  const Amount lost =
      Amount{manifest.live_files(), manifest.live_rows()}.Less(search.added).Less(search.existing);
  Remedy remedy{.action = Remedy::kRebuild,
                .salvage = search.salvage,
                .lost_rows = manifest.holds_deletes ? 0 : lost.rows};
  (manifest.holds_deletes ? remedy.lost_delete_files : remedy.lost_data_files) = lost.files;
  if (remedy.salvage.empty()) return TableFix::Safe(remedy, "it listed no live file");
  std::vector<std::string> costs;
  int64_t rows = WrappingAdd(lost.rows, adoption.taken.rows);
  if (adoption.taken.files > 0) {
    costs.push_back(fmt::format(
        "adopting {} rests on {}", Show(adoption.taken),
        adoption.is_named ? "--adopt" : "their being the only ones that match its record"));
  }
  if (adoption.takes_least_sequence_number)
    costs.emplace_back(
        "some get the least sequence number that they can have had, under which the same deletes "
        "apply");
  if (search.loses_row_ids) costs.emplace_back("some rows get new row ids");
  if (!search.IsWhole(manifest))
    costs.push_back("keeping what survives gives up " + Loss(manifest, lost.files, lost.rows));
  if (search.predates_a_repair && !subject.salvage_is_sound) {
    rows = manifest.live_rows();
    costs.emplace_back(
        "its entries survive only as they were before an earlier repair, which this check cannot "
        "safely make again: readers can see what they saw then");
  }
  if (costs.empty())
    return TableFix::Safe(std::move(remedy), "all its entries survive in other metadata");
  return TableFix::Unsafe(std::move(remedy), rows, fmt::format("{}", fmt::join(costs, "; ")));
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
  const evidence::ManifestSearch& search = subject.search;
  if (search.copies.restore)
    return TableFix::Restoring(*search.copies.restore, search.copies.account);
  if (search.IsWhole(manifest)) return Rebuild(subject);
  if (search.copies.is_unsettled) return TableFix::Manual("");
  const evidence::Adoption& adoption = search.adoption;
  if (adoption.left.files > 0 && !subject.is_named) {
    return TableFix::Manual(
        fmt::format("{} could be among its {}, but {}. Name its files with --adopt, or give them "
                    "up by naming it with --file",
                    Show(adoption.left), Plural(manifest.live_files(), "file"), adoption.obstacle));
  }
  if (!search.salvage.empty()) return Rebuild(subject);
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
    const evidence::ManifestSearch& search = subject.search;
    const bool is_told = search.adoption.left.files > 0 && !subject.is_named;
    faults.push_back(TableFault::Make(subject.place().Blocking(), {kind, std::move(message)},
                                      std::move(fix)
                                          .After(is_told ? "" : search.adoption.obstacle)
                                          .After(search.failure)
                                          .After(search.copies.account)));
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

void JudgeUnreferenced(const std::string& path, const Amount& file, TableFaults& faults) {
  faults.push_back(TableFault::Make(
      {.file = path},
      {kFileUnreferenced,
       fmt::format("it has {} in {}", Plural(file.rows, "row"), Plural(file.size_bytes, "byte"))},
      TableFix::Manual("")));
}

}  // namespace caulk::rules
