// The other metadata files in the table's folder. A writer makes its file before it commits, so a
// file proves only that its parent was committed.

#include "rules/table/neighbours.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/text.h"
#include "findings/summary_keys.h"
#include "rules/kinds.h"

namespace caulk::rules {

const FindingInfo kCatalogBehind = {
    .kind = FindingKind::kCatalogBehind,
    .code = "TAB010",
    .name = "catalog-behind",
    .severity = Severity::kError,
    .summary = "later metadata files descend from the one that the catalog points at",
    .impact =
        "Readers miss the later commits. The next commit forks the table, and a cleanup of orphans "
        "deletes their files.",
    .cause =
        "The catalog's database was restored from a backup, or the table was registered with an "
        "old file. One later file alone is a note: a commit that failed or is under way leaves one "
        "too.",
    .remedy =
        "Pause writers and cleanup, and run `caulk recover TABLE`, which points the catalog at the "
        "newest file. Until then a repair commits nothing."};

const FindingInfo kHistoryForked = {
    .kind = FindingKind::kHistoryForked,
    .code = "TAB011",
    .name = "history-forked",
    .severity = Severity::kWarning,
    .summary = "the table's folder holds commits that left its history",
    .impact = "Readers miss those commits, and a cleanup of orphans deletes their files.",
    .cause =
        "Writers went on after the catalog was set back, two catalogs hold the table, or a catalog "
        "let one commit overwrite another. One file alone is a note: a commit that failed leaves "
        "one too.",
    .remedy =
        "`caulk recover TABLE --from METADATA_FILE --unsafe-fixes` keeps the side that ends in "
        "that "
        "file, and replays the other side's appends on it."};

const FindingInfo kLocationShared = {
    .kind = FindingKind::kLocationShared,
    .code = "TAB012",
    .name = "location-shared",
    .severity = Severity::kWarning,
    .summary = "the table shares its folder with another",
    .impact = "A cleanup of orphans in either table deletes the files of the other.",
    .cause =
        "Two tables were given one location, or a table was dropped or renamed and another was "
        "made in its place.",
    .remedy =
        "If the other table is in use, move one of the two, and clean up orphans in neither until "
        "then. If it was dropped for good, its files are orphans."};

namespace {

using evidence::Neighbour;
using findings::TableFault;
using findings::TableFaults;
using findings::TableFix;
using iceberg::Snapshot;
using iceberg::TableMetadata;
using Kin = Neighbour::Kin;

std::optional<int64_t> RowsOf(const evidence::Metadata& table) {
  if (table == nullptr) return std::nullopt;
  const Snapshot* head = table->Head("main");
  return head == nullptr ? 0 : ParseInt(head->Summary("total-records"));
}

/// Some writers give each attempt a new snapshot id. The attempt that landed came after a rival's.
bool WasRetried(const TableMetadata& table, const Snapshot& attempt) {
  return std::ranges::any_of(table.snapshots, [&](const Snapshot& landed) {
    const auto is_same = [&](const char* key) {
      return landed.Summary(key) == attempt.Summary(key);
    };
    return landed.parent_id != attempt.parent_id && landed.timestamp_ms >= attempt.timestamp_ms &&
           std::ranges::all_of(std::array{"operation", "added-records", "added-data-files",
                                          "added-files-size", "deleted-records"},
                               is_same);
  });
}

void JudgeLater(const NeighbourSubject& subject, const Neighbour& line, TableFaults& faults) {
  const evidence::MetadataFile& own = subject.found.own;
  findings::Claim claim{kCatalogBehind, "", own.path, line.file.path};
  std::string advice = "to go forward: caulk recover " + subject.table;
  if (line.kin == Kin::kLater) {
    claim.severity = Severity::kWarning;
    claim.message = fmt::format(
        "{} is this table's and {} later, but the files and snapshots between are gone, so nothing "
        "proves that it descends from this one",
        line.file.name(), Plural(line.commits, "version"));
    advice = fmt::format("to take it: caulk recover {} --from {} --unsafe-fixes", subject.table,
                         ForShell(line.file.path));
  } else if (line.kin == Kin::kUnknown) {
    claim.severity = Severity::kNote;
    claim.message = fmt::format(
        "{} has a higher version. Its writer may have pruned this file, but nothing proves that "
        "it is of this table and not of another in the same folder",
        line.file.name());
    advice = "to look at it under another name: caulk recover NAMESPACE.NEW_NAME --from " +
             ForShell(line.file.path);
  } else if (line.is_chain) {
    claim.message = fmt::format("the catalog is {} behind {}", Plural(line.commits, "commit"),
                                line.file.name());
  } else {
    claim.severity = Severity::kNote;
    claim.message = fmt::format("{} follows it: a commit that failed, is under way, or was lost",
                                line.file.name());
    advice = "if it was lost: caulk recover " + subject.table;
  }
  const std::optional<int64_t> rows = RowsOf(own.metadata);
  const std::optional<int64_t> later_rows = RowsOf(line.file.metadata);
  if (rows && later_rows && rows != later_rows) {
    claim.message += fmt::format(". That has {}, and this one {}", Plural(*later_rows, "row"),
                                 WithCommas(*rows));
  }
  // A repair would take a lost file's table back, away from the file that follows.
  const bool blocks = line.is_chain || (own.metadata == nullptr && line.kin == Kin::kDescendant);
  faults.push_back(TableFault::Make({.file = own.path, .blocks_commits = blocks}, std::move(claim),
                                    TableFix::Manual(std::move(advice))));
}

void JudgeFork(const NeighbourSubject& subject, const Neighbour& line, TableFaults& faults) {
  const evidence::MetadataFile& own = subject.found.own;
  if (!HoldsLostCommits(*own.metadata, line)) return;
  const auto lacking = std::ssize(SnapshotsLacking(*own.metadata, line));
  findings::Claim claim{
      kHistoryForked,
      fmt::format("{} left the table's history at {}, with {} that the table lacks",
                  line.is_chain
                      ? fmt::format("it ends a line of {} that", Plural(line.commits, "commit"))
                      : "it may be a commit that failed. It",
                  line.fork_name.empty() ? "a file that is gone" : line.fork_name,
                  Plural(lacking, "snapshot")),
      own.path, line.file.path};
  if (!line.is_chain) claim.severity = Severity::kNote;
  faults.push_back(
      TableFault::Make({.file = line.file.path}, std::move(claim),
                       TableFix::Manual(fmt::format(
                           "to replay its appends: caulk recover {} --from {} --unsafe-fixes",
                           subject.table, ForShell(own.path)))));
}

}  // namespace

bool HoldsLostCommits(const TableMetadata& table, const Neighbour& line) {
  if (line.is_chain) return true;
  return line.has_list &&
         std::ranges::any_of(SnapshotsLacking(table, line), [&](const Snapshot* snapshot) {
           return !findings::IsCaulks(*snapshot) && !WasRetried(table, *snapshot);
         });
}

void JudgeNeighbours(const NeighbourSubject& subject, TableFaults& faults) {
  const Neighbour* later = nullptr;
  const auto weight = [](const Neighbour& n) {
    return n.is_chain + (n.is_chain && n.kin != Kin::kLater);
  };
  for (const Neighbour& line : subject.found.lines) {
    if (line.kin == Kin::kOtherTable) {
      const std::string& uuid = line.file.metadata->uuid;
      faults.push_back(
          TableFault::Make({.file = line.file.path},
                           {kLocationShared,
                            fmt::format("it is of the table with UUID {}, and this one has {}",
                                        uuid, subject.found.uuid),
                            subject.found.uuid, uuid},
                           TableFix::Manual("")));
    } else if (subject.table.empty()) {
      continue;
    } else if (line.kin == Kin::kFork) {
      JudgeFork(subject, line, faults);
    } else if (line.is_chain || (line.has_list && line.kin != Kin::kLater)) {
      if (later == nullptr || weight(line) > weight(*later)) later = &line;
    }
  }
  if (later != nullptr) JudgeLater(subject, *later, faults);
}

}  // namespace caulk::rules
