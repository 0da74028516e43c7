#include "commands/fill_report.h"

#include "base/text.h"
#include "findings/origin.h"
#include "iceberg/value.h"

namespace caulk::commands {
namespace {

using findings::EntryRecord;
using findings::Remedy;
using findings::Selection;
using findings::TableFault;
using scan::SnapshotCheck;

constexpr size_t kExamplesPerGroup = 10;

void Add(int64_t& sum, int64_t more) { sum = WrappingAdd(sum, more); }

/// A record's finding, with the fields that the record holds for it.
Finding FullFinding(const SnapshotCheck& check, const EntryRecord& record, Finding finding) {
  finding.file = record.key.path;
  finding.manifest = check.manifests[record.ref.manifest].path;
  finding.partition = record.partition;
  finding.snapshot_id = record.key.snapshot_id;
  return finding;
}

findings::Origins OriginsOf(const SnapshotCheck& check) {
  return findings::Origins(check.access.table ? &check.access.metadata() : nullptr);
}

Finding FullFinding(const TableFault& fault, findings::Origins& origins) {
  Finding finding = fault.finding;
  finding.origin = origins.Of(fault);
  return finding;
}

class CheckFindings : public FindingList {
 public:
  CheckFindings(std::shared_ptr<const SnapshotCheck> check, Selection selection)
      : check_(std::move(check)), selection_(std::move(selection)) {}

  Status ForEach(const std::function<void(const Finding&)>& visit) const override {
    findings::Origins origins = OriginsOf(*check_);
    for (const TableFault& fault : check_->faults) visit(FullFinding(fault, origins));
    return check_->ForEachRecord([&](EntryRecord& record) {
      for (findings::Fault& fault : record.faults) {
        fault.finding.planned = selection_.Takes(fault.finding);
        fault.finding.origin = origins.Of(record, fault);
        visit(FullFinding(*check_, record, std::move(fault.finding)));
      }
      return Status::Ok();
    });
  }

 private:
  std::shared_ptr<const SnapshotCheck> check_;
  Selection selection_;
};

/// The restores of one round of a repair, then the findings of the next.
class RoundFindings : public FindingList {
 public:
  RoundFindings(std::shared_ptr<const FindingList> earlier,
                std::shared_ptr<const FindingList> later)
      : earlier_(std::move(earlier)), later_(std::move(later)) {}

  Status ForEach(const std::function<void(const Finding&)>& visit) const override {
    CAULK_TRY(earlier_->ForEach([&](const Finding& finding) {
      if (finding.planned) visit(finding);
    }));
    return later_ ? later_->ForEach(visit) : Status();
  }

 private:
  std::shared_ptr<const FindingList> earlier_;
  std::shared_ptr<const FindingList> later_;
};

/// Gives the examples of its group, if they have room for it.
std::vector<Finding>* Count(const Finding& finding, bool resolved, Report& report) {
  auto group = std::ranges::find_if(report.groups, [&](const FindingGroup& g) {
    return g.kind == finding.kind && g.severity == finding.severity && g.fix == finding.fix;
  });
  if (group == report.groups.end())
    group = report.groups.insert(group, {finding.kind, finding.severity, finding.fix});
  ++group->count;
  group->fresh += finding.status == FindingStatus::kNew ? 1 : 0;
  group->accepted += finding.status == FindingStatus::kAccepted ? 1 : 0;
  findings::CountWriter(finding, report.writers);
  group->planned += finding.planned ? 1 : 0;
  Add(group->rows_at_stake, finding.rows_at_stake);
  report.errors_remaining += finding.severity == Severity::kError && !resolved ? 1 : 0;
  return group->examples.size() < kExamplesPerGroup ? &group->examples : nullptr;
}

Status CountEntries(const SnapshotCheck& check, const Selection& selection, Report& report) {
  Counts& counts = report.counts;
  findings::Origins origins = OriginsOf(check);
  return check.ForEachRecord([&](EntryRecord& record) {
    const bool dropped = selection.Drops(record);
    bool incorrect = false;
    for (findings::Fault& fault : record.faults) {
      Finding& finding = fault.finding;
      finding.planned = selection.Takes(finding);
      finding.origin = origins.Of(record, fault);
      incorrect |= finding.severity == Severity::kError;
      if (auto* examples = Count(finding, finding.planned || dropped, report))
        examples->push_back(FullFinding(check, record, finding));
    }
    const int64_t unanswered = record.sighting == findings::Sighting::kNoAnswer ? 1 : 0;
    const bool repaired = selection.Repairs(record);
    counts.entries_checked -= unanswered;
    counts.entries_unchecked += unanswered;
    counts.entries_incorrect += incorrect ? 1 : 0;
    counts.entries_repaired += repaired ? 1 : 0;
    counts.entries_dropped += repaired && dropped ? 1 : 0;
    return Status::Ok();
  });
}

void CountManifests(const SnapshotCheck& check, Counts& counts) {
  std::vector<bool> is_stood_in_for(check.manifests.size());
  for (const TableFault& fault : check.faults) {
    if (check.stand_ins > 0 && fault.remedy.action == Remedy::kRebuild)
      is_stood_in_for[fault.manifest] = true;
  }
  for (size_t i = 0; i < check.manifests.size(); ++i) {
    const findings::ManifestContents& contents = check.contents[i];
    if (is_stood_in_for[i]) continue;
    if (contents.failure) {
      const iceberg::Totals listed = evidence::ListedTotals(check.manifests[i]);
      Add(counts.entries_unchecked, listed.data_files + listed.delete_files);
      Add(counts.total_rows, listed.records);
      continue;
    }
    counts.manifests_checked += i < check.list().size() ? 1 : 0;
    counts.entries_checked += contents.examined;
    counts.files_opened += contents.opened;
    counts.entries_skipped += contents.stats.live_files() - contents.examined;
    Add(counts.total_rows, contents.stats.totals.records);
    Add(counts.total_bytes, contents.stats.totals.size_bytes);
  }
}

/// Rows that a fix would give up are the table's until it does, and those that it would list again
/// are not yet.
void CountUnlistedRows(const SnapshotCheck& check, Counts& counts) {
  for (const TableFault& fault : check.faults) {
    const Remedy& remedy = fault.remedy;
    if (remedy.action == Remedy::kWriteOff || remedy.action == Remedy::kRebuild)
      Add(counts.total_rows, remedy.lost_rows);
    if (remedy.action == Remedy::kUseList) Add(counts.total_rows, -remedy.lost_rows);
    if (remedy.action != Remedy::kRollBack || check.access.table == nullptr) continue;
    if (const auto* lost = check.access.metadata().FindSnapshot(*check.snapshot_id))
      counts.total_rows = ParseInt(lost->Summary("total-records")).value_or(0);
  }
}

void NoteWhatIsUnproven(const SnapshotCheck& check, Report& report) {
  if (std::ranges::any_of(check.faults, &TableFault::obscures_files))
    report.not_checked = {"manifests and files, for which the metadata file must be mended first"};
  int64_t files = 0;
  for (const findings::ManifestContents& contents : check.contents) files += contents.unvouched;
  if (files == 0) return;
  report.not_checked.push_back(
      fmt::format("some bounds of {}, where a row group has no statistics to vouch for them "
                  "(--depth data settles them)",
                  Plural(files, "file")));
}

std::string SincePhrase(const findings::Scope& scope) {
  if (scope.since) return fmt::format("snapshot {}", *scope.since);
  if (!scope.since_ms) return "the fork from " + scope.since_branch;
  const std::string time = iceberg::FormatValue({iceberg::TypeId::kTimestamp},
                                                iceberg::FloorDivide(*scope.since_ms, 1000));
  return ReplaceAll(time, "T", " ") + " UTC";
}

std::vector<std::string> RestsOn(const SnapshotCheck& check) {
  const findings::Scope& scope = check.scope;
  std::vector<std::string> phrases;
  if (scope.sample_percent < 100)
    phrases.push_back(fmt::format("a {:g}% sample", scope.sample_percent));
  if (!scope.files.empty()) phrases.emplace_back("a --file filter");
  if (!scope.partition.empty()) phrases.emplace_back("a --partition filter");
  if (scope.has_since()) phrases.push_back("files added since " + SincePhrase(scope));
  if (scope.depth == Depth::kMetadata) phrases.emplace_back("metadata alone");
  if (scope.depth == Depth::kSizes) phrases.emplace_back("metadata and file sizes alone");
  if (!scope.column_metrics) phrases.emplace_back("a check without column statistics");
  if (!check.access.storage_options.map_prefix.empty())
    phrases.emplace_back("paths redirected by --map-prefix");
  return phrases;
}

/// Sorts the groups, and draws the verdict from them.
void DrawVerdict(Report& report) {
  std::ranges::stable_sort(report.groups, [](const FindingGroup& a, const FindingGroup& b) {
    return std::tie(b.severity, a.kind, b.fix) < std::tie(a.severity, b.kind, a.fix);
  });
  report.complete =
      !report.coverage.is_cut &&
      std::ranges::count(report.groups, FindingKind::kFileUnchecked, &FindingGroup::kind) == 0;
  const bool damaged = !report.groups.empty() && report.groups[0].severity == Severity::kError;
  report.verdict = damaged           ? Verdict::kDamaged
                   : report.complete ? Verdict::kSound
                                     : Verdict::kIncomplete;
}

void FillDraft(const plan::Draft& draft, Report& report) {
  const plan::Revision& revision = draft.revision;
  const plan::RowEffect effect = draft.effect();
  int64_t stated = 0;
  for (const FindingGroup& group : report.groups) {
    if (group.planned > 0) Add(stated, group.rows_at_stake);
  }
  PlanSummary& plan = report.plan;
  plan.operation = effect.operation();
  plan.row_change = effect.change;
  plan.changes_rows = effect.changes_rows();
  plan.rows_at_stake = plan.changes_rows ? std::max(stated, effect.at_stake) : 0;
  plan.fixes_skipped = revision.skipped.fixes;
  plan.undoable = revision.head_is_readable() && !revision.pinned && !revision.changes.empty();
  report.repaired_manifests = revision.ReplacedManifests();
  report.counts.manifests_rewritten = std::ssize(report.repaired_manifests);
}

}  // namespace

void FillTable(const catalog::TableHandle& handle, std::string_view branch, Report& report) {
  report.table = handle.name();
  report.catalog = handle.description().catalog;
  report.branch = branch;
}

void FillLoaded(const catalog::LoadedTable& table, Report& report) {
  report.format_version = table.metadata->format_version;
  report.metadata_location = table.metadata_location;
  const iceberg::Snapshot* head = table.metadata->Head(report.branch);
  report.snapshot_id = head ? std::optional(head->id) : std::nullopt;
}

void FillRequest(Depth depth, bool dry_run, Report& report) {
  report.depth = depth;
  report.dry_run = dry_run;
}

void FillGate(Severity fail_on, Report& report) { report.fail_on = fail_on; }

void FillComparison(Comparison comparison, bool finished, Traffic traffic, Report& report) {
  std::ranges::sort(comparison.files, {}, [](const FileDifference& each) {
    return std::tie(each.kind, each.file, each.message);
  });
  report.traffic = traffic;
  report.comparison = std::move(comparison);
  report.comparison.finished = finished;
  if (!finished) return;
  const Comparison& found = report.comparison;
  report.complete = !found.file_counts.contains(FileDifference::Kind::kUnchecked);
  report.errors_remaining = std::ssize(found.commits_lacking) + std::ssize(found.commits_extra) +
                            std::ssize(found.metadata);
  for (const auto& [kind, count] : found.file_counts) {
    if (kind != FileDifference::Kind::kUnchecked) report.errors_remaining += count;
  }
  if (report.depth == Depth::kMetadata) {
    report.not_checked = {"data, delete and statistics files (use --depth sizes)"};
  } else if (report.depth != Depth::kData) {
    report.not_checked = {
        "the whole contents of data, delete and statistics files (use --depth data)"};
  }
}

void AddWarning(std::string warning, Report& report) {
  report.warnings.push_back(std::move(warning));
}

Status FillFindings(const std::shared_ptr<const SnapshotCheck>& check, const Selection& selection,
                    Report& report) {
  CAULK_TRY(CountEntries(*check, selection, report));
  CountManifests(*check, report.counts);
  CountUnlistedRows(*check, report.counts);
  findings::Origins origins = OriginsOf(*check);
  for (const TableFault& fault : check->faults) {
    const Finding finding = FullFinding(fault, origins);
    if (auto* examples = Count(finding, finding.planned, report)) examples->push_back(finding);
  }
  report.findings = std::make_shared<CheckFindings>(check, selection);
  report.snapshot_id = check->snapshot_id;
  report.metadata_location = check->metadata_location;
  report.depth = check->scope.depth;
  report.format_version = check->access.table ? check->access.metadata().format_version : 0;
  report.not_checked =
      check->scope.Omissions(report.counts.total_bytes, report.counts.entries_skipped);
  report.rests_on = RestsOn(*check);
  NoteWhatIsUnproven(*check, report);
  if (!check->scope.since_ignored.empty()) AddWarning(check->scope.since_ignored, report);
  DrawVerdict(report);
  return {};
}

void AddOlderFinding(const Finding& finding, Report& report) {
  if (auto* examples = Count(finding, false, report)) examples->push_back(finding);
}

const SnapshotHealth& AddHealth(const iceberg::TableMetadata& table,
                                const iceberg::Snapshot& snapshot, const Report& found,
                                Report& report) {
  SnapshotHealth health{
      snapshot.id, snapshot.timestamp_ms, std::string(snapshot.Summary("operation")),
      {},          *found.verdict,        found.errors_remaining};
  for (const auto& [name, ref] : table.refs) {
    if (ref.snapshot_id == snapshot.id) health.refs.push_back(name);
  }
  return report.snapshots.emplace_back(std::move(health));
}

void FinishHistory(Result<std::shared_ptr<const FindingList>> findings, Report& report) {
  if (!findings.ok()) return report.verdict.reset();
  report.findings = *std::move(findings);
  DrawVerdict(report);
}

void FillPlan(const plan::Plan& plan, const plan::Draft* draft, std::string tag, Report& report) {
  for (const std::string& warning : plan.warnings) AddWarning(warning, report);
  report.plan.fixes = plan.fixes();
  report.plan.tag = std::move(tag);
  if (draft != nullptr) return FillDraft(*draft, report);
  if (plan.fixes() == 0) return;
  if (plan.files_to_restore > 0) {
    report.plan.operation = "restore";
    report.counts.files_restored = plan.files_to_restore;
    return;
  }
  const bool repoints = plan.Find(Remedy::kRepoint) != nullptr;
  report.plan.operation = repoints ? "repoint" : "metadata";
  report.plan.changes_rows = repoints || plan.tally.is_unsafe;
  report.plan.undoable = plan.Find(Remedy::kEdit) != nullptr;
  for (const TableFault& fault : plan.check->faults) {
    if (fault.finding.planned) Add(report.plan.rows_at_stake, fault.finding.rows_at_stake);
  }
}

void FillUndo(int64_t fixes, const plan::Draft& draft, std::string tag, Report& report) {
  report.plan.fixes_skipped = draft.revision.skipped.fixes;
  if (draft.revision.changes.empty()) return;
  report.plan.fixes = fixes - report.plan.fixes_skipped;
  report.plan.tag = std::move(tag);
  FillDraft(draft, report);
}

void FillUndoOfEdits(const plan::MetadataDraft& edits, Report& report) {
  report.plan.fixes += edits.fixes;
  report.plan.fixes_skipped += edits.skipped;
  if (report.plan.operation.empty() && edits.fixes > 0) report.plan.operation = "metadata";
}

void FillSavedPlan(std::string_view folder, std::string digest, Report& report) {
  report.plan.folder = folder;
  report.plan.digest = std::move(digest);
}

void FillNotCommitted(Report& report) {
  report.errors_remaining = 0;
  for (const FindingGroup& group : report.groups)
    report.errors_remaining += group.severity == Severity::kError ? group.count : 0;
  if (report.dry_run || report.committed != false) return;
  Counts& counts = report.counts;
  counts.entries_repaired = counts.entries_dropped = counts.manifests_rewritten =
      counts.files_restored = 0;
  report.repaired_manifests.clear();
}

void FillOutcome(const commit::Outcome& outcome, Report& report) {
  for (const std::string& warning : outcome.warnings) AddWarning(warning, report);
  if (outcome.status.Is(ErrorKind::kCommitUnknown)) {
    report.committed.reset();
    report.new_snapshot_id = outcome.snapshot_id;
  }
  if (!outcome.status.ok()) return FillNotCommitted(report);
  FillDraft(outcome.draft, report);
  const plan::Skipped& skipped = outcome.draft.revision.skipped;
  report.counts.entries_repaired -= skipped.repaired;
  report.counts.entries_dropped -= skipped.dropped;
  report.errors_remaining += skipped.errors;
  report.plan.fixes_skipped += outcome.edits.skipped;
  report.plan.tag = outcome.committed ? outcome.tag : "";
  if (!outcome.committed)
    return AddWarning("there was nothing left to commit: the entries are gone or have changed",
                      report);
  report.committed = true;
  report.new_snapshot_id = outcome.snapshot_id;
  report.metadata_location = outcome.committed->metadata_location;
  report.detached = outcome.committed->detached;
}

void FillEdited(const commit::Outcome& outcome, Report& report) {
  report.plan.fixes_skipped = outcome.edits.skipped;
  if (outcome.status.ok() && !outcome.committed)
    return AddWarning("there was nothing left to commit: the metadata has changed", report);
  FillRepointed(outcome.status.ok() ? Result<std::string>(outcome.committed->metadata_location)
                                    : outcome.status.error(),
                outcome.committed && outcome.committed->detached, report);
}

void FillRepointed(const Result<std::string>& location, bool detached, Report& report) {
  if (location.Is(ErrorKind::kCommitUnknown)) report.committed.reset();
  if (!location.ok()) return FillNotCommitted(report);
  report.committed = true;
  report.metadata_location = *location;
  report.detached = detached;
}

void FillRestored(const Status& status, int64_t files, Report& report) {
  if (!status.ok()) FillNotCommitted(report);
  report.committed = status.ok();
  report.counts.files_restored = files;
}

void FillEarlierRound(const Report& earlier, bool has_ended_well, Report& report) {
  for (const FindingGroup& group : earlier.groups) {
    if (group.planned == 0) continue;
    FindingGroup& restored = report.groups.emplace_back(group);
    restored.count = group.planned;
    const WriterSummary losses{.findings = group.planned};
    if (group.severity != Severity::kNote) findings::MergeWriters({&losses, 1}, report.writers);
    std::erase_if(restored.examples, [](const Finding& finding) { return !finding.planned; });
  }
  report.findings = std::make_shared<RoundFindings>(earlier.findings, report.findings);
  report.counts.files_restored += earlier.counts.files_restored;
  report.counts.entries_incorrect += earlier.counts.entries_repaired;
  report.counts.entries_repaired += earlier.counts.entries_repaired;
  if (report.plan.fixes == 0) report.plan.operation = earlier.plan.operation;
  if (report.plan.fixes == 0 && has_ended_well) report.committed = true;
  report.plan.fixes += earlier.plan.fixes;
  DrawVerdict(report);
}

void FillCheckedAgain(const Result<int64_t>& errors, bool saw_all, Report& report) {
  if (!errors.ok()) {
    report.complete = false;
    return AddWarning("the table could not be checked again afterwards: " + errors.error().message,
                      report);
  }
  if (*errors > report.errors_remaining) {
    AddWarning(fmt::format("checked again afterwards, the table has {}: run check to see them",
                           Plural(*errors, "error")),
               report);
  }
  report.errors_remaining = saw_all ? *errors : std::max(*errors, report.errors_remaining);
}

void FillRecovery(const recovery::Recovery& recovery, Report& report) {
  PlanSummary& plan = report.plan;
  plan.fixes = 1;
  plan.operation = ToString(recovery.step);
  plan.source = recovery.source.path;
  plan.unsafe = recovery.is_unsafe();
  plan.details = recovery.details;
  plan.row_change = recovery.row_change;
  plan.rows_at_stake = recovery.rows_at_stake;
  plan.changes_rows = recovery.changes_rows;
}

void FillRecovered(const Report& after, std::optional<int64_t> new_snapshot_id, Report& report) {
  report.new_snapshot_id = new_snapshot_id;
  report.errors_remaining = 0;
  report.complete = after.complete;
  report.not_checked = after.not_checked;
  report.rests_on = after.rests_on;
  report.depth = after.depth;
  if (!report.verdict) {
    report.verdict = after.verdict;
    report.counts = after.counts;
    report.groups = after.groups;
    report.writers = after.writers;
    report.findings = after.findings;
    report.errors_remaining = after.errors_remaining;
    return;
  }
  FillCheckedAgain(after.errors_remaining, /*saw_all=*/true, report);
  if (std::ranges::count(after.groups, FindingKind::kHistoryForked, &FindingGroup::kind) > 0)
    AddWarning("other commits lie outside the table's history: run check to see them", report);
}

void FillExamined(std::string catalog, const Coverage& coverage, Report& report) {
  report.catalog = std::move(catalog);
  report.coverage = coverage;
  report.findings.reset();
  report.groups = {};
  report.writers = {};
  report.errors_remaining = 0;
  report.verdict.reset();
  if (coverage.is_cut && report.error && report.error->kind == ErrorKind::kInterrupted)
    report.error.reset();
}

void FillOtherPass(const Report& other, Report& report) {
  report.counts.files_opened += other.counts.files_opened;
  report.traffic.requests += other.traffic.requests;
  report.traffic.bytes_read += other.traffic.bytes_read;
  report.elapsed_seconds += other.elapsed_seconds;
}

void FillCoverage(const Coverage& coverage, bool has_overdue_proofs, Report& report) {
  report.coverage = coverage;
  if (coverage.is_cut) {
    report.rests_on.emplace_back(report.format_version == 0
                                     ? "earlier audits alone, since the budget ran out"
                                     : "a part of the table, since the budget ran out");
  } else if (has_overdue_proofs) {
    report.rests_on.emplace_back("proofs older than --refresh, since the budget ran out");
  }
}

Status FillAudited(std::shared_ptr<const FindingList> findings,
                   std::shared_ptr<const FindingList> resolved, int64_t resolved_count,
                   Severity fail_on, Report& report) {
  CAULK_TRY(findings->ForEach([&](const Finding& finding) {
    if (auto* examples = Count(finding, finding.status == FindingStatus::kAccepted, report))
      examples->push_back(finding);
  }));
  report.findings = std::move(findings);
  report.resolved = std::move(resolved);
  report.resolved_count = resolved_count;
  report.fail_on = fail_on;
  DrawVerdict(report);
  return {};
}

void FillFailure(const Error& error, Report& report) { report.error = error; }

Report Finished(Report report, const Status& status, const catalog::TableHandle* handle,
                std::chrono::steady_clock::time_point start) {
  if (!status.ok()) report.error = status.error();
  if (handle != nullptr) {
    const std::vector<std::string> warnings = handle->warnings();
    report.warnings.insert(report.warnings.begin(), warnings.begin(), warnings.end());
    if (!handle->keeps_history()) report.plan.undoable = false;
    if (const auto storage = handle->storage()) report.traffic = storage->traffic();
  }
  report.elapsed_seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace caulk::commands
