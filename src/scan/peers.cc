#include "scan/peers.h"

#include <fmt/format.h>

#include <set>

#include "findings/blocks.h"
#include "storage/path.h"

namespace caulk::scan {
namespace {

using findings::EntryRecord;
using findings::Sighting;
using iceberg::ContentFile;
using iceberg::ManifestEntry;
using rules::PathGroup;

constexpr size_t kMaxCachedUnits = 64;

std::span<const Link> With(std::span<const Link> links, Relation relation) {
  return std::ranges::equal_range(links, relation, {}, &Link::relation);
}

bool IsRow(Role role) { return role == Role::kRow || role == Role::kSomeRow; }

/// Facts meet by the hashes of their paths.
bool SamePath(std::string_view a, std::string_view b) {
  return a == b || storage::CanonicalPath(a) == storage::CanonicalPath(b);
}

void AddReach(std::span<const Link> links, PathGroup& group) {
  for (const Link& link : links) {
    if (link.role < Role::kVector || link.relation == Relation::kNamedBy) continue;
    rules::Reach& reach = IsRow(link.role) ? group.by_rows : group.by_entry;
    reach.names = link.names;
    reach.unreached += link.relation == Relation::kUnreached ? 1 : 0;
    reach.misspelled += link.relation == Relation::kMisspelled ? 1 : 0;
    group.all_rows_read |= link.role == Role::kRow;
  }
}

/// Orders peers by age, and gives the place of `own` among them.
template <typename T>
size_t OldestFirst(std::vector<std::pair<EntryRef, T>>& found, const EntryRef& own,
                   std::vector<T>& out) {
  std::ranges::sort(found, {}, [](const auto& item) {
    return std::pair(item.second.sequence_number, item.first);
  });
  out.clear();
  for (auto& [ref, item] : found) out.push_back(std::move(item));
  return std::ranges::find(found, own, &std::pair<EntryRef, T>::first) - found.begin();
}

}  // namespace

Peers::Notes Peers::Notes::Of(const EntryRecord& record) {
  Notes notes{record.sighting, record.info.size_bytes};
  for (const findings::Fault& fault : record.faults) {
    if (fault.finding.kind != FindingKind::kPartitionValueWrong) continue;
    notes.is_misplaced = true;
    if (const auto* move = fault.Find(findings::EntryField::kPartition))
      notes.destination = move->after;
  }
  return notes;
}

Result<PathGroup> Peers::Gather(const ManifestEntry& entry, const iceberg::BoundSpec* spec,
                                const EntryRecord& record, std::span<const Link> links) {
  PathGroup group{.table = *access_.table,
                  .partitions = partitions_,
                  .file = entry.file,
                  .spec = spec,
                  .true_rows = record.true_rows,
                  .copies = {CopyOf(entry, spec, Notes::Of(record))},
                  .table_has_deletes = has_deletes_,
                  .summary_counts_true_rows = input_.snapshot.summary_counts_true_rows,
                  .has_blank_identity = input_.snapshot.has_blank_identity,
                  .is_partial = input_.snapshot.is_partial,
                  .is_filtered = input_.scan.scope.has_filter()};
  if (links.empty()) return group;
  AddReach(links, group);
  group.predates_its_file = !With(links, Relation::kPredates).empty();
  CAULK_TRY(AddTwins(record.ref, links, group));
  CAULK_TRY(AddDeletes(links, group));
  CAULK_TRY(AddTargets(links, group));
  CAULK_TRY(AddVectors(record.ref, links, group));
  return group;
}

Result<const ManifestEntry*> Peers::Fetch(const EntryRef& ref) {
  return reader_.Fetch(*access_.storage, input_.scan.manifests[ref.manifest], ref.position);
}

Result<rules::Copy> Peers::CopyOfFetched(const ManifestEntry& entry, const EntryRef& ref) {
  if (!notes_.contains(ref.unit)) {
    if (notes_.size() == kMaxCachedUnits) notes_.clear();
    auto& notes = notes_[ref.unit];
    CAULK_TRY(findings::ForEachRecord(input_.records[ref.unit], runtime_.blocks,
                                      [&](const EntryRecord& record) {
                                        notes[record.ref] = Notes::Of(record);
                                        return Status::Ok();
                                      }));
  }
  const auto found = notes_[ref.unit].find(ref);
  return CopyOf(entry,
                TupleSpec(*access_.table, input_.scan.manifests[ref.manifest], reader_.decoder()),
                found == notes_[ref.unit].end() ? Notes() : found->second);
}

rules::Copy Peers::CopyOf(const ManifestEntry& entry, const iceberg::BoundSpec* spec,
                          Notes notes) const {
  const ContentFile& file = entry.file;
  const findings::Scope& scope = input_.scan.scope;
  // An entry without a record was found right, if it was looked at.
  const bool passed = notes.sighting == Sighting::kNotLooked && scope.depth > Depth::kMetadata &&
                      scope.Selects(file, spec, access_.storage_options.map_prefix) &&
                      scope.Samples(entry);
  return {.path = std::string(file.path),
          .sequence_number = entry.sequence_number.value_or(0),
          .size_bytes = file.size_bytes,
          .record_count = file.record_count,
          .partition = findings::EncodePartition(spec ? spec->id : file.spec_id, file.partition),
          .scope = fmt::format("{}{}", file.SingleTarget().value_or(""),
                               fmt::join(file.equality_ids.items, ",")),
          .true_size_bytes = notes.sighting == Sighting::kSeen ? std::optional(notes.size_bytes)
                             : passed                          ? std::optional(file.size_bytes)
                                                               : std::nullopt,
          .destination = std::move(notes.destination),
          .is_misplaced = notes.is_misplaced,
          .snapshot_id = entry.snapshot_id};
}

Status Peers::AddTwins(const EntryRef& ref, std::span<const Link> links, PathGroup& group) {
  std::vector<std::pair<EntryRef, rules::Copy>> found = {{ref, std::move(group.copies[0])}};
  for (const Relation relation : {Relation::kTwin, Relation::kOutrankedBy}) {
    for (const Link& link : With(links, relation)) {
      CAULK_ASSIGN(const ManifestEntry* twin, Fetch(link.peer));
      if (!SamePath(twin->file.path, group.file.path) ||
          twin->file.content_offset != group.file.content_offset) {
        continue;
      }
      CAULK_ASSIGN(rules::Copy copy, CopyOfFetched(*twin, link.peer));
      found.emplace_back(link.peer, std::move(copy));
      found[0].second.may_stay = relation == Relation::kTwin;
    }
  }
  group.self = OldestFirst(found, ref, group.copies);
  return {};
}

Status Peers::AddDeletes(std::span<const Link> links, PathGroup& group) {
  std::set<EntryRef> seen;  // A delete can name it both in its entry and in its rows.
  for (const Link& link : With(links, Relation::kNamedBy)) {
    if (!seen.insert(link.peer).second) continue;
    CAULK_ASSIGN(const ManifestEntry* deletes, Fetch(link.peer));
    group.named_by.push_back({deletes->sequence_number.value_or(0), deletes->file.record_count});
  }
  return {};
}

Status Peers::AddTargets(std::span<const Link> links, PathGroup& group) {
  const std::optional<std::string_view> only = group.file.SingleTarget();
  for (const Link& link : With(links, Relation::kElsewhere)) {
    if (IsRow(link.role) == only.has_value()) continue;
    CAULK_ASSIGN(const ManifestEntry* data, Fetch(link.peer));
    if (only && !SamePath(data->file.path, *only)) continue;
    CAULK_ASSIGN(rules::Copy copy, CopyOfFetched(*data, link.peer));
    group.targets.push_back({std::move(copy), link.role != Role::kSomeRow});
  }
  return {};
}

Status Peers::AddVectors(const EntryRef& ref, std::span<const Link> links, PathGroup& group) {
  group.has_too_many_vectors = !With(links, Relation::kTooManyVectors).empty();
  const ContentFile& own = group.file;
  const auto read = [&](const ContentFile& vector) {
    return input_.scan.scope.depth >= Depth::kFooters
               ? vectors_.Read(vector)
               : Fail(ErrorKind::kUsage, "--depth footers can merge them");
  };
  std::vector<std::pair<EntryRef, rules::SiblingVector>> found;
  bool differs = false;  // One vector listed twice is a plain twin.
  for (const Link& link : With(links, Relation::kSharesDataFile)) {
    CAULK_ASSIGN(const ManifestEntry* peer, Fetch(link.peer));
    if (peer->file.referenced_data_file != own.referenced_data_file) continue;
    differs |= peer->file.path != own.path || peer->file.content_offset != own.content_offset;
    found.push_back({link.peer, {peer->sequence_number.value_or(0), read(peer->file)}});
  }
  if (!differs) return {};
  found.push_back({ref, {group.own().sequence_number, read(own)}});
  group.own_vector = OldestFirst(found, ref, group.vectors);
  return {};
}

}  // namespace caulk::scan
