// Each attempt moves the revision to the branch's head, writes the manifests that it still lacks,
// writes a list, and has the guard clear it. Nothing is deleted until the outcome is known: then
// everything goes that the attempt which landed does not name.

#include "commit/commit.h"

#include <set>

#include "base/system.h"
#include "commit/preconditions.h"
#include "commit/rewrite.h"
#include "commit/snapshot.h"
#include "iceberg/manifest_list.h"
#include "storage/objects.h"
#include "storage/path.h"

namespace caulk::commit {
namespace {

using plan::Change;

constexpr int64_t kTagLifeMs = int64_t{7} * 24 * 60 * 60 * 1000;
constexpr int kMaxRestarts = 100;
constexpr size_t kUuidStartLength = 24;

Result<catalog::LoadedTable> Reload(catalog::TableHandle& handle,
                                    const catalog::LoadedTable& earlier) {
  CAULK_ASSIGN(catalog::LoadedTable now, handle.Load());
  if (earlier.metadata->uuid.empty() || now.metadata->uuid == earlier.metadata->uuid) return now;
  return Fail(ErrorKind::kConflict, "{} was dropped and made anew", handle.name());
}

class Committer {
 public:
  explicit Committer(Request request)
      : request_(std::move(request)),
        revision_(request_.draft.revision),
        workshop_(request_.workshop),
        storage_(*workshop_.access.storage),
        on_engine_(workshop_.runtime.engine != nullptr),
        counted_(revision_.check.get()),
        format_version_(workshop_.access.metadata().format_version) {
    const catalog::LoadedTable& table = request_.table;
    // A table that was moved is written to where it is now, so its data folder may not be ours.
    const bool is_in_place = table.metadata_folder == table.metadata->MetadataFolder();
    destination_ = {
        std::string(storage::WithoutFinalSlash(table.metadata_folder)),
        uuid_.substr(0, kUuidStartLength),
        storage::JoinPath(is_in_place ? table.metadata->DataFolder() : table.metadata_folder,
                          "caulk-" + uuid_)};
  }

  Outcome Run() {
    const Result<catalog::Committed> committed = CommitOnNewestHead();
    if (!committed.Is(ErrorKind::kCommitUnknown))
      RemoveAllBut(committed.ok() ? committed->manifest_list : "");
    if (committed.ok()) outcome_.committed = *committed;
    if (!nothing_left_) outcome_.status = committed.status();
    outcome_.draft = std::move(request_.draft);
    return std::move(outcome_);
  }

 private:
  /// Expiry can take a head's files while they are being read. That is only another lost race.
  Result<catalog::Committed> CommitOnNewestHead() {
    Status last;
    for (int restarts = 0; restarts < kMaxRestarts; ++restarts) {
      CAULK_ASSIGN(const catalog::LoadedTable base, Reload(request_.handle, request_.table));
      if (!last.ok() && base.metadata_location == prepared_on_) break;
      Result<catalog::Committed> committed = catalog::CommitUpdate(
          request_.handle, base, outcome_.snapshot_id,
          [&](const catalog::LoadedTable& table, int) { return Prepare(table); },
          [&] { return workshop_.runtime.progress->Cancelled(); });
      if (!committed.Is(ErrorKind::kNotFound) && !committed.Is(ErrorKind::kStalePlan))
        return committed;
      last = committed.error();
    }
    return last.error();
  }

  Result<catalog::TableUpdate> Prepare(catalog::LoadedTable table) {
    prepared_on_ = table.metadata_location;
    if (request_.editor) {
      CAULK_ASSIGN(outcome_.edits, request_.editor(table, outcome_.snapshot_id));
    }
    if (outcome_.edits.edited) table.metadata = outcome_.edits.edited;
    const std::string& branch = request_.branch;
    const iceberg::Snapshot* head = table.metadata->Head(branch);
    if (head == nullptr) return Fail(ErrorKind::kConflict, "the branch {} is gone", branch);
    CAULK_TRY(MoveTo({request_.handle, table, *head}));
    CAULK_TRY(guard::Refusal(request_.draft.declaration.difference));
    CAULK_TRY(RequireSameFiles(revision_, workshop_, request_.recheck_all_files));
    CAULK_TRY(counted_.Load(revision_, workshop_));
    CAULK_TRY(WriteManifests());
    CAULK_ASSIGN(NewSnapshot made,
                 Assemble({.id = outcome_.snapshot_id, .summary = request_.summary}, request_.draft,
                          *table.metadata, counted_));
    const bool head_moved = revision_.check == nullptr || revision_.check->snapshot_id != head->id;
    nothing_left_ = head_moved && revision_.changes.empty() && !outcome_.edits.edited &&
                    !MendsSnapshot(made.snapshot, *head);
    if (nothing_left_) return Fail(ErrorKind::kConflict, "nothing is left to commit");
    CAULK_TRY(RequireNoHiddenLoss(revision_, workshop_, *head, counted_));
    CAULK_TRY(WriteList(made));
    CAULK_ASSIGN(const guard::Clearance clearance,
                 workshop_.guard->Enforce(*workshop_.access.table, request_.draft.declaration,
                                          std::move(made.snapshot)));
    return UpdateFor(clearance, table, *head);
  }

  catalog::TableUpdate UpdateFor(const guard::Clearance& clearance,
                                 const catalog::LoadedTable& table, const iceberg::Snapshot& head) {
    catalog::TableUpdate update{.snapshot = clearance.snapshot(),
                                .branch = request_.branch,
                                .edited = outcome_.edits.edited};
    if (request_.tag_parent) {
      // Engines measure a tag's age from its snapshot's time.
      const int64_t age_ms = NowMs() - std::clamp<int64_t>(head.timestamp_ms, 0, NowMs());
      outcome_.tag = ParentTagName(*table.metadata, head.id);
      update.tag = {
          outcome_.tag,
          {.snapshot_id = head.id, .is_branch = false, .max_ref_age_ms = age_ms + kTagLifeMs}};
    }
    return update;
  }

  Status MoveTo(const plan::Head& head) {
    const iceberg::TableMetadata& table = *head.table.metadata;
    if (table.has_encryption)
      return Fail(ErrorKind::kUnsupported,
                  "the table is encrypted, and caulk does not write to encrypted tables");
    if (table.format_version != format_version_) {
      return Fail(ErrorKind::kConflict,
                  "the table was upgraded to format version {} since it was checked",
                  table.format_version);
    }
    workshop_.access.table = std::make_shared<iceberg::TableModel>(head.table.metadata);
    if (head.snapshot.id == revision_.snapshot_id) return {};
    CAULK_ASSIGN(plan::Draft rebased, Rebase(revision_, &request_.draft.declaration, workshop_,
                                             head, request_.may_follow));
    if (request_.validate) CAULK_TRY(request_.validate(head, rebased));
    CAULK_TRY(guard::Refusal(rebased.declaration.difference));
    request_.draft = std::move(rebased);
    workshop_.runtime.engine = nullptr;  // The blocks of a rebase are in this process.
    return {};
  }

  /// Whether a snapshot with its parent's manifests would still correct something.
  bool MendsSnapshot(const iceberg::Snapshot& snapshot, const iceberg::Snapshot& parent) const {
    const auto approved = [&](FindingKind kind) {
      return revision_.fixes.contains(kind) && revision_.fixes.at(kind) > 0;
    };
    return (approved(FindingKind::kRowIdOverlap) && snapshot.added_rows > 0) ||
           (approved(FindingKind::kSummaryTotalWrong) &&
            std::ranges::any_of(iceberg::kTotalKeys, [&](const auto& total) {
              return snapshot.Summary(total.first) != parent.Summary(total.first);
            }));
  }

  Status WriteManifests() {
    std::vector<Change*> pending;
    std::vector<Rewriter::Task> tasks;
    int64_t entries = 0;
    for (Change& change : revision_.changes) {
      if (change.relisted || change.written) continue;
      pending.push_back(&change);
      tasks.push_back(change.recipe);
      entries += change.recipe.live_files();
    }
    if (!tasks.empty()) workshop_.runtime.progress->Begin("rewriting", entries);
    return scan::RunStage<Rewriter>(workshop_.access, workshop_.runtime,
                                    {revision_.selection, destination_}, tasks,
                                    [&](size_t task, Rewriter::Output& output) {
                                      written_.insert(output.files.begin(), output.files.end());
                                      pending[task]->written = std::move(output);
                                      return Status::Ok();
                                    });
  }

  Status WriteList(NewSnapshot& made) {
    std::string& path = made.snapshot.manifest_list;
    path = fmt::format("{}/snap-{}-{}-{}.avro", destination_.manifest_folder, outcome_.snapshot_id,
                       named_by_.size() + 1, uuid_);
    written_.insert(path);
    std::vector<std::string>& named = named_by_[path] = {path};
    for (const Change& change : revision_.changes) {
      if (change.written)
        named.insert(named.end(), change.written->files.begin(), change.written->files.end());
    }
    const Status status =
        iceberg::WriteManifestList(storage_, made.snapshot, format_version_, made.manifests);
    return status.ok() ? status : WithoutDoubt(status.error());
  }

  /// An engine's attempts that lost or died tell nobody what they wrote.
  void FindStrays() {
    const auto add = [&](std::string_view folder, std::string_view prefix) {
      const Result<std::vector<ListedFile>> files = storage_.List(folder);
      if (!files.ok())
        return outcome_.warnings.push_back("files of lost attempts may be left: " +
                                           files.error().message);
      for (const ListedFile& file : *files) {
        if (file.name.find(prefix) != std::string::npos)
          written_.insert(storage::JoinPath(folder, file.name));
      }
    };
    add(destination_.manifest_folder, destination_.uuid_start);
    add(destination_.vector_folder, "");
  }

  void RemoveAllBut(const std::string& landed_list) {
    if (!landed_list.empty() && !named_by_.contains(landed_list))
      return;  // The catalog respelled it.
    if (on_engine_) FindStrays();
    for (const std::string& path : named_by_[landed_list]) written_.erase(path);
    for (const std::string& path : written_) {
      const Status deleted = storage_.Delete(path);
      if (!deleted.ok())
        outcome_.warnings.push_back("an unused file is left: " + deleted.error().message);
    }
    const bool had_vectors = std::ranges::any_of(written_, [&](const std::string& path) {
      return path.starts_with(destination_.vector_folder);
    });
    if (had_vectors && landed_list.empty())
      std::ignore = storage_.Delete(destination_.vector_folder);
  }

  Request request_;
  plan::Revision& revision_;
  plan::Workshop& workshop_;
  Storage& storage_;
  const bool on_engine_;
  ManifestTotals counted_;
  const int format_version_;
  const std::string uuid_ = RandomUuid();
  Destination destination_;

  std::string prepared_on_;
  Outcome outcome_{.snapshot_id = RandomId()};
  bool nothing_left_ = false;
  std::set<std::string> written_;
  std::map<std::string, std::vector<std::string>> named_by_;  // By each attempt's list.
};

}  // namespace

Status CheckWritable(catalog::TableHandle& handle, const catalog::LoadedTable& table,
                     std::string_view branch) {
  const auto ref = table.metadata->refs.find(branch);
  if (ref != table.metadata->refs.end() && !ref->second.is_branch) {
    return Fail(ErrorKind::kUsage, "{} is a tag, and only a branch takes commits", ref->first);
  }
  return handle.CheckWritable(table);
}

std::string_view WhyNoTag(const catalog::TableHandle& handle, const iceberg::TableMetadata& table,
                          bool is_wanted) {
  if (!handle.keeps_history()) return "the catalog has no tags for a table";
  if (!storage::RemoteScheme(table.location).empty() &&
      storage::ObjectPath::Parse(table.location).bucket.ends_with("--table-s3")) {
    return "a tag would stop snapshot expiry on S3 Tables";
  }
  return is_wanted ? "" : "--no-tag was given";
}

std::string ParentTagName(const iceberg::TableMetadata& table, int64_t parent_id) {
  std::string name = fmt::format("caulk-keep-{}", parent_id);
  for (int suffix = 2; table.refs.contains(name); ++suffix)
    name = fmt::format("caulk-keep-{}-{}", parent_id, suffix);
  return name;
}

Outcome Commit(Request request) { return Committer(std::move(request)).Run(); }

Outcome CommitEdits(catalog::TableHandle& handle, const catalog::LoadedTable& table,
                    const plan::Editor& editor, Progress& progress) {
  const Result<catalog::LoadedTable> base = Reload(handle, table);
  if (!base.ok()) return {base.error()};
  Outcome outcome;
  const int64_t id = RandomId();
  bool nothing_left = false;
  const auto prepare = [&](const catalog::LoadedTable& head, int) -> Result<catalog::TableUpdate> {
    CAULK_ASSIGN(outcome.edits, editor(head, id));
    nothing_left = outcome.edits.edited == nullptr;
    if (nothing_left) return Fail(ErrorKind::kConflict, "nothing is left to commit");
    return catalog::TableUpdate{.edited = outcome.edits.edited};
  };
  const Result<catalog::Committed> committed =
      catalog::CommitUpdate(handle, *base, id, prepare, [&] { return progress.Cancelled(); });
  if (committed.ok()) outcome.committed = *committed;
  if (!nothing_left) outcome.status = committed.status();
  return outcome;
}

}  // namespace caulk::commit
