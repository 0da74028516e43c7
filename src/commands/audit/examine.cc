#include "commands/audit/examine.h"

#include "base/parallel.h"
#include "base/text.h"
#include "commands/fill_report.h"
#include "commands/session.h"
#include "storage/path.h"

namespace caulk::commands {
namespace {

using scan::SnapshotCheck;

/// The metadata file, two listings beside it, and the manifest list.
constexpr int64_t kRequestsToOpen = 4;
constexpr int64_t kRequestsForCache = 2;
constexpr int64_t kFilesForAThread = 10'000;

class Examiner {
 public:
  Examiner(const catalog::Target& target, const Workshop& shop)
      : target_(target), shop_(shop), options_(shop.options), account_(shop.budget) {
    options_.engine = nullptr;
  }

  Examined Run() {
    out_.was_reached =
        !(options_.monitor != nullptr && options_.monitor->Cancelled()) &&
        account_.Take({kRequestsToOpen + (shop_.state.is_remote() ? kRequestsForCache : 0)});
    Report report = Session::Run(Command::kAudit, target_.name, options_, [&](Session& session) {
      FillRequest(options_.depth, /*dry_run=*/false, session.report);
      if (!out_.was_reached) return Status();
      const Status status = Check(session);
      Conclude(status);
      return status;
    });
    FillExamined(target_.id ? shop_.catalog->config().name : "", coverage_, report);
    out_.report = std::move(report);
    return std::move(out_);
  }

 private:
  Status Check(Session& session) {
    CAULK_ASSIGN(auto handle, catalog::OpenTarget(target_, shop_.catalog, options_));
    session.Take(std::move(handle));
    session.is_one_of_many = true;
    const auto prepare = [&](scan::CheckRequest& request, const iceberg::Snapshot*& head) {
      return Prepare(session, head, request);
    };
    CAULK_ASSIGN(const std::shared_ptr<SnapshotCheck> check,
                 session.CheckBranch(options_, /*for_repair=*/false, prepare));
    CAULK_TRY(FillFindings(check, {}, session.report));
    Measure(*check);
    const iceberg::Snapshot* head = session.table.metadata ? session.head() : nullptr;
    audit::Keys keys({check->metadata_location, head != nullptr ? head->manifest_list : ""});
    return session.report.findings->ForEach([&](const Finding& finding) {
      if (finding.kind != FindingKind::kFileUnchecked || finding.message != audit::kOutOfBudget)
        out_.findings.Add({.key = keys.Next(finding), .finding = finding});
    });
  }

  Status Prepare(Session& session, const iceberg::Snapshot* head, scan::CheckRequest& request) {
    const iceberg::TableMetadata& table = *session.table.metadata;
    storage_ = session.handle->storage();
    account_.Watch(*storage_);
    scope_ = request.scope;
    out_.uuid = table.uuid;
    out_.location = storage::WithoutFinalSlash(
        storage::CanonicalPath(storage::ActualPath(table.location, options_.map_prefix)));
    out_.cache_id = audit::NameFor({out_.uuid, out_.location, options_.branch});
    context_ = audit::ContextOf(iceberg::TableModel(session.table.metadata), scope_);
    request.memo =
        &prover_.emplace(*storage_, options_.map_prefix, scope_, shop_.schedule, account_);
    LoadCache();
    if (!account_.Take({std::ssize(table.statistics) + std::ssize(table.partition_statistics)}))
      return Error{ErrorKind::kInterrupted, std::string(audit::kOutOfBudget)};
    if (head == nullptr) return {};

    const int64_t files = ParseInt(head->Summary("total-data-files")).value_or(INT32_MAX);
    // Other tables keep the cores busy, unless this one is big enough to be left for last.
    if (storage::RemoteScheme(out_.location).empty() && scope_.depth < Depth::kData) {
      request.threads = static_cast<int>(std::clamp<int64_t>(
          files / kFilesForAThread, 1, options_.threads > 0 ? options_.threads : AvailableCores()));
    }
    Status listed = prover_->Survey(table, *head);
    if (listed.ok() || listed.Is(ErrorKind::kInterrupted)) return listed;
    AddWarning(fmt::format("each file of {} costs a request in every run: {}", target_.name,
                           listed.error().message),
               session.report);
    return {};
  }

  void LoadCache() {
    auto cache = shop_.state.Read<audit::Cache>(CacheName(out_.cache_id, options_.depth));
    Status status = cache.status();
    if (cache.ok() && *cache && (*cache)->context == context_)
      status = prover_->Load(**std::move(cache));
    if (status.ok()) return;
    out_.warnings.push_back(
        fmt::format("{} was checked afresh: {}", target_.name, status.error().message));
  }

  void Measure(const SnapshotCheck& check) {
    out_.is_whole = std::ranges::none_of(check.faults, [](const findings::TableFault& fault) {
      return fault.obscures_files || fault.finding.kind == FindingKind::kMetadataMissing ||
             fault.finding.kind == FindingKind::kManifestListMissing ||
             (fault.finding.kind == FindingKind::kFileUnchecked && fault.manifest < 0);
    });
    for (size_t i = 0; i < check.list().size(); ++i) {
      const findings::ManifestContents& contents = check.contents[i];
      const int64_t live = contents.stats.live_files();
      coverage_.files =
          WrappingAdd(coverage_.files, contents.failure ? check.manifests[i].live_files() : live);
      out_.is_whole &= contents.failure || contents.examined == live;
      out_.lacks_entries |= contents.failure.has_value();
    }
  }

  void Conclude(const Status& status) {
    if (prover_) {
      out_.backlog = prover_->backlog();
      prover_->Cover(coverage_);
      out_.paths = prover_->TakePaths();
    }
    coverage_.is_cut = out_.backlog.has_unread || status.Is(ErrorKind::kInterrupted);
    out_.is_whole &= status.ok() && !coverage_.is_cut;
    out_.findings.Close();
    out_.spent = account_.Settle();
    if (!prover_ || shop_.schedule.estimates) return;
    // The proofs of a manifest that is out of reach tonight may serve tomorrow.
    const std::optional<audit::Cache> cache =
        prover_->Save(context_, out_.is_whole && !out_.lacks_entries);
    const Status saved =
        cache ? shop_.state.Write(CacheName(out_.cache_id, options_.depth), *cache) : Status();
    if (saved.ok()) return;
    out_.failures.push_back(Fail(ErrorKind::kUnavailable, "the proofs of {} were not saved: {}",
                                 target_.name, saved.error().message));
  }

  const catalog::Target& target_;
  const Workshop& shop_;
  CheckOptions options_;
  audit::Account account_;

  std::shared_ptr<Storage> storage_;
  findings::Scope scope_;
  std::string context_;
  std::optional<audit::Prover> prover_;
  Coverage coverage_{.is_cut = true};
  Examined out_;
};

}  // namespace

Examined Examine(const catalog::Target& target, const Workshop& shop) {
  return Examiner(target, shop).Run();
}

std::string CacheName(std::string_view cache_id, Depth depth) {
  return fmt::format("cache/{}.{}", cache_id, ToString(depth));
}

}  // namespace caulk::commands
