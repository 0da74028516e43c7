#pragma once

// All that is written to a Report, in the order in which a run learns it.

#include <chrono>
#include <memory>

#include "caulk/report.h"
#include "commit/commit.h"
#include "plan/plan.h"
#include "recovery/recovery.h"

namespace caulk::commands {

void FillTable(const catalog::TableHandle& handle, std::string_view branch, Report& report);
void FillLoaded(const catalog::LoadedTable& table, Report& report);
void FillRequest(Depth depth, bool dry_run, Report& report);
void FillGate(Severity fail_on, Report& report);
void FillComparison(Comparison comparison, bool finished, Traffic traffic, Report& report);

void AddWarning(std::string warning, Report& report);

/// The counts, the findings and the verdict. `errors_remaining` is as after the fixes that
/// `selection` takes, and those of the check's own faults that are planned.
Status FillFindings(const std::shared_ptr<const scan::SnapshotCheck>& check,
                    const findings::Selection& selection, Report& report);

/// What other snapshots add: a finding, each one's health, and at the end the list of all findings.
void AddOlderFinding(const Finding& finding, Report& report);
const SnapshotHealth& AddHealth(const iceberg::TableMetadata& table,
                                const iceberg::Snapshot& snapshot, const Report& found,
                                Report& report);
void FinishHistory(Result<std::shared_ptr<const FindingList>> findings, Report& report);

/// After FillFindings. `draft` is null if the plan commits no snapshot.
void FillPlan(const plan::Plan& plan, const plan::Draft* draft, std::string tag, Report& report);
void FillUndo(int64_t fixes, const plan::Draft& draft, std::string tag, Report& report);
void FillUndoOfEdits(const plan::MetadataDraft& edits, Report& report);
void FillSavedPlan(std::string_view folder, std::string digest, Report& report);

/// The plan was not carried out, so every error remains.
void FillNotCommitted(Report& report);
void FillOutcome(const commit::Outcome& outcome, Report& report);
void FillEdited(const commit::Outcome& outcome, Report& report);
void FillRepointed(const Result<std::string>& location, bool detached, Report& report);

void FillRestored(const Status& status, int64_t files, Report& report);
/// Adds the restores that a repair made before the plan that `report` tells of.
void FillEarlierRound(const Report& earlier, bool has_ended_well, Report& report);

/// What a check after the commit has found. `saw_all` says that it saw every error that was left.
void FillCheckedAgain(const Result<int64_t>& errors, bool saw_all, Report& report);

/// A recovery's plan; then, after FillRepointed, the report of a check of what it has led to.
void FillRecovery(const recovery::Recovery& recovery, Report& report);
void FillRecovered(const Report& after, std::optional<int64_t> new_snapshot_id, Report& report);

/// An audit's first look at a table, which keeps the findings apart, and so has no verdict yet.
void FillExamined(std::string catalog, const Coverage& coverage, Report& report);
/// Adds what another look at the table has cost.
void FillOtherPass(const Report& other, Report& report);
void FillCoverage(const Coverage& coverage, bool has_overdue_proofs, Report& report);
/// The findings with their statuses, and the verdict.
Status FillAudited(std::shared_ptr<const FindingList> findings,
                   std::shared_ptr<const FindingList> resolved, int64_t resolved_count,
                   Severity fail_on, Report& report);
void FillFailure(const Error& error, Report& report);

/// The report with what stopped the run, and with what the handle and the clock add. `handle` may
/// be null.
Report Finished(Report report, const Status& status, const catalog::TableHandle* handle,
                std::chrono::steady_clock::time_point start);

}  // namespace caulk::commands
