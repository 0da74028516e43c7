// From the fixes that a plan takes to what becomes of each manifest.

#include "base/text.h"
#include "iceberg/manifest_list.h"
#include "plan/plan.h"

namespace caulk::plan {
namespace {

using findings::Remedy;
using findings::TableFault;
using iceberg::ManifestFile;
using iceberg::Snapshot;
using scan::SnapshotCheck;

void Relist(const TableFault& fault, const SnapshotCheck& check, ManifestFile& record) {
  const findings::ManifestContents& contents = check.contents[fault.manifest];
  switch (fault.finding.kind) {
    case FindingKind::kManifestLengthWrong:
      record.length_bytes = contents.size_bytes;
      break;
    case FindingKind::kManifestCountsWrong:
      contents.stats.SetCounts(record);
      break;
    case FindingKind::kSequenceNumberWrong:
      record.min_sequence_number = contents.stats.min_sequence_number;
      break;
    default:
      record.partitions = contents.stats.Summaries(*check.access.table->FindSpec(record.spec_id));
  }
}

class RevisionMaker {
 public:
  explicit RevisionMaker(const Plan& plan)
      : plan_(plan),
        check_(*plan.check),
        faults_(check_.manifests.size()),
        revision_{.snapshot_id = *check_.snapshot_id,
                  .parent_id = *check_.snapshot_id,
                  .manifests = {check_.list().begin(), check_.list().end()},
                  .selection = plan.selection,
                  .check = plan.check,
                  .premises = {.files_are_named = !check_.scope.files.empty()},
                  .fixes = plan.tally.fixes} {}

  Result<Revision> Run() {
    if (const TableFault* fault = plan_.Find(Remedy::kRollBack)) {
      CAULK_TRY(GoBack(*fault));
      return std::move(revision_);
    }
    for (const TableFault& fault : check_.faults) {
      if (!fault.finding.planned) continue;
      if (fault.manifest >= 0) faults_[fault.manifest].push_back(&fault);
      AddPremises(fault);
    }
    for (uint32_t i = 0; i < revision_.manifests.size(); ++i) {
      if (plan_.replaced[i] || !faults_[i].empty()) revision_.changes.push_back(MakeChange(i));
    }
    return std::move(revision_);
  }

 private:
  /// The undone commits leave the branch's ancestry. Otherwise their expiry would erase the files
  /// that they removed, which are live again.
  Status GoBack(const TableFault& fault) {
    const iceberg::TableMetadata& table = check_.access.metadata();
    const std::vector<const Snapshot*> line =
        table.Ancestry(table.FindSnapshot(revision_.snapshot_id));
    const auto older = std::ranges::find(line, fault.remedy.source, &Snapshot::manifest_list);
    if (older == line.end() || older == line.begin())
      return Fail(ErrorKind::kStalePlan, "the snapshot to go back to has expired");
    CAULK_ASSIGN(iceberg::ManifestList list,
                 iceberg::ReadManifestsOf(*check_.access.storage, **older));
    if (list.has_unknown_fields) {
      return Fail(ErrorKind::kUnsupported, "{} has fields that caulk cannot carry over",
                  fault.remedy.source);
    }
    const bool only_appends = std::all_of(line.begin(), older, [](const Snapshot* undone) {
      return undone->Summary("operation") == "append";
    });
    const int64_t at_stake = fault.finding.rows_at_stake;
    const std::optional<int64_t> rows = ParseInt(line[0]->Summary("total-records"));
    revision_.unlisted = {
        rows ? static_cast<int64_t>(Int128{evidence::ListedRows(list.manifests)} - *rows)
             : -at_stake,
        at_stake, only_appends, !only_appends};
    revision_.parent_id = (*older)->id;
    revision_.manifests = std::move(list.manifests);
    revision_.pinned = true;
    return {};
  }

  void AddPremises(const TableFault& fault) {
    const Remedy& remedy = fault.remedy;
    guard::Premises& premises = revision_.premises;
    if (remedy.action == Remedy::kDrop || remedy.action == Remedy::kRebuild) {
      guard::Premises::LostManifest& lost = premises.lost[check_.manifests[fault.manifest].path];
      const bool is_partial = remedy.action == Remedy::kDrop || remedy.lost_rows > 0 ||
                              remedy.lost_data_files > 0 || remedy.lost_delete_files > 0;
      lost = {.may_lose_files = is_partial && fault.finding.fix == FixSafety::kUnsafe};
      for (const findings::Salvage& salvage : remedy.salvage)
        lost.stand_ins.push_back({salvage.manifest, salvage.positions, salvage.is_adopted});
      // Nothing tells how the entries that stand in differ from the lost ones.
      revision_.unlisted.come_or_change |=
          remedy.action == Remedy::kRebuild && fault.finding.fix == FixSafety::kUnsafe;
    } else if (remedy.action == Remedy::kUseList) {
      revision_.pinned = true;
      premises.list = revision_.manifests;
      revision_.unlisted = {remedy.lost_rows, fault.finding.rows_at_stake, false,
                            fault.finding.kind == FindingKind::kManifestListIncomplete};
    } else if (remedy.action == Remedy::kWriteOff) {
      revision_.pinned = true;
      const auto add = [](int64_t& sum, int64_t more) { sum = WrappingAdd(sum, more); };
      add(premises.written_off_data_files, remedy.lost_data_files);
      add(premises.written_off_delete_files, remedy.lost_delete_files);
      add(premises.written_off_rows, remedy.lost_rows);
    }
  }

  /// A manifest that was checked, with its fixes, which are noted in `change`.
  Source SourceOf(uint32_t index, Change& change) const {
    const Tally::Manifest& tally = plan_.tally.manifests[index];
    change.rests_on_peers |= tally.rests_on_peers;
    change.drops_entries |= tally.drops_entries;
    Source source{.manifest = check_.manifests[index],
                  .live_files = check_.contents[index].stats.live_files(),
                  .index = index};
    for (const uint32_t unit : tally.units) source.fixes.push_back(check_.records[unit]);
    for (const TableFault* fault : faults_[index]) {
      if (fault->remedy.action == Remedy::kRenumber)
        source.renumber.emplace_back(fault->remedy.first_row_id, fault->remedy.end_row_id);
    }
    return source;
  }

  Change MakeChange(uint32_t index) const {
    Change change{.position = index};
    if (!plan_.replaced[index]) {
      change.relisted = check_.manifests[index];
    } else if (!check_.contents[index].failure) {
      change.recipe.own = SourceOf(index, change);
    }
    for (const TableFault* fault : faults_[index]) {
      change.manifest_fixes.emplace_back(fault->finding.kind, fault->finding.severity);
      if (change.relisted) Relist(*fault, check_, *change.relisted);
      for (const findings::Salvage& salvage : fault->remedy.salvage) {
        Source source = salvage.checked_as ? SourceOf(*salvage.checked_as, change)
                                           : Source{.manifest = salvage.manifest};
        source.only = salvage.positions;
        source.live_files = std::ssize(salvage.positions);
        change.recipe.others.push_back(std::move(source));
      }
    }
    return change;
  }

  const Plan& plan_;
  const SnapshotCheck& check_;
  std::vector<std::vector<const TableFault*>> faults_;  // The planned ones of each manifest.
  Revision revision_;
};

}  // namespace

Result<Revision> MakeRevision(const Plan& plan) { return RevisionMaker(plan).Run(); }

}  // namespace caulk::plan
