// A list that lacks files. It parses, so the summaries are the last witnesses of the loss, and a
// commit with totals counted afresh would silence them. But totals are often just wrong. So a total
// above what the manifests hold is taken for a loss unless one of these rules that out:
//
// - what the commits say that they added and removed comes to no more than is held;
// - the lists of the ancestors show every commit keeping what it should, back to one whose total is
//   right.
//
// An append whose totals agree with its list has lost files too, if its parent listed more.

#include <fmt/core.h>

#include "base/text.h"
#include "rules/snapshot/snapshot.h"
#include "storage/path.h"

namespace caulk::rules {

const FindingInfo kManifestListIncomplete = {
    .kind = FindingKind::kManifestListIncomplete,
    .code = "SNP006",
    .name = "manifest-list-incomplete",
    .severity = Severity::kError,
    .summary = "the manifest list lacks files that the table's commits added and never removed",
    .impact = "Rows are missing or deleted rows show, and no reader says so.",
    .cause = "The list was cut where a block ends, or a writer left manifests out of a commit.",
    .remedy =
        "Restore the list, or list the missing manifests again if other metadata proves them. "
        "Failing that, --unsafe-fixes goes back to the newest whole snapshot, or gives the files "
        "up."};

namespace {

using evidence::ListedCommit;
using iceberg::Snapshot;
using iceberg::TableMetadata;
using iceberg::Totals;

struct Measure {
  std::string_view total;
  std::string_view added;
  std::string_view removed;
  int64_t Totals::* member;

  std::optional<int64_t> Total(const Snapshot& s) const { return ParseInt(s.Summary(total)); }
  Int128 Added(const Snapshot& s) const { return ParseInt(s.Summary(added)).value_or(0); }
  Int128 Removed(const Snapshot& s) const {
    // Java counts apart the further entries of a file that was live more than once.
    const auto twins = ParseInt(s.Summary("deleted-duplicate-files"));
    return Int128{ParseInt(s.Summary(removed)).value_or(0)} +
           (member == &Totals::records ? 0 : twins.value_or(0));
  }
};

constexpr Measure kRows{"total-records", "added-records", "deleted-records", &Totals::records};
constexpr Measure kDataFiles{"total-data-files", "added-data-files", "deleted-data-files",
                             &Totals::data_files};
constexpr Measure kDeleteFiles{"total-delete-files", "added-delete-files", "removed-delete-files",
                               &Totals::delete_files};

/// Nessie names no snapshot's parent, and format 1 has no sequence numbers to tell the first by.
bool IsRoot(const TableMetadata& table, const Snapshot& snapshot) {
  if (snapshot.parent_id.value_or(-1) != -1 || snapshot.sequence_number > 1) return false;
  return table.format_version > 1 || table.Property("nessie.catalog.content-id").empty();
}

bool TellsChanges(const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.summary, [](const auto& item) {
    const std::string& key = item.first;
    return key.starts_with("added-") || key.starts_with("deleted-") || key.starts_with("removed-");
  });
}

/// The total by the changes that the commits state, counted from the last that cannot be followed.
Int128 ByChanges(const TableMetadata& table, const Snapshot& snapshot, const Measure& measure) {
  const std::vector<const Snapshot*> line = table.Ancestry(&snapshot);
  Int128 sum = 0;
  for (const Snapshot* commit : line) {
    if (!TellsChanges(*commit) || (commit == line.back() && !IsRoot(table, *commit)))
      return sum + measure.Total(*commit).value_or(INT64_MAX);
    sum += measure.Added(*commit) - measure.Removed(*commit);
  }
  return sum;
}

enum class Suspicion { kNone, kByTotal, kByParent };

Suspicion Suspect(const TableMetadata& table, const Snapshot& snapshot, const Measure& measure,
                  const Totals& held, int64_t true_rows) {
  const bool is_data = measure.member != &Totals::delete_files;
  const auto rows_are_there = [&](Int128 rows) {
    // Among files of one size, a miscounted one can make up for one that is lost.
    const bool counts_rows = measure.member == &Totals::records;
    return is_data && (rows == held.records || (counts_rows && rows == true_rows));
  };
  const int64_t have = held.*measure.member;
  if (measure.Total(snapshot) > have) {
    const bool cleared = rows_are_there(kRows.Total(snapshot).value_or(-1)) ||
                         ByChanges(table, snapshot, measure) <= have;
    return cleared ? Suspicion::kNone : Suspicion::kByTotal;
  }
  const Snapshot* parent = table.FindSnapshot(snapshot.parent_id.value_or(-1));
  if (parent == nullptr || snapshot.Summary("operation") != "append") return Suspicion::kNone;
  const bool lacks = measure.Total(*parent).value_or(0) + measure.Added(snapshot) > have &&
                     !rows_are_there(kRows.Total(*parent).value_or(0) + kRows.Added(snapshot));
  return lacks ? Suspicion::kByParent : Suspicion::kNone;
}

std::array<const Measure*, 2> MeasuresOf(const Snapshot& snapshot) {
  return {kDataFiles.Total(snapshot) ? &kDataFiles : &kRows, &kDeleteFiles};
}

/// How much less a commit lists than it should. `parent` is null for the first commit.
Int128 Dropped(const ListedCommit& commit, const ListedCommit* parent, const Measure& measure) {
  const Snapshot& snapshot = *commit.snapshot;
  const Int128 before = parent ? parent->live.*measure.member : 0;
  const Int128 expected =
      TellsChanges(snapshot)
          ? before + measure.Added(snapshot) -
                std::max<Int128>(measure.Removed(snapshot), commit.marked_deleted.*measure.member)
          : before + measure.Total(snapshot).value_or(0) -
                (parent ? measure.Total(*parent->snapshot).value_or(0) : 0);
  return expected - commit.live.*measure.member;
}

/// The commit that dropped files: null if the lists end too soon, and nothing if none did.
std::optional<const ListedCommit*> FindCulprit(const TableMetadata& table,
                                               std::span<const ListedCommit> lineage,
                                               const Measure& measure) {
  for (size_t i = 0; i < lineage.size(); ++i) {
    const ListedCommit& commit = lineage[i];
    if (i > 0 && measure.Total(*commit.snapshot) <= commit.live.*measure.member) break;
    const ListedCommit* parent = i + 1 < lineage.size() ? &lineage[i + 1] : nullptr;
    if (parent == nullptr && !IsRoot(table, *commit.snapshot)) return nullptr;
    if (Dropped(commit, parent, measure) > 0) return &commit;
  }
  return std::nullopt;
}

std::string Show(const Totals& lost) {
  std::string text;
  if (lost.data_files > 0 || lost.records > 0) text = Plural(lost.records, "row");
  if (lost.data_files > 0) text += " in " + Plural(lost.data_files, "data file");
  if (lost.delete_files > 0)
    text += (text.empty() ? "" : ", and ") + Plural(lost.delete_files, "delete file");
  return text;
}

TableFix Choose(const TableMetadata& table, const Snapshot& snapshot, const Shortfall& shortfall,
                const evidence::ListSearch& search) {
  const Totals& lost = shortfall.lost;
  if (search.copies.restore)
    return TableFix::Restoring(*search.copies.restore, search.copies.account);
  if (search.proven) {
    const Remedy remedy{
        .action = Remedy::kUseList, .source = search.source, .lost_rows = lost.records};
    const std::string_view name = storage::BaseName(search.source);
    if (shortfall.would_double) {
      return TableFix::Unsafe(
          remedy, lost.records,
          fmt::format("{} has them, but some file is then live twice, or has two vectors", name));
    }
    if (search.agrees_with_summary) return TableFix::Safe(remedy, fmt::format("{} has them", name));
    return TableFix::Unsafe(
        remedy, lost.records,
        fmt::format("{} has them, but this snapshot's totals leave them out too, "
                    "so its writer may have meant to remove them",
                    name));
  }
  if (search.copies.is_unsettled) return TableFix::Manual("");
  // Going back loses what the snapshot added, so it must bring back more than that.
  const bool lost_older_files =
      lost.delete_files > kDeleteFiles.Added(snapshot) || lost.records > kRows.Added(snapshot);
  if (search.older != nullptr && search.older->id == snapshot.parent_id && lost_older_files)
    return GoBack(table, snapshot, search);
  return TableFix::Unsafe({.action = Remedy::kWriteOff,
                           .lost_data_files = lost.data_files,
                           .lost_delete_files = lost.delete_files,
                           .lost_rows = lost.records},
                          lost.records, "counting the totals afresh gives up " + Show(lost));
}

}  // namespace

bool MayFallShort(const TableMetadata& table, const Snapshot& snapshot, const Totals& held,
                  int64_t true_rows) {
  return std::ranges::any_of(MeasuresOf(snapshot), [&](const Measure* measure) {
    return Suspect(table, snapshot, *measure, held, true_rows) != Suspicion::kNone;
  });
}

std::optional<Shortfall> FindShortfall(const TableMetadata& table,
                                       std::span<const ListedCommit> lineage, int64_t true_rows) {
  const ListedCommit& head = lineage.front();
  std::optional<Shortfall> found;
  for (const Measure* measure : MeasuresOf(*head.snapshot)) {
    const Suspicion suspicion = Suspect(table, *head.snapshot, *measure, head.live, true_rows);
    if (suspicion == Suspicion::kNone) continue;
    const std::optional<const ListedCommit*> culprit = FindCulprit(table, lineage, *measure);
    if (!culprit || (suspicion == Suspicion::kByParent && *culprit != &head)) continue;
    const auto lost = [&](const Measure& m) {
      const Int128 amount = suspicion == Suspicion::kByParent
                                ? Dropped(head, &lineage[1], m)
                                : Int128{m.Total(*head.snapshot).value_or(0)} - head.live.*m.member;
      return static_cast<int64_t>(std::clamp<Int128>(amount, 0, INT64_MAX));
    };
    if (!found) found = {.is_error = false};
    found->lost.*measure->member = lost(*measure);
    const Snapshot* commit = *culprit ? (*culprit)->snapshot : nullptr;
    if (found->culprit == nullptr) found->culprit = commit;
    if (measure == &kDeleteFiles) {
      // Some writers do not count the delete files that go with the data files that they remove.
      found->is_error |= commit != nullptr && kDataFiles.Removed(*commit) == 0;
    } else {
      found->lost.records = lost(kRows);
      found->is_error = true;
    }
  }
  return found;
}

void JudgeShortfall(const TableMetadata& table, const Snapshot& snapshot,
                    const Shortfall& shortfall, const evidence::ListSearch& search,
                    TableFaults& faults) {
  std::string message = "by the snapshots' summaries it lacks " + Show(shortfall.lost);
  if (shortfall.culprit != nullptr)
    message += fmt::format(", since snapshot {}", shortfall.culprit->id);
  faults.push_back(
      TableFault::Make(PlaceOf(snapshot, snapshot.manifest_list).Blocking(),
                       {.kind = kManifestListIncomplete,
                        .message = std::move(message),
                        .severity = shortfall.is_error ? Severity::kError : Severity::kWarning},
                       Choose(table, snapshot, shortfall, search).After(search.copies.account)));
  if (shortfall.culprit != nullptr)
    faults.back().finding.origin.snapshot_id = shortfall.culprit->id;
}

}  // namespace caulk::rules
