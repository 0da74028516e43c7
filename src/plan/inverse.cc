// Pairs each entry of the manifests that the repair wrote with one of those that it replaced. A
// pair's difference is an edit; a new entry without a partner is dropped, and an old one comes
// back.

#include "plan/inverse.h"

#include "iceberg/manifest_list.h"
#include "plan/effects.h"
#include "plan/shelf.h"

namespace caulk::plan {
namespace {

using findings::EntryKey;
using iceberg::ManifestEntry;
using iceberg::ManifestFile;

/// Where an old entry is.
struct Place {
  uint32_t manifest = 0;
  iceberg::EntryPosition position{};
  std::optional<int64_t> first_row_id;
};

auto Members(Place& v) { return std::tie(v.manifest, v.position, v.first_row_id); }

class Inverter {
 public:
  Inverter(const Workshop& workshop, int64_t snapshot_id, std::vector<ManifestFile> before,
           std::vector<ManifestFile> after)
      : storage_(*workshop.access.storage),
        runtime_(workshop.runtime),
        before_(std::move(before)),
        inverse_{{.snapshot_id = snapshot_id,
                  .parent_id = snapshot_id,
                  .manifests = std::move(after),
                  .selection = {.notes = true, .unsafe = true}}} {}

  Result<Inverse> Run() {
    const std::vector<ManifestFile>& after = inverse_.revision.manifests;
    std::multimap<std::string_view, size_t> unpaired;
    for (size_t i = 0; i < after.size(); ++i) unpaired.emplace(after[i].path, i);
    for (uint32_t i = 0; i < before_.size(); ++i) {
      const auto kept = unpaired.lower_bound(before_[i].path);
      if (kept == unpaired.end() || kept->first != before_[i].path) {
        CAULK_TRY(Index(i));
      } else {
        Relist(before_[i], unpaired.extract(kept).mapped());
      }
    }
    CAULK_TRY(places_.Close());
    for (const auto& [path, position] : unpaired) CAULK_TRY(Compare(position));
    CAULK_TRY(BringBackTheRest());
    return std::move(inverse_);
  }

 private:
  void Relist(ManifestFile old, size_t position) {
    const ManifestFile& now = inverse_.revision.manifests[position];
    // What any new list has to fill in is no part of the repair.
    old.first_row_id = now.first_row_id;
    old.added_snapshot_id = now.added_snapshot_id;
    for (const auto count :
         {&ManifestFile::added, &ManifestFile::existing, &ManifestFile::deleted}) {
      if (!(old.*count).files || !(old.*count).rows) old.*count = now.*count;
    }
    if (old == now) return;
    ++inverse_.fixes;
    inverse_.revision.changes.push_back({.position = position,
                                         .relisted = std::move(old),
                                         .manifest_fixes = {{FindingKind{}, Severity::kNote}}});
  }

  Status Index(uint32_t manifest) {
    return ForEachResolved(storage_, *runtime_.progress, before_[manifest], reader_,
                           [&](const ManifestEntry& entry) {
                             const Place place{manifest, entry.position, entry.file.first_row_id};
                             return places_.Put(EntryKey::Of(entry), archive::Encode(place));
                           });
  }

  /// The edits that make `entry` its old self, or nothing if it had none.
  Result<std::optional<findings::Edits>> EditsBack(const ManifestEntry& entry) {
    const EntryKey key = EntryKey::Of(entry);
    std::optional<findings::Edits> best;
    uint64_t slot = 0;
    CAULK_TRY(places_.Search(key, [&](const Shelf::Item& item) -> Result<bool> {
      CAULK_ASSIGN(const Place place, archive::Decode<Place>(item.bytes));
      CAULK_ASSIGN(const ManifestEntry* old,
                   old_reader_.Fetch(storage_, before_[place.manifest], place.position));
      if (EntryKey::Of(*old) != key) return true;
      iceberg::ContentFile file = old->file;
      // Ids that the repair gave to rows without any are theirs for good.
      file.first_row_id = place.first_row_id ? place.first_row_id : entry.file.first_row_id;
      findings::Edits difference = findings::Difference(entry.file, file);
      if (best && difference.size() >= best->size()) return true;
      best = std::move(difference);
      slot = item.slot;
      return !best->empty();
    }));
    if (best) places_.Take(slot);
    return best;
  }

  Status Compare(size_t position) {
    Revision& revision = inverse_.revision;
    Change change{.position = position, .recipe = {Source{revision.manifests[position]}}};
    Source& source = *change.recipe.own;
    findings::BlockSink sink(runtime_.blocks, 0);
    const auto compare = [&](const ManifestEntry& entry) -> Status {
      ++source.live_files;
      CAULK_ASSIGN(std::optional<findings::Edits> edits, EditsBack(entry));
      if (!edits) edits = {findings::DropEntry(entry.file)};
      if (edits->empty()) return {};
      auto record = findings::EntryRecord::Blank(entry, {.position = entry.position}, nullptr);
      record.faults = {{{.severity = Severity::kNote, .fix = FixSafety::kUnsafe},
                        *edits,
                        EffectOfUndoing(entry.file.content, *edits)}};
      ++inverse_.fixes;
      sink.Add(record);
      return {};
    };
    CAULK_TRY(ForEachResolved(storage_, *runtime_.progress, source.manifest, reader_, compare));
    CAULK_ASSIGN(checkpoint::Receipt fixes, sink.Finish());
    if (fixes.rows == 0) return {};
    source.fixes = {std::move(fixes)};
    revision.changes.push_back(std::move(change));
    return {};
  }

  Status BringBackTheRest() {
    if (places_.empty()) return {};
    Change change;
    std::vector<Source>& sources = change.recipe.others;
    CAULK_TRY(places_.ForEach([&](const Shelf::Item& item) -> Status {
      CAULK_ASSIGN(const Place place, archive::Decode<Place>(item.bytes));
      const ManifestFile& manifest = before_[place.manifest];
      if (sources.empty() || sources.back().index != place.manifest) {
        sources.push_back({.manifest = manifest, .index = place.manifest, .comes_back = true});
        sources.back().only.emplace();
      }
      sources.back().only->push_back(place.position);
      ++sources.back().live_files;
      ++inverse_.fixes;
      return {};
    }));
    inverse_.revision.changes.push_back(std::move(change));
    return {};
  }

  Storage& storage_;
  const scan::Runtime& runtime_;
  const std::vector<ManifestFile> before_;
  Inverse inverse_;
  Shelf places_;  // Old entries that have no partner yet.
  iceberg::ManifestReader reader_;
  iceberg::ManifestReader old_reader_;
};

}  // namespace

Result<Inverse> Invert(const iceberg::Snapshot& repair, const iceberg::Snapshot& parent,
                       const Workshop& workshop) {
  CAULK_ASSIGN(iceberg::ManifestList before,
               iceberg::ReadManifestsOf(*workshop.access.storage, parent));
  CAULK_ASSIGN(iceberg::ManifestList after,
               iceberg::ReadManifestsOf(*workshop.access.storage, repair));
  CAULK_ASSIGN(
      Inverse inverse,
      Inverter(workshop, repair.id, std::move(before.manifests), std::move(after.manifests)).Run());
  inverse.revision.premises.restores = parent.id;
  return inverse;
}

}  // namespace caulk::plan
