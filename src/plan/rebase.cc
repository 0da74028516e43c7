// A change whose manifest is still listed stays as it is, along with whatever was written for it.
// The records of the others go on a shelf, where the entries of the manifests that are new look for
// them by key, and each is used once. Fixes that rest on other entries stay only if the new head
// proves them too. Then the guard looks, and if it objects to some paths all is done again without
// their fixes.

#include "plan/rebase.h"

#include <deque>

#include "findings/fields.h"
#include "iceberg/manifest_list.h"
#include "plan/proof.h"

namespace caulk::plan {
namespace {

using findings::EntryRecord;
using findings::Fault;
using iceberg::ManifestEntry;
using iceberg::ManifestFile;

constexpr int kMaxRounds = 8;

/// Whether the entries of the two read alike.
bool SameEntries(const ManifestFile& a, const ManifestFile& b) {
  const auto inherited = [](const ManifestFile& m) {
    return std::tie(m.path, m.spec_id, m.holds_deletes, m.sequence_number, m.first_row_id);
  };
  return inherited(a) == inherited(b) &&
         (!a.added_snapshot_id || a.added_snapshot_id == b.added_snapshot_id);
}

class Rebaser {
 public:
  /// Fixes whose path key or joint key is in `barred` are withdrawn. It gains the joint keys of all
  /// that are withdrawn while their entries are there.
  Rebaser(Revision revision, const Workshop& workshop, const Head& head,
          std::vector<ManifestFile> manifests, std::set<uint64_t>& barred)
      : revision_(std::move(revision)),
        workshop_(workshop),
        head_(head),
        barred_(barred),
        old_(std::exchange(revision_.manifests, std::move(manifests))) {
    revision_.snapshot_id = revision_.parent_id = head.snapshot.id;
    std::map<std::string_view, std::deque<size_t>> listed;  // A list can name a manifest twice.
    for (size_t i = 0; i < now().size(); ++i) listed[now()[i].path].push_back(i);
    to_search_.assign(now().size(), true);
    for (const ManifestFile& manifest : old_) {
      std::deque<size_t>& places = listed[manifest.path];
      moved_to_.push_back(places.empty() ? std::nullopt : std::optional(places.front()));
      if (places.empty()) continue;
      to_search_[places.front()] = !SameEntries(manifest, now()[places.front()]);
      places.pop_front();
    }
  }

  Result<Revision> Run(bool may_follow) {
    const bool needs_proof = revision_.check != nullptr && !IsPlainAppend() &&
                             std::ranges::any_of(revision_.changes, &Change::rests_on_peers);
    for (Change& change : std::exchange(revision_.changes, {})) {
      if (change.position && !moved_to_[*change.position] && !may_follow) {
        return Fail(ErrorKind::kConflict,
                    "another writer replaced {}, which was under repair; without --no-rebase the "
                    "fixes follow their entries",
                    old_[*change.position].path);
      }
      CAULK_TRY(Sort(std::move(change), needs_proof));
    }
    CAULK_TRY(homeless_->Close());
    if (needs_proof) CAULK_TRY(ProveAgain(homeless_, workshop_.runtime, head_, revision_));
    for (size_t i = 0; i < now().size(); ++i) {
      if (to_search_[i] && (!homeless_->empty() || searched_again_.contains(i)))
        CAULK_TRY(Search(i));
    }
    CAULK_TRY(homeless_->ForEach([&](const Shelf::Item& item) -> Status {
      CAULK_ASSIGN(EntryRecord record, archive::Decode<EntryRecord>(item.bytes));
      std::vector<Withdrawal> all(record.faults.size());
      for (size_t i = 0; i < all.size(); ++i) all[i].fault = i;
      Withdraw(record, all, revision_);
      return {};
    }));
    return std::move(revision_);
  }

  /// Whether every change has stayed as it was.
  bool kept_all() const { return kept_all_; }

 private:
  const std::vector<ManifestFile>& now() const { return revision_.manifests; }

  /// Whether all that happened is that newer data files came, on which no proof rests.
  bool IsPlainAppend() const {
    int64_t newest = -1;
    for (const ManifestFile& manifest : old_) newest = std::max(newest, manifest.sequence_number);
    for (size_t i = 0; i < now().size(); ++i) {
      const bool is_newer =
          now()[i].min_sequence_number > newest || head_.table.metadata->format_version == 1;
      if (to_search_[i] && (now()[i].holds_deletes || !is_newer)) return false;
    }
    return std::ranges::all_of(moved_to_, [](const auto& place) { return place.has_value(); });
  }

  /// Keeps a change, or makes its records homeless.
  Status Sort(Change change, bool needs_proof) {
    const std::optional<size_t> was = change.position;
    const std::optional<size_t> place = change.position = was ? moved_to_[*was] : std::nullopt;
    // A record that someone else has changed is not ours to replace.
    const bool stays =
        place && (change.relisted ? old_[*was] == now()[*place] : !to_search_[*place]);
    const bool is_in_doubt = (needs_proof && change.rests_on_peers) || !barred_.empty();
    if (!was || (stays && !(is_in_doubt && change.recipe.own))) {
      if (needs_proof && change.rests_on_peers) {
        return Fail(ErrorKind::kConflict, "other entries bear on those of {}, and have changed",
                    old_[*was].path);
      }
      revision_.changes.push_back(std::move(change));
      return {};
    }
    kept_all_ = false;
    CAULK_TRY(ForEachFix(change.recipe, workshop_.runtime.blocks, [&](EntryRecord& record) {
      if (!revision_.selection.TakesAny(record)) return Status::Ok();
      return homeless_->Put(record.key, archive::Encode(record));
    }));
    if (stays) {
      to_search_[*place] = true;
      searched_again_[*place] = {
          .recipe = {Source{.renumber = std::move(change.recipe.own->renumber)}},
          .manifest_fixes = std::move(change.manifest_fixes)};
      return {};
    }
    const bool is_mended = place && change.relisted == now()[*place];
    for (const auto& [kind, severity] : change.manifest_fixes) {
      --revision_.fixes[kind];
      ++revision_.skipped.fixes;
      revision_.skipped.errors += severity == Severity::kError && !is_mended ? 1 : 0;
    }
    return {};
  }

  Status Search(size_t position) {
    const bool was_checked = searched_again_.contains(position);
    Change change = std::move(searched_again_[position]);
    change.position = position;
    Source& source = change.recipe.own ? *change.recipe.own : change.recipe.own.emplace();
    source.manifest = now()[position];
    findings::BlockSink sink(workshop_.runtime.blocks, 0);
    const auto search = [&](const ManifestEntry& entry) -> Status {
      ++source.live_files;
      findings::FieldReader fields(entry.file);
      CAULK_ASSIGN(std::optional<EntryRecord> record, Claim(entry, fields));
      if (!record) return {};
      std::vector<Withdrawal> unfit;
      for (size_t i = 0; i < record->faults.size(); ++i) {
        const Fault& fault = record->faults[i];
        if (!revision_.selection.Takes(fault.finding)) continue;
        if (fields.StillStands(fault.edits) && !IsBarred(entry.file, fault)) {
          change.rests_on_peers |= fault.rests_on_peers;
          continue;
        }
        const bool still_wrong = !fields.HasApplied(fault.edits);
        if (still_wrong && fault.joint_key != 0) barred_.insert(fault.joint_key);
        unfit.push_back({i, still_wrong});
      }
      Withdraw(*record, unfit, revision_);
      change.drops_entries |= revision_.selection.Drops(*record);
      record->ref = {.position = entry.position};
      if (revision_.selection.TakesAny(*record)) sink.Add(*record);
      return Status::Ok();
    };
    CAULK_TRY(ForEachResolved(*workshop_.access.storage, *workshop_.runtime.progress,
                              source.manifest, reader_, search));
    CAULK_ASSIGN(checkpoint::Receipt fixes, sink.Finish());
    if (fixes.rows == 0 && change.manifest_fixes.empty()) return {};
    if (!was_checked && source.live_files < source.manifest.live_files() &&
        reader_.size_bytes() < source.manifest.length_bytes) {
      return Corrupt("{} is cut short", source.manifest.path);
    }
    source.fixes = {std::move(fixes)};
    revision_.changes.push_back(std::move(change));
    return {};
  }

  bool IsBarred(const iceberg::ContentFile& file, const Fault& fault) const {
    return !barred_.empty() &&
           (barred_.contains(guard::PathKey(file)) || barred_.contains(fault.joint_key));
  }

  /// Of the records with the entry's key, prefers one whose old values the entry has.
  Result<std::optional<EntryRecord>> Claim(const ManifestEntry& entry,
                                           findings::FieldReader& fields) {
    const findings::EntryKey key = findings::EntryKey::Of(entry);
    std::optional<EntryRecord> best;
    uint64_t slot = 0;
    CAULK_TRY(homeless_->Search(key, [&](const Shelf::Item& item) -> Result<bool> {
      CAULK_ASSIGN(EntryRecord record, archive::Decode<EntryRecord>(item.bytes));
      if (record.key != key) return true;
      best = std::move(record);
      slot = item.slot;
      return !std::ranges::all_of(
          best->faults, [&](const Fault& fault) { return fields.StillStands(fault.edits); });
    }));
    if (best) homeless_->Take(slot);
    return best;
  }

  Revision revision_;
  const Workshop& workshop_;
  const Head& head_;
  std::set<uint64_t>& barred_;
  const std::vector<ManifestFile> old_;
  std::vector<std::optional<size_t>> moved_to_;  // Parallel to the old list.
  std::vector<bool> to_search_;                  // Parallel to the new one.
  std::map<size_t, Change> searched_again_;      // Still listed, but its records are homeless.
  std::unique_ptr<Shelf> homeless_ = std::make_unique<Shelf>();
  iceberg::ManifestReader reader_;
  bool kept_all_ = true;
};

}  // namespace

Result<Draft> Rebase(const Revision& revision, const guard::Declaration* approved,
                     const Workshop& workshop, const Head& head, bool may_follow) {
  if (revision.pinned)
    return Fail(ErrorKind::kConflict, "the branch has moved to snapshot {} since it was checked",
                head.snapshot.id);
  CAULK_ASSIGN(const iceberg::ManifestList list,
               iceberg::ReadManifestsOf(*workshop.access.storage, head.snapshot));
  if (list.has_unknown_fields)
    return Fail(ErrorKind::kUnsupported, "{} has fields that caulk cannot carry over",
                head.snapshot.manifest_list);
  std::set<uint64_t> barred;
  for (int round = 0; round < kMaxRounds; ++round) {
    const size_t known = barred.size();
    Rebaser rebaser(revision, workshop, head, list.manifests, barred);
    CAULK_ASSIGN(Revision rebased, rebaser.Run(may_follow));
    if (barred.size() > known) continue;
    CAULK_ASSIGN(Draft draft, Declare(std::move(rebased), workshop, approved, rebaser.kept_all()));
    if (revision.check == nullptr) return draft;  // An undo is whole or nothing.
    for (const guard::Objection& objection : draft.declaration.difference.objections) {
      if (objection.path_key != 0) barred.insert(objection.path_key);
    }
    if (barred.size() == known) return draft;
  }
  return Fail(ErrorKind::kConflict, "the fixes do not fit snapshot {}", head.snapshot.id);
}

}  // namespace caulk::plan
