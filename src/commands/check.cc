#include <xxhash.h>

#include <unordered_set>

#include "base/error.h"
#include "caulk/caulk.h"
#include "findings/blocks.h"
#include "check/memo.h"
#include "check/session.h"
#include "check/summary.h"
#include "check/wire.h"

namespace caulk {
namespace check {
namespace {

/// The branch's findings, then those that only other snapshots have.
class HistoryFindings : public FindingList {
 public:
  HistoryFindings(std::shared_ptr<const FindingList> own, TaskBlocks blocks,
                  checkpoint::Receipt others)
      : own_(std::move(own)), blocks_(std::move(blocks)), others_(std::move(others)) {}

  Status ForEach(const std::function<void(const Finding&)>& visit) const override {
    CAULK_TRY(own_->ForEach(visit));
    return ForEachRecord(others_, blocks_, [&](EntryRecord& record) {
      record.faults[0].finding.partition = record.partition;
      visit(record.faults[0].finding);
      return Status::Ok();
    });
  }

 private:
  std::shared_ptr<const FindingList> own_;
  TaskBlocks blocks_;
  checkpoint::Receipt others_;
};

/// Surveys every other snapshot, and reports each fault once.
class HistoryCheck {
 public:
  HistoryCheck(Session& session, SurveyOptions options)
      : session_(session), report_(session.report), options_(std::move(options)) {}

  Status Run() {
    const iceberg::TableMetadata& table = *session_.table.metadata;
    CAULK_TRY(report_.findings->ForEach([&](const Finding& finding) { IsNew(finding); }));
    const Report own = report_;
    for (auto snapshot = table.snapshots.rbegin(); snapshot != table.snapshots.rend(); ++snapshot) {
      if (snapshot->id == own.snapshot_id) {
        AddHealth(*snapshot, own);
      } else {
        CAULK_TRY(CheckOther(*snapshot));
      }
    }
    CAULK_ASSIGN(checkpoint::Receipt others, sink_.Finish());
    report_.findings =
        std::make_shared<HistoryFindings>(report_.findings, blocks_, std::move(others));
    DrawVerdict(report_);
    return {};
  }

 private:
  /// A file's fault is the same in whichever manifest its entry is.
  bool IsNew(Finding finding) {
    if (!finding.file.empty()) finding.manifest.clear();
    const std::string key =
        archive::Encode(std::tuple(finding.kind, finding.file, finding.manifest, finding.field_id,
                                   finding.recorded, finding.actual));
    return seen_.insert(XXH3_64bits(key.data(), key.size())).second;
  }

  Status CheckOther(const iceberg::Snapshot& snapshot) {
    CAULK_ASSIGN(Survey found,
                 SurveySnapshot(*session_.handle, session_.table, &snapshot, options_));
    const auto survey = std::make_shared<const Survey>(std::move(found));
    if (survey->FoundMissing()) {
      CAULK_ASSIGN(const bool expired, session_.HasExpired(snapshot.id));
      if (expired) return {};
    }
    Report other;
    CAULK_TRY(SummarizeEntries(*survey, {}, other));
    FinishSummary(survey, {}, other);
    const SnapshotHealth& health = AddHealth(snapshot, other);
    const std::string advice =
        health.refs.empty()
            ? fmt::format(
                  "only in older snapshots, such as {}, which cannot be changed: do not travel or "
                  "roll back to them, or expire them",
                  snapshot.id)
            : fmt::format("in {}: repair a branch with --branch; a tag cannot be changed",
                          health.refs[0]);
    return other.findings->ForEach([&](Finding finding) {
      if (!IsNew(finding)) return;
      if (finding.fix != FixSafety::kNone) finding.fix = FixSafety::kManual;
      finding.advice = advice;
      AddToReport(finding, false, report_);
      sink_.Add(EntryRecord{.partition = finding.partition, .faults = {{finding}}});
    });
  }

  const SnapshotHealth& AddHealth(const iceberg::Snapshot& snapshot, const Report& report) {
    SnapshotHealth health{
        snapshot.id, snapshot.timestamp_ms, std::string(snapshot.Summary("operation")),
        {},          *report.verdict,       report.errors_remaining};
    for (const auto& [name, ref] : session_.table.metadata->refs) {
      if (ref.snapshot_id == snapshot.id) health.refs.push_back(name);
    }
    return report_.snapshots.emplace_back(std::move(health));
  }

  Session& session_;
  Report& report_;
  const SurveyOptions options_;
  const TaskBlocks blocks_ = MakeScratchBlocks();
  BlockSink sink_{blocks_, 0};
  std::unordered_set<uint64_t> seen_;
};

Status RunCheck(Session& session, std::string_view table, const CheckOptions& options) {
  CAULK_TRY(session.Open(table, options, /*detached=*/false));
  ExaminationMemo memo;
  SurveyOptions used;
  CAULK_ASSIGN(
      const std::shared_ptr<Survey> survey,
      session.SurveyBranch(options, [&](SurveyOptions& survey_options, const iceberg::Snapshot*&) {
        if (options.all_snapshots) survey_options.memo = &memo;
        used = survey_options;
        return Status::Ok();
      }));
  CAULK_TRY(SummarizeEntries(*survey, {}, session.report));
  FinishSummary(survey, {}, session.report);
  if (!options.all_snapshots || survey->site.table == nullptr) return {};
  const Status status = HistoryCheck(session, used).Run();
  if (!status.ok()) session.report.verdict.reset();
  return status;
}

}  // namespace
}  // namespace check

Report Check(std::string_view table, const CheckOptions& options) {
  return check::Session::Run(Command::kCheck, table, options, [&](check::Session& session) {
    return check::RunCheck(session, table, options);
  });
}

}  // namespace caulk
