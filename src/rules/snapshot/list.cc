// A manifest list that is lost, or is not in the spec's form.

#include <fmt/core.h>

#include "base/text.h"
#include "rules/snapshot/snapshot.h"
#include "storage/path.h"

namespace caulk::rules {

const FindingInfo kManifestListMissing = {
    .kind = FindingKind::kManifestListMissing,
    .code = "SNP001",
    .name = "manifest-list-missing",
    .severity = Severity::kError,
    .summary = "the snapshot's manifest list is missing or unreadable",
    .impact = "The table is down.",
    .cause =
        "A writer cleaned up the list of a commit that had in fact succeeded, or a lifecycle rule "
        "removed it.",
    .remedy =
        "Restore it from an older version or from --restore-from, or rebuild it where other "
        "metadata proves its contents. Failing that, --unsafe-fixes goes back to the newest whole "
        "snapshot."};

namespace {

using iceberg::Snapshot;

TableFix Choose(const iceberg::TableMetadata& table, const Snapshot& snapshot, bool is_missing,
                const evidence::ListSearch& search) {
  if (search.copies.restore)
    return TableFix::Restoring(*search.copies.restore, search.copies.account);
  if (search.proven && search.loses_row_ids) {
    return TableFix::Unsafe({Remedy::kUseList, search.source}, 0,
                            "the commit's manifests prove its contents but not their order, so its "
                            "rows may get each other's ids");
  }
  if (search.proven) {
    return TableFix::Safe({Remedy::kUseList, search.source},
                          fmt::format("{} proves its contents{}", storage::BaseName(search.source),
                                      is_missing ? ", which are also put back in its place" : ""));
  }
  if (search.copies.is_unsettled) return TableFix::Manual("");
  if (search.older != nullptr) return GoBack(table, snapshot, search);
  return TableFix::Manual(
      "no older snapshot is whole. If the table was moved or copied, pass --map-prefix");
}

}  // namespace

TableFix GoBack(const iceberg::TableMetadata& table, const Snapshot& snapshot,
                const evidence::ListSearch& search) {
  int64_t commits = 0;
  int64_t rows = 0;
  int64_t deleted = 0;
  for (const Snapshot* undone : table.Ancestry(&snapshot)) {
    if (undone == search.older) break;
    ++commits;
    if (undone->Summary("operation") == "replace") continue;
    const auto count = [&](const char* key) { return ParseInt(undone->Summary(key)).value_or(0); };
    rows = WrappingAdd(rows, count("added-records"));
    for (const char* key : {"deleted-records", "added-position-deletes", "added-equality-deletes"})
      deleted = WrappingAdd(deleted, count(key));
  }
  return TableFix::Unsafe(
      {Remedy::kRollBack, search.older->manifest_list}, WrappingAdd(rows, deleted),
      fmt::format("going back to snapshot {}, with its {}, undoes {}: the {} added since are lost, "
                  "and rows deleted since come back",
                  search.older->id, Plural(search.older_rows, "row"), Plural(commits, "commit"),
                  Plural(rows, "row")));
}

void JudgeLostList(const iceberg::TableMetadata& table, const Snapshot& snapshot,
                   const Error& cause, const evidence::ListSearch* search, TableFaults& faults) {
  const TableFault::Place place = PlaceOf(snapshot, snapshot.manifest_list).Blocking();
  const bool is_missing = cause.kind == ErrorKind::kNotFound;
  if (search == nullptr) {
    faults.push_back(TableFault::Make(
        place,
        {kFileUnchecked, cause.kind == ErrorKind::kCorrupt ? "it is encrypted" : cause.message},
        TableFix::None()));
    return;
  }
  faults.push_back(
      TableFault::Make(place, {kManifestListMissing, is_missing ? "not in storage" : cause.message},
                       Choose(table, snapshot, is_missing, *search).After(search->copies.account)));
}

void JudgeListForm(const SnapshotSubject& subject, TableFaults& faults) {
  if (subject.list_has_all_field_ids) return;
  faults.push_back(
      TableFault::Make(PlaceOf(subject.snapshot, subject.snapshot.manifest_list),
                       {kManifestNonconforming, "the manifest list's Avro schema lacks field ids"},
                       TableFix::Safe({Remedy::kCommit})));
}

}  // namespace caulk::rules
