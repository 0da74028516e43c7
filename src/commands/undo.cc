#include "commands/undo.h"

#include <set>

#include "base/text.h"
#include "caulk/caulk.h"
#include "commands/execute.h"
#include "commands/fill_report.h"
#include "findings/summary_keys.h"
#include "plan/inverse.h"
#include "scan/neighbours.h"

namespace caulk {
namespace commands {
namespace {

using findings::kCommandKey;
using findings::kUndoesKey;
using iceberg::Snapshot;
using plan::Draft;
using plan::Inverse;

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

/// Whether the inverse, as it has been moved to a later head, is still the reverse of its repair.
/// Changes to which entries or deletes there are hold only together, and only while no other writer
/// has built on them: the guard cannot know which rows a later rewrite would have taken.
Status Validate(const Draft& reverse, const Draft& rebased, const plan::Head& head,
                std::string_view branch) {
  const iceberg::TableMetadata& table = *head.table.metadata;
  const int64_t target = reverse.revision.snapshot_id;
  if (const Result<const Snapshot*> found = FindTarget(table, branch, target); !found.ok())
    return Error{ErrorKind::kConflict, found.error().message};
  const std::vector<uint64_t>& shapes = reverse.declaration.difference.shapes;
  if (shapes.empty()) return {};
  const auto prevented = [&](std::string_view cause) {
    return Fail(ErrorKind::kConflict,
                "snapshot {} dropped or moved entries, and {}: undoing it could double, revive or "
                "hide rows. Undo later repairs first, or roll the branch back",
                target, cause);
  };
  for (const Snapshot* later : table.Ancestry(&head.snapshot)) {
    if (later->id == target) break;
    if (!OnlyAddsData(*later) && !findings::IsCaulks(*later)) {
      return prevented(fmt::format("snapshot {} ({}) has changed files since", later->id,
                                   later->Summary("operation")));
    }
  }
  if (rebased.revision.skipped.fixes > 0)
    return prevented("some of its entries are gone or have changed since");
  if (rebased.declaration.difference.shapes != shapes)
    return prevented("the other entries or the deletes of its files have changed since");
  return {};
}

/// A list or manifest that was cut reads without complaint, and gives only part of what was there.
Status RequireWhole(const Session& session, const Snapshot& target, const Snapshot& parent) {
  const std::string_view fixes = target.Summary(findings::kFixesKey);
  const auto is_cut = [](FindingKind kind) {
    return kind == FindingKind::kManifestUnreadable || kind == FindingKind::kManifestListIncomplete;
  };
  if (std::ranges::none_of(AllFindingKinds(), [&](const FindingInfo& info) {
        return is_cut(info.kind) && fixes.find(info.name) != std::string_view::npos;
      })) {
    return {};
  }
  CAULK_ASSIGN(const scan::SnapshotCheck check,
               scan::CheckSnapshot(*session.handle, session.table, &parent,
                                   {{.depth = Depth::kMetadata}, session.progress}));
  for (const findings::TableFault& fault : check.faults) {
    const Finding& finding = fault.finding;
    if (is_cut(finding.kind))
      return Corrupt("{}{}: {}", finding.file, finding.manifest, finding.message);
  }
  return {};
}

Result<Inverse> InverseOf(const Session& session, const Snapshot& target,
                          const plan::Workshop& workshop) {
  if (const std::string_view lost = target.Summary(findings::kAbandonsKey); !lost.empty()) {
    return Fail(ErrorKind::kUsage,
                "snapshot {} went back from snapshot {}, whose metadata is lost. Once that is "
                "restored, make it the branch's snapshot again with an engine",
                target.id, lost);
  }
  const Snapshot* parent = workshop.access.metadata().FindSnapshot(target.parent_id.value_or(0));
  if (parent == nullptr) {
    return Fail(ErrorKind::kUsage,
                "the parent of snapshot {} has expired, and the old entries with it", target.id);
  }
  const Status whole = RequireWhole(session, target, *parent);
  Result<Inverse> inverse = whole.ok() ? plan::Invert(target, *parent, workshop) : whole.error();
  if (!IsLoss(inverse.status())) return inverse;
  return Fail(ErrorKind::kUsage, "snapshot {} cannot be undone without its parent's metadata: {}",
              target.id, inverse.error().message);
}

/// Whether it drops data files, or makes an unsafe repair again.
bool IsUnsafe(const Snapshot& target, const Draft& draft) {
  const guard::Difference& difference = draft.declaration.difference;
  return difference.data_files_leaving > 0 ||
         (!target.Summary(kUndoesKey).empty() && difference.revives_rows);
}

/// Of the files whose entries the inverse brings back.
Result<int64_t> CountMissing(const Inverse& inverse, const plan::Workshop& workshop) {
  constexpr size_t kBatch = 4096;
  Storage& storage = *workshop.access.storage;
  std::set<std::string> batch;
  std::vector<size_t> missing;  // The hashes of their paths. Vectors can share a file.
  const auto look = [&] {
    std::vector<FileRequest> requests;
    requests.reserve(batch.size());
    for (const std::string& path : batch) requests.push_back({path});
    storage.ReadTails(requests, [&](size_t i, const Result<FileTail>& tail) {
      if (tail.Is(ErrorKind::kNotFound))
        missing.push_back(std::hash<std::string_view>()(requests[i].path));
    });
    batch.clear();
  };
  iceberg::ManifestReader reader;
  for (const plan::Change& change : inverse.revision.changes) {
    for (const plan::Source& source : change.recipe.others) {
      const auto add = [&](const iceberg::ManifestEntry& entry) {
        if (!source.only || std::ranges::binary_search(*source.only, entry.position))
          batch.emplace(entry.file.path);
        if (batch.size() == kBatch) look();
        return Status::Ok();
      };
      CAULK_TRY(
          plan::ForEachResolved(storage, *workshop.runtime.progress, source.manifest, reader, add));
    }
  }
  look();
  std::ranges::sort(missing);
  return std::ranges::unique(missing).begin() - missing.begin();
}

void WarnOfMissingFiles(int64_t missing, Report& report) {
  if (missing == 0) return;
  AddWarning(
      fmt::format("this brings back the entries of {} that storage lacks: reads will fail until "
                  "you restore what is missing",
                  Plural(missing, "file")),
      report);
}

/// Puts back the edits of `repair`, if there is one, on a file that takes commits.
plan::Editor EditorOf(const Session& session, const std::optional<plan::MetadataRepair>& repair) {
  return [&](const catalog::LoadedTable& table, int64_t commit_id) -> Result<plan::MetadataDraft> {
    CAULK_TRY(plan::DraftEdits(*session.handle, table, {}, commit_id));
    return repair ? plan::DraftInverse(*repair, table) : plan::MetadataDraft();
  };
}

void WarnOfOldFaults(const plan::MetadataDraft& edits, Report& report) {
  if (edits.fixes == 0) return;
  AddWarning("this puts the metadata file's faults back, and engines may then refuse the table",
             report);
}

Status UndoEdits(Session& session, const std::optional<plan::MetadataRepair>& repair,
                 bool dry_run) {
  const plan::Editor editor = EditorOf(session, repair);
  CAULK_ASSIGN(const plan::MetadataDraft edits, editor(session.table, 0));
  FillUndoOfEdits(edits, session.report);
  WarnOfOldFaults(edits, session.report);
  if (edits.fixes == 0) {
    AddWarning(fmt::format("nothing of repair {} is left to undo: what it edited has changed since",
                           repair->id),
               session.report);
  }
  if (dry_run || edits.fixes == 0) return {};
  CAULK_TRY(session.Approve());
  const commit::Outcome outcome =
      commit::CommitEdits(*session.handle, session.table, editor, *session.progress);
  FillEdited(outcome, session.report);
  return outcome.status;
}

/// Whether the repair to undo is one that committed no snapshot.
bool IsWanted(const plan::MetadataRepair& repair, const Result<const Snapshot*>& latest,
              std::optional<int64_t> wanted) {
  if (repair.after->FindSnapshot(repair.id) != nullptr) return false;
  if (wanted) return wanted == repair.id;
  return !latest.ok() || (*latest)->timestamp_ms < repair.after->last_updated_ms;
}

}  // namespace

Status RunUndo(Session& session, const UndoOptions& options) {
  CAULK_TRY(session.Load());
  if (!session.handle->keeps_history()) {
    return Fail(ErrorKind::kUnsupported,
                "undo needs the snapshots of {}, and Nessie shows only the newest. Take the repair "
                "back in Nessie's own history, as with REVERT CONTENT in its CLI",
                session.handle->name());
  }
  CAULK_TRY(scan::RequireNotBehind(*session.handle, session.table));
  if (!options.dry_run)
    CAULK_TRY(commit::CheckWritable(*session.handle, session.table, session.branch));
  const iceberg::TableMetadata& table = *session.table.metadata;
  const Result<const Snapshot*> found = FindTarget(table, session.branch, options.snapshot_id);
  CAULK_ASSIGN(std::optional<plan::MetadataRepair> edited,
               plan::FindMetadataRepair(*session.handle->storage(), session.table));
  if (edited && IsWanted(*edited, found, options.snapshot_id))
    return UndoEdits(session, edited, options.dry_run);
  CAULK_ASSIGN(const Snapshot* target, found);
  if (edited && edited->id != target->id) edited.reset();
  const plan::Workshop workshop(scan::AccessTo(*session.handle, session.table.metadata),
                                scan::Runtime::Make(session.progress, options.threads));
  CAULK_ASSIGN(const Inverse inverse, InverseOf(session, *target, workshop));
  CAULK_ASSIGN(const Draft reverse, plan::Declare(inverse.revision, workshop));
  const auto validate = [&](const plan::Head& head, const Draft& rebased) {
    return Validate(reverse, rebased, head, session.branch);
  };
  Draft draft = reverse;
  if (session.head() != target) {
    const plan::Head head{*session.handle, session.table, *session.head()};
    CAULK_ASSIGN(
        draft, Rebase(reverse.revision, &reverse.declaration, workshop, head, /*may_follow=*/true));
    CAULK_TRY(validate(head, draft));
  }
  CAULK_TRY(guard::Refusal(draft.declaration.difference));

  const bool is_unsafe = IsUnsafe(*target, draft);
  const std::string tag =
      is_unsafe ? PresentTag(session, session.head()->id, options.keep_tag) : "";
  FillUndo(inverse.fixes, draft, tag, session.report);
  if (draft.revision.changes.empty() && edited) return UndoEdits(session, edited, options.dry_run);
  if (draft.revision.changes.empty()) {
    AddWarning(fmt::format("nothing of snapshot {} is left to undo: {}", target->id,
                           inverse.fixes > 0 ? "its entries are gone or have changed"
                                             : "it changed no entry and no list record"),
               session.report);
    return {};
  }
  const plan::Editor editor = EditorOf(session, edited);
  CAULK_ASSIGN(const plan::MetadataDraft edits, editor(session.table, 0));
  FillUndoOfEdits(edits, session.report);
  WarnOfOldFaults(edits, session.report);
  CAULK_ASSIGN(const int64_t missing, CountMissing(inverse, workshop));
  WarnOfMissingFiles(missing, session.report);
  if (options.dry_run) return {};
  if (is_unsafe && !options.unsafe_fixes) {
    return Fail(ErrorKind::kUsage,
                "undoing snapshot {} drops data files or deletes: pass --unsafe-fixes to commit it",
                target->id);
  }
  CAULK_TRY(session.Approve());
  Properties summary = {{kCommandKey, "undo"}, {kUndoesKey, std::to_string(target->id)}};
  if (!options.message.empty()) summary[findings::kMessageKey] = options.message;
  const commit::Outcome outcome = commit::Commit({.handle = *session.handle,
                                                  .table = session.table,
                                                  .branch = session.branch,
                                                  .draft = std::move(draft),
                                                  .workshop = workshop,
                                                  .summary = std::move(summary),
                                                  .tag_parent = !tag.empty(),
                                                  .validate = validate,
                                                  .editor = editor});
  FillOutcome(outcome, session.report);
  return outcome.status;
}

}  // namespace commands

Report Undo(std::string_view table, const UndoOptions& options) {
  return commands::Session::Run(
      Command::kUndo, table, options, [&](commands::Session& session) -> Status {
        commands::FillRequest(Depth::kFooters, options.dry_run, session.report);
        CAULK_TRY(session.Open(table, options, options.detached));
        return commands::RunUndo(session, options);
      });
}

}  // namespace caulk
