#include "plan/plan.h"

#include <unordered_set>

#include "base/text.h"

namespace caulk::plan {
namespace {

using findings::EntryRecord;
using findings::ManifestContents;
using findings::Remedy;
using findings::Selection;
using findings::TableFault;
using iceberg::ManifestFile;
using scan::SnapshotCheck;

bool ReplacesManifest(const TableFault& fault) {
  return fault.manifest >= 0 && fault.remedy.action != Remedy::kRelist;
}

/// A filter leaves out all that is above the entries, unless it names a manifest or a list.
bool IsInScope(const SnapshotCheck& check, const Finding& finding) {
  return !check.scope.has_filter() ||
         check.scope.Names(finding.file.empty() ? finding.manifest : finding.file,
                           check.access.storage_options.map_prefix);
}

/// Marks the faults above the entries. Gives one that stays and forbids any commit, or null.
const TableFault* MarkTableFaults(SnapshotCheck& check, const Selection& selection) {
  const TableFault* obstacle = nullptr;
  for (TableFault& fault : check.faults) {
    fault.finding.planned = IsInScope(check, fault.finding) && selection.Takes(fault.finding);
    if (fault.blocks_commits && !fault.finding.planned && obstacle == nullptr) obstacle = &fault;
  }
  return obstacle;
}

Result<Tally> TallyEntries(const SnapshotCheck& check, const Selection& selection) {
  Tally tally{.manifests = std::vector<Tally::Manifest>(check.manifests.size())};
  CAULK_TRY(check.ForEachRecord([&](const EntryRecord& record) {
    Tally::Manifest& manifest = tally.manifests[record.ref.manifest];
    for (const findings::Fault& fault : record.faults) {
      if (!selection.Takes(fault.finding)) continue;
      if (manifest.units.empty() || manifest.units.back() != record.ref.unit)
        manifest.units.push_back(record.ref.unit);
      manifest.rests_on_peers |= fault.rests_on_peers;
      manifest.drops_entries |= fault.Find(findings::EntryField::kEntry) != nullptr;
      ++tally.fixes[fault.finding.kind];
      tally.is_unsafe |= fault.finding.fix == FixSafety::kUnsafe;
    }
    return Status::Ok();
  }));
  return tally;
}

/// A new snapshot has true totals, and a new manifest a true record, whether or not that was asked.
void AddTableFaults(SnapshotCheck& check, Plan& plan) {
  for (const Tally::Manifest& manifest : plan.tally.manifests)
    plan.replaced.push_back(!manifest.units.empty());
  plan.needs_snapshot = !plan.tally.fixes.empty();
  for (const TableFault& fault : check.faults) {
    plan.needs_snapshot |= fault.finding.planned && fault.remedy.needs_snapshot();
    if (fault.finding.planned && ReplacesManifest(fault)) plan.replaced[fault.manifest] = true;
  }
  for (TableFault& fault : check.faults) {
    const Remedy::Action action = fault.remedy.action;
    const bool goes_with_manifest = action == Remedy::kRelist || action == Remedy::kRewrite;
    fault.finding.planned |= (action == Remedy::kCommit && plan.needs_snapshot) ||
                             (goes_with_manifest && plan.replaced[fault.manifest]);
    if (!fault.finding.planned) continue;
    ++plan.tally.fixes[fault.finding.kind];
    plan.tally.is_unsafe |= fault.finding.fix == FixSafety::kUnsafe;
  }
}

Result<Plan> PlanRestores(const std::shared_ptr<SnapshotCheck>& check, Selection wanted) {
  wanted.restores = false;
  Plan plan{check, wanted};
  plan.selection.restores = true;
  MarkTableFaults(*check, plan.selection);
  int64_t others = 0;
  for (const TableFault& fault : check->faults) {
    if (fault.finding.planned) ++plan.tally.fixes[fault.finding.kind];
    others += IsInScope(*check, fault.finding) && wanted.Takes(fault.finding) ? 1 : 0;
  }
  CAULK_TRY(check->ForEachRecord([&](const EntryRecord& record) {
    for (const findings::Fault& fault : record.faults) {
      if (plan.selection.Takes(fault.finding)) ++plan.tally.fixes[fault.finding.kind];
      others += wanted.Takes(fault.finding) ? 1 : 0;
    }
    return Status::Ok();
  }));
  // The table's own rules are run only on a metadata file that is in its place.
  plan.leaves_work = others > 0 || plan.tally.fixes.contains(FindingKind::kMetadataMissing);
  CAULK_TRY(ForEachRestore(plan, [&](const std::string&, const findings::Restore& restore) {
    ++plan.files_to_restore;
    plan.leaves_work |= !restore.is_proven;
    return Status::Ok();
  }));
  if (others > 0) {
    plan.warnings.push_back(
        fmt::format("restores come first. A repair then checks again and plans the {}; a saved "
                    "plan leaves that to the next",
                    Plural(others, "other fix", "other fixes")));
  }
  return plan;
}

/// Spares the tables that have lost nothing a pass over their records.
bool MayRestore(const SnapshotCheck& check) {
  return std::ranges::any_of(check.contents,
                             [](const ManifestContents& c) { return c.restorable > 0; }) ||
         std::ranges::any_of(check.faults, [](const TableFault& fault) {
           return fault.remedy.restore.has_value();
         });
}

Status CheckRewritable(const SnapshotCheck& check, const Plan& plan) {
  const std::vector<bool>& replaced = plan.replaced;
  const auto refuse = [](std::string_view what, std::string_view why) {
    return Fail(ErrorKind::kUnsupported, "caulk does not rewrite {}: {}", what, why);
  };
  if (check.access.metadata().has_encryption) return refuse("this table", "it is encrypted");
  if (!plan.needs_snapshot) return {};
  if (check.list_has_unknown_fields)
    return refuse("the manifest list", "it has fields that would be lost");
  for (size_t i = 0; i < replaced.size(); ++i) {
    const ManifestFile& manifest = check.manifests[i];
    const ManifestContents& contents = check.contents[i];
    if (manifest.key_metadata || contents.has_key_metadata)
      return refuse("this table", "it has encrypted files");
    if (!replaced[i] || contents.failure) continue;
    if (contents.has_unknown_fields)
      return refuse(manifest.path, "it has fields that would be lost");
    if (contents.unsequenced > 0)
      return refuse(manifest.path, "some of its entries have no sequence number");
    CAULK_TRY(WritableSpec(*check.access.table, manifest.spec_id));
  }
  return {};
}

/// Holds back every fix that gives files up, and says why.
std::string HoldBack(int64_t lost, int64_t of, std::string_view noun, Selection& selection) {
  selection.refused = {FindingKind::kFileMissing, FindingKind::kFileUnreadable,
                       FindingKind::kManifestMissing, FindingKind::kManifestUnreadable,
                       FindingKind::kManifestListIncomplete};
  return fmt::format(
      "{} of {} are lost, so none is given up: a wrong prefix, endpoint or credential is the "
      "likelier "
      "cause. If they really are lost, name them, or their manifest or list, with --file",
      WithCommas(lost), Plural(of, noun));
}

/// The guard counts among all the data files. This counts among those that a filter or a sample has
/// left, and the delete files.
void HoldBackIfMostAreLost(const SnapshotCheck& check, Selection& selection,
                           std::vector<std::string>& warnings) {
  int64_t lost = 0;
  int64_t examined = 0;
  for (const ManifestContents& contents : check.contents) {
    if (contents.failure) continue;
    lost += std::max<int64_t>(contents.missing + contents.unreadable - contents.restorable, 0);
    examined += contents.examined;
  }
  if (selection.unsafe && check.scope.files.empty() && guard::IsMassLoss(lost, examined))
    warnings.push_back(HoldBack(lost, examined, "file", selection));
}

}  // namespace

int64_t Plan::fixes() const {
  int64_t sum = 0;
  for (const auto& [kind, count] : tally.fixes) sum += count;
  return sum;
}

const TableFault* Plan::Find(Remedy::Action action) const {
  const auto found = std::ranges::find_if(check->faults, [&](const TableFault& fault) {
    return fault.finding.planned && fault.remedy.action == action;
  });
  return found == check->faults.end() ? nullptr : &*found;
}

Result<Plan> MakePlan(const std::shared_ptr<SnapshotCheck>& check, const Selection& wanted) {
  if (MayRestore(*check)) {
    Result<Plan> restores = PlanRestores(check, wanted);
    if (!restores.ok() || restores->files_to_restore > 0) return restores;
  }
  Plan plan{check, wanted};
  const TableFault* obstacle = MarkTableFaults(*check, wanted);
  CAULK_ASSIGN(plan.tally, TallyEntries(*check, wanted));
  if (obstacle != nullptr) {
    const Finding& finding = obstacle->finding;
    if (!plan.tally.fixes.empty() ||
        std::ranges::any_of(check->faults,
                            [&](const TableFault& fault) { return wanted.Takes(fault.finding); })) {
      plan.warnings.push_back(fmt::format("every fix is held back until this is settled: {} of {}",
                                          Describe(finding.kind).name,
                                          finding.file.empty() ? finding.manifest : finding.file));
    }
    MarkTableFaults(*check, plan.selection = {});
    plan.tally = {};
    return plan;
  }
  AddTableFaults(*check, plan);
  if (plan.fixes() > 0 && check->access.table != nullptr) CAULK_TRY(CheckRewritable(*check, plan));
  return plan;
}

Status ForEachRestore(
    const Plan& plan,
    const std::function<Status(const std::string& path, const findings::Restore& restore)>& visit) {
  std::unordered_set<uint64_t> seen;
  const auto once = [&](const std::string& path, const findings::Restore& restore) {
    return seen.insert(findings::Scope::HashPath(path)).second ? visit(path, restore) : Status();
  };
  CAULK_TRY(plan.check->ForEachRecord([&](const EntryRecord& record) -> Status {
    for (const findings::Fault& fault : record.faults) {
      if (fault.restore && plan.selection.Takes(fault.finding))
        CAULK_TRY(once(record.key.path, *fault.restore));
    }
    return {};
  }));
  for (const bool is_metadata : {false, true}) {
    for (const TableFault& fault : plan.check->faults) {
      const Finding& finding = fault.finding;
      if (finding.planned && fault.remedy.restore &&
          is_metadata == (finding.kind == FindingKind::kMetadataMissing))
        CAULK_TRY(
            once(finding.file.empty() ? finding.manifest : finding.file, *fault.remedy.restore));
    }
  }
  return {};
}

Result<Proposed> Propose(const std::shared_ptr<SnapshotCheck>& check, Selection wanted,
                         const Workshop& workshop) {
  std::vector<std::string> warnings;
  HoldBackIfMostAreLost(*check, wanted, warnings);
  while (true) {
    CAULK_ASSIGN(Plan plan, MakePlan(check, wanted));
    plan.warnings.insert(plan.warnings.begin(), warnings.begin(), warnings.end());
    if (!plan.needs_snapshot) return Proposed{std::move(plan)};
    CAULK_ASSIGN(Revision revision, MakeRevision(plan));
    CAULK_ASSIGN(Draft draft, Declare(std::move(revision), workshop));
    const guard::Difference& difference = draft.declaration.difference;
    if (!difference.is_mass_loss || !wanted.refused.empty())
      return Proposed{std::move(plan), std::move(draft)};
    const int64_t lost = difference.data_files_leaving;
    warnings.push_back(
        HoldBack(lost, WrappingAdd(lost, difference.data_files_remaining), "data file", wanted));
  }
}

Result<const iceberg::BoundSpec*> WritableSpec(const iceberg::TableModel& table, int32_t spec_id) {
  const iceberg::BoundSpec* spec = table.FindSpec(spec_id);
  if (spec == nullptr)
    return Fail(ErrorKind::kUnsupported, "the table has no partition spec {}", spec_id);
  for (const iceberg::BoundPartitionField& field : spec->fields) {
    if (field.bound.kind() != iceberg::Transform::Kind::kUnknown) continue;
    return Fail(
        ErrorKind::kUnsupported,
        "partition spec {} has the unknown transform {}, so its manifests may not be rewritten",
        spec_id, field.transform);
  }
  return spec;
}

}  // namespace caulk::plan
