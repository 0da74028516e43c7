#include "base/text.h"
#include "caulk/caulk.h"
#include "repair/commit.h"
#include "repair/inverse.h"

namespace caulk {
namespace repair {
namespace {

using iceberg::Snapshot;

/// The snapshot to undo, which must be caulk's, on the branch, and not yet undone.
Result<const Snapshot*> FindTarget(const iceberg::TableMetadata& table, std::string_view branch,
                                   std::optional<int64_t> wanted) {
  std::map<int64_t, int64_t> undone_by;
  for (const Snapshot* snapshot : table.Ancestry(table.Head(branch))) {
    const std::string_view command = snapshot->Summary(kCommandKey);
    const bool is_undone = undone_by.contains(snapshot->id);
    if (wanted == snapshot->id) {
      if (command.empty())
        return Fail(ErrorKind::kUsage, "snapshot {} is no repair of caulk's", *wanted);
      if (is_undone)
        return Fail(ErrorKind::kUsage, "snapshot {} was undone already, by snapshot {}", *wanted,
                    undone_by[*wanted]);
      return snapshot;
    }
    if (!wanted && command == "repair" && !is_undone) return snapshot;
    if (const auto undoes = ParseInt(snapshot->Summary(kUndoesKey)); undoes && !is_undone)
      undone_by[*undoes] = snapshot->id;
  }
  if (wanted)
    return Fail(ErrorKind::kUsage, "snapshot {} is not in the history of {}; it may have expired",
                *wanted, branch);
  return Fail(ErrorKind::kUsage, "the history of {} holds no repair to undo", branch);
}

/// Whether a commit left every data and delete file of its parent as it was, and added no deletes.
bool OnlyAddsData(const Snapshot& snapshot) {
  const std::string_view operation = snapshot.Summary("operation");
  return operation == "append" ||
         (operation == "replace" && std::ranges::none_of(snapshot.summary, [](const auto& item) {
            const std::string& key = item.first;
            return (key.starts_with("added-") || key.starts_with("deleted-") ||
                    key.starts_with("removed-")) &&
                   item.second != "0";
          }));
}

class Undoer {
 public:
  Undoer(check::Site site, std::string_view branch, const Inverse& inverse)
      : site_(std::move(site)),
        branch_(branch),
        inverse_(inverse),
        target_(inverse.revision.snapshot_id) {}

  /// Whether the inverse, as it has been moved to a later head, is still right there.
  Status Validate(const Head& head, const Revision& rebased) {
    const iceberg::TableMetadata& table = *head.table.metadata;
    const Result<const Snapshot*> target = FindTarget(table, branch_, target_);
    if (!target.ok()) return Error{ErrorKind::kConflict, target.error().message};
    if (inverse_.reshaped == 0) return {};
    for (const Snapshot* later : table.Ancestry(&head.snapshot)) {
      if (later->id == target_) break;
      if (!OnlyAddsData(*later))
        return Prevented(fmt::format("snapshot {} ({}) has changed files since", later->id,
                                     later->Summary("operation")));
    }
    if (rebased.skipped.fixes > 0)
      return Prevented("some of its entries are gone or have changed since");
    return inverse_.paths_added.empty() ? Status() : RequireNotAddedAgain(rebased);
  }

 private:
  Error Prevented(std::string_view cause) const {
    return Fail(ErrorKind::kConflict,
                "snapshot {} dropped or moved entries, and {}: undoing it could double, revive or "
                "hide rows. Roll the branch back instead",
                target_, cause);
  }

  Status RequireNotAddedAgain(const Revision& rebased) {
    const auto count = [&](const std::vector<iceberg::ManifestFile>& manifests) -> Result<int64_t> {
      int64_t entries = 0;
      iceberg::ManifestReader reader;
      for (const iceberg::ManifestFile& manifest : manifests) {
        CAULK_TRY(
            ForEachResolved(site_, manifest, reader, [&](const iceberg::ManifestEntry& entry) {
              entries += inverse_.paths_added.contains(entry.file.path) ? 1 : 0;
              return Status::Ok();
            }));
      }
      return entries;
    };
    CAULK_ASSIGN(const int64_t then, count(inverse_.revision.manifests));
    CAULK_ASSIGN(const int64_t now, count(rebased.manifests));
    return now == then ? Status() : Prevented("one of their files has been added or dropped since");
  }

  const check::Site site_;
  const std::string_view branch_;
  const Inverse& inverse_;
  const int64_t target_;
};

void WarnOfMissingFiles(const Inverse& inverse, Storage& storage, Report& report) {
  std::vector<FileRequest> requests;
  requests.reserve(inverse.paths_added.size());
  for (const std::string& path : inverse.paths_added) requests.push_back({path});
  int64_t missing = 0;
  storage.ReadTails(requests, [&](size_t, const Result<FileTail>& tail) {
    missing += tail.Is(ErrorKind::kNotFound) ? 1 : 0;
  });
  if (missing == 0) return;
  report.warnings.push_back(
      fmt::format("this brings back the entries of {} that storage lacks: reads will fail until "
                  "you restore what is missing",
                  Plural(missing, "file")));
}

Status RunUndo(check::Session& session, std::string_view name, const UndoOptions& options) {
  Report& report = session.report;
  report.dry_run = options.dry_run;
  CAULK_TRY(session.Open(name, options, options.detached));
  CAULK_TRY(session.Load());
  if (!options.dry_run) CAULK_TRY(CheckWritable(session));
  const iceberg::TableMetadata& table = *session.table.metadata;
  CAULK_ASSIGN(const Snapshot* target, FindTarget(table, options.branch, options.snapshot_id));
  report.snapshot_id = session.head()->id;
  const Snapshot* parent = table.FindSnapshot(target->parent_id.value_or(0));
  if (parent == nullptr)
    return Fail(ErrorKind::kUsage,
                "the parent of snapshot {} has expired, and the old entries with it", target->id);

  CommitRequest request{.site =
                            check::MakeSite(*session.handle, session.MakeSurveyOptions(options))};
  request.site.table = std::make_shared<iceberg::TableModel>(session.table.metadata);
  const Result<Inverse> inverse = Invert(*target, *parent, request.site);
  if (IsLoss(inverse.status()))
    return Fail(ErrorKind::kUsage, "snapshot {} cannot be undone without its parent's metadata: {}",
                target->id, inverse.error().message);
  CAULK_TRY(inverse);
  Undoer undoer(request.site, options.branch, *inverse);
  request.validate = [&](const Head& head, const Revision& rebased) {
    return undoer.Validate(head, rebased);
  };
  request.revision = inverse->revision;
  if (session.head() != target) {
    const Head head{*session.handle, session.table, *session.head()};
    CAULK_ASSIGN(request.revision,
                 Rebase(inverse->revision, request.site, head, /*may_follow=*/true));
    CAULK_TRY(undoer.Validate(head, request.revision));
  }

  report.plan.fixes_skipped = request.revision.skipped.fixes;
  if (request.revision.changes.empty()) {
    report.warnings.push_back(fmt::format("nothing of snapshot {} is left to undo: {}", target->id,
                                          inverse->fixes > 0
                                              ? "its entries are gone or have changed"
                                              : "it changed no entry and no list record"));
    return {};
  }
  report.plan.fixes = inverse->fixes - report.plan.fixes_skipped;
  report.plan.operation = inverse->changes_files ? "overwrite" : "replace";
  report.plan.row_change = request.revision.row_change;
  report.plan.changes_rows = inverse->reshaped > 0;
  ListReplacedManifests(request.revision, report);
  WarnOfMissingFiles(*inverse, *request.site.storage, report);
  if (options.dry_run) return {};
  CAULK_TRY(Approve(session, options.monitor));
  request.summary = {{"operation", report.plan.operation},
                     {kCommandKey, "undo"},
                     {kUndoesKey, std::to_string(target->id)}};
  if (!options.message.empty()) request.summary[kMessageKey] = options.message;
  return Commit(session, std::move(request));
}

}  // namespace
}  // namespace repair

Report Undo(std::string_view table, const UndoOptions& options) {
  return check::Session::Run(Command::kUndo, table, options, [&](check::Session& session) {
    return repair::RunUndo(session, table, options);
  });
}

}  // namespace caulk
