#include "guard/guard.h"

#include "base/error.h"
#include "base/text.h"
#include "guard/compare.h"
#include "guard/records.h"
#include "guard/tuple.h"
#include "iceberg/manifest_list.h"

namespace caulk::guard {
namespace {

using iceberg::ManifestFile;
using iceberg::Snapshot;

Error Refuse(std::string_view reason) {
  return Fail(ErrorKind::kStalePlan, "the guard refuses this commit: {}", reason);
}

/// The parent's list as it is stored, unless it is lost or is part of the one that stands in.
Result<std::vector<ManifestFile>> ListOfParent(Storage& storage, const Snapshot& parent,
                                               const Premises& premises) {
  Result<iceberg::ManifestList> stored = iceberg::ReadManifestsOf(storage, parent);
  if (premises.list && IsLoss(stored.status())) return *premises.list;
  CAULK_TRY(stored);
  if (!premises.list) return std::move(stored->manifests);
  std::set<std::string_view> standing_in;
  for (const ManifestFile& manifest : *premises.list) standing_in.insert(manifest.path);
  for (const ManifestFile& manifest : stored->manifests) {
    if (!standing_in.contains(manifest.path))
      return Refuse(
          fmt::format("{} lists {}, which would be lost", parent.manifest_list, manifest.path));
  }
  return *premises.list;
}

}  // namespace

Result<Declaration> Guard::Declare(const iceberg::TableModel& table, const Proposal& proposal,
                                   const Declaration* approved, bool same_edits) {
  const Difference* then = approved ? &approved->difference : nullptr;
  CAULK_ASSIGN(Difference difference,
               Compare({table, storage_, progress_, threads_, proposal.before, proposal.kept,
                        proposal.edited, proposal.premises, Mode::kAllowPermitted, then,
                        same_edits ? then : nullptr}));
  CAULK_TRY(ObjectToRevivals(table, proposal.parent_id, difference));
  if (proposal.premises.restores && approved == nullptr)
    CAULK_TRY(ObjectUnlessRestored(table, proposal, difference));
  return Declaration{std::move(difference), proposal.premises, proposal.parent_id, proposal.kept};
}

Result<Clearance> Guard::Enforce(const iceberg::TableModel& table, const Declaration& declared,
                                 Snapshot snapshot) {
  CAULK_TRY(Refusal(declared.difference));
  const Snapshot* parent = table.metadata().FindSnapshot(snapshot.parent_id.value_or(0));
  if (parent == nullptr) return Refuse("its parent is not in the table");
  if (parent->id != declared.parent_id) return Refuse("it has another parent than was planned");
  CAULK_ASSIGN(const std::vector<ManifestFile> before,
               ListOfParent(storage_, *parent, declared.premises));
  CAULK_ASSIGN(const iceberg::ManifestList after, iceberg::ReadManifestsOf(storage_, snapshot));
  CAULK_ASSIGN(Difference stored, Compare({.table = table,
                                           .storage = storage_,
                                           .progress = progress_,
                                           .threads = threads_,
                                           .before = before,
                                           .after = after.manifests,
                                           .premises = declared.premises,
                                           .mode = Mode::kAllowAll,
                                           .earlier = enforced_ ? &*enforced_ : nullptr}));
  CAULK_TRY(ObjectToRevivals(table, parent->id, stored));
  CAULK_TRY(Refusal(stored));
  if (const auto fault = FaultInKept(declared.kept, after.manifests)) return Refuse(*fault);
  if (const auto fault = FaultInRowIds(table.metadata(), before, after.manifests))
    return Refuse(*fault);
  const Difference& meant = declared.difference;
  if (stored.digest != meant.digest || stored.row_change != meant.row_change) {
    return Refuse(
        fmt::format("the files as written do not do what the plan says. They change {} and {}, and "
                    "it {} and {}",
                    Plural(stored.paths, "path"), Plural(stored.row_change, "row"),
                    WithCommas(meant.paths), WithCommas(meant.row_change)));
  }
  enforced_ = std::move(stored);
  return Clearance(std::move(snapshot));
}

Status Guard::ObjectUnlessRestored(const iceberg::TableModel& table, const Proposal& proposal,
                                   Difference& difference) {
  const Snapshot* original = table.metadata().FindSnapshot(*proposal.premises.restores);
  if (original == nullptr) return Refuse("the snapshot that it restores is not in the table");
  CAULK_ASSIGN(const iceberg::ManifestList list, iceberg::ReadManifestsOf(storage_, *original));
  CAULK_ASSIGN(Difference rest, Compare({.table = table,
                                         .storage = storage_,
                                         .progress = progress_,
                                         .threads = threads_,
                                         .before = list.manifests,
                                         .after = proposal.kept,
                                         .edited = proposal.edited,
                                         .premises = proposal.premises,
                                         .mode = Mode::kAllowNothing}));
  if (rest.objections.empty()) return {};
  Objection& first = rest.objections[0];
  first.reason = fmt::format("beside snapshot {}, which the undo is to restore, {}", original->id,
                             first.reason);
  difference.objections.push_back(std::move(first));
  return {};
}

/// When a snapshot expires, Java erases the files that it marks DELETED, live again or not.
Status Guard::ObjectToRevivals(const iceberg::TableModel& table, int64_t parent_id,
                               Difference& difference) {
  if (difference.files_added.empty()) return {};
  std::set<int64_t>& cleared = cleared_ancestors_[difference.files_added];
  iceberg::ManifestReader reader;
  const iceberg::TableMetadata& metadata = table.metadata();
  for (const Snapshot* ancestor : metadata.Ancestry(metadata.FindSnapshot(parent_id))) {
    if (cleared.contains(ancestor->id)) continue;
    CAULK_TRY(progress_.Advance(0));
    const Result<iceberg::ManifestList> list = iceberg::ReadManifestsOf(storage_, *ancestor);
    if (IsLoss(list.status())) continue;  // Java cannot read it either.
    CAULK_TRY(list);
    for (const ManifestFile& manifest : list->manifests) {
      if (manifest.added_snapshot_id.value_or(ancestor->id) != ancestor->id ||
          manifest.deleted.files == 0) {
        continue;
      }
      Status read = reader.Open(storage_, manifest);
      while (read.ok()) {
        const Result<std::span<iceberg::ManifestEntry>> batch = reader.Next(1);
        read = batch.status();
        if (!read.ok() || batch->empty()) break;
        const iceberg::ManifestEntry& entry = batch->front();
        if (entry.is_live()) continue;
        const Tuple tuple = Tuple::Of(table, entry, std::nullopt, Side::kBefore);
        if (!std::ranges::binary_search(difference.files_added, tuple.stored_file())) continue;
        difference.objections.push_back(
            {tuple.key,
             fmt::format("snapshot {} marks it DELETED, so its expiry would erase a live file",
                         ancestor->id),
             std::string(entry.file.path)});
        return {};
      }
      if (!IsLoss(read)) CAULK_TRY(read);
    }
    cleared.insert(ancestor->id);
  }
  return {};
}

Status Refusal(const Difference& difference) {
  if (difference.objections.empty()) return {};
  const Objection& first = difference.objections[0];
  return Refuse(first.path.empty() ? first.reason
                                   : fmt::format("{}: {}", first.path, first.reason));
}

}  // namespace caulk::guard
