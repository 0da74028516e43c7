#include "repair/mend.h"

#include "base/error.h"
#include "check/blocks.h"
#include "check/edit.h"
#include "formats/puffin/file.h"

namespace caulk::repair {
namespace {

using check::EntryRecord;
using check::Stat;
using iceberg::ContentFile;
using iceberg::ManifestEntry;
using iceberg::ManifestFile;

Error Changed(const ManifestFile& manifest) {
  return Fail(ErrorKind::kStalePlan, "{} is no longer what it was when it was checked",
              manifest.path);
}

/// An ADDED entry would inherit the new snapshot's sequence number, and escape its deletes.
Status MakeExisting(ManifestEntry& entry, const ManifestFile& manifest) {
  const bool is_data = entry.file.content == iceberg::Content::kData;
  if (entry.has_unknown_fields || !entry.sequence_number || entry.file.key_metadata ||
      is_data == manifest.holds_deletes) {
    return Fail(ErrorKind::kUnsupported, "the entry of {} in {} cannot be carried over whole",
                entry.file.path, manifest.path);
  }
  entry.status = iceberg::EntryStatus::kExisting;
  return {};
}

/// The records of one manifest, across blocks that also hold those of others.
class FixStream {
 public:
  FixStream(const Recipe& recipe, const TaskBlocks& blocks) : recipe_(recipe), blocks_(blocks) {}

  /// Null at the end.
  Result<EntryRecord*> Peek() {
    while (true) {
      CAULK_ASSIGN(EntryRecord * record, stream_ ? stream_->Peek() : nullptr);
      if (record != nullptr && record->ref.manifest == recipe_.index) return record;
      if (record != nullptr && record->ref.manifest < recipe_.index) {
        Pop();
      } else if (next_block_ < recipe_.fixes.size()) {
        stream_.emplace(recipe_.fixes[next_block_++], blocks_);
      } else {
        return nullptr;
      }
    }
  }

  void Pop() { stream_->Pop(); }

 private:
  const Recipe& recipe_;
  const TaskBlocks& blocks_;
  size_t next_block_ = 0;
  std::optional<check::RecordStream> stream_;
};

}  // namespace

Status ForEachResolved(const check::Site& site, const ManifestFile& manifest,
                       iceberg::ManifestReader& reader,
                       const std::function<Status(ManifestEntry&)>& visit) {
  Status visited;
  Status status = reader.Open(*site.storage, manifest);
  if (status.ok()) {
    status = reader.ForEachLive([&](ManifestEntry& entry) {
      entry.file.first_row_id = iceberg::FirstRowId(manifest, entry);
      visited = site.progress->Advance(0);
      return visited = visited.ok() ? visit(entry) : visited;
    });
  }
  return visited.ok() && status.Is(ErrorKind::kCorrupt)
             ? status.error().While("reading", manifest.path)
             : status;
}

Status ForEachFix(const Recipe& recipe, const TaskBlocks& blocks,
                  const std::function<Status(EntryRecord&)>& visit) {
  for (FixStream fixes(recipe, blocks);; fixes.Pop()) {
    CAULK_ASSIGN(EntryRecord * record, fixes.Peek());
    if (record == nullptr) return {};
    CAULK_TRY(visit(*record));
  }
}

Status Mender::Run(const Recipe& recipe, const check::Selection& selection,
                   std::string_view vector_prefix, const Visitor& visit) {
  vector_prefix_ = vector_prefix;
  vectors_ = 0;
  if (recipe.source) CAULK_TRY(Carry(recipe, selection, visit));
  for (const check::Salvage& salvage : recipe.salvage) CAULK_TRY(Take(salvage, visit));
  return {};
}

Status Mender::Carry(const Recipe& recipe, const check::Selection& selection,
                     const Visitor& visit) {
  const ManifestFile& source = *recipe.source;
  FixStream fixes(recipe, site_.blocks);
  int64_t live_files = 0;
  CAULK_TRY(ForEachResolved(site_, source, reader_, [&](ManifestEntry& entry) -> Status {
    ++live_files;
    CAULK_TRY(MakeExisting(entry, source));
    for (const auto& [first, end] : recipe.renumber) {
      if (entry.file.first_row_id >= first && entry.file.first_row_id < end)
        entry.file.first_row_id.reset();
    }
    CAULK_ASSIGN(const EntryRecord* record, fixes.Peek());
    if (record == nullptr || record->ref.position != entry.position)
      return visit({entry, &reader_});
    const bool stands =
        record->key == check::EntryKey::Of(entry) &&
        std::ranges::all_of(record->faults, [&](const check::Fault& fault) {
          return !selection.Takes(fault.finding) || check::StillStands(entry.file, fault);
        });
    if (!stands) return Changed(source);
    if (!selection.Drops(*record)) CAULK_TRY(Mend(entry, *record, selection, visit));
    fixes.Pop();
    return {};
  }));
  CAULK_ASSIGN(const EntryRecord* left_over, fixes.Peek());
  return left_over == nullptr && live_files == recipe.live_files ? Status() : Changed(source);
}

Status Mender::Mend(ManifestEntry& entry, const EntryRecord& record,
                    const check::Selection& selection, const Visitor& visit) {
  ContentFile& file = entry.file;
  const iceberg::ManifestReader* layout = &reader_;
  const check::Edit* new_vector = nullptr;
  for (const check::Fault& fault : record.faults) {
    if (!selection.Takes(fault.finding)) continue;
    for (const check::Edit& edit : fault.edits) {
      if (edit.stat == Stat::kVector) {
        new_vector = &edit;  // A merge comes after a vector's own mending, and includes it.
      } else if (!check::SetStat(file, edit)) {
        return Corrupt("a fix for {} does not decode", file.path);
      } else if (edit.stat == Stat::kPartition) {
        const iceberg::BoundSpec* spec = site_.table->FindSpec(file.spec_id);
        layout = spec != nullptr && reader_.decoder().CanCompare(*spec) ? &reader_ : nullptr;
      }
    }
  }
  if (new_vector == nullptr) return visit({entry, layout});

  formats::DeletionVector vector;
  if (formats::DeletionVector::Decode(new_vector->after.value_or(""), vector) !=
          formats::VectorState::kSound ||
      !file.referenced_data_file) {
    return Corrupt("the new vector for {} does not decode", file.path);
  }
  const formats::PuffinFile puffin = formats::WritePuffinFile(vector, *file.referenced_data_file);
  const std::string path = fmt::format("{}-{}.puffin", vector_prefix_, vectors_++);
  file.path = path;
  file.size_bytes = std::ssize(puffin.bytes);
  file.record_count = vector.cardinality();
  file.content_offset = puffin.blob_offset;
  file.content_size_bytes = puffin.blob_length;
  file.split_offsets = {};
  return visit({entry, layout, puffin.bytes});
}

Status Mender::Take(const check::Salvage& salvage, const Visitor& visit) {
  size_t taken = 0;
  CAULK_TRY(ForEachResolved(site_, salvage.manifest, reader_, [&](ManifestEntry& entry) -> Status {
    if (!std::ranges::binary_search(salvage.positions, entry.position)) return {};
    ++taken;
    CAULK_TRY(MakeExisting(entry, salvage.manifest));
    return visit({entry});
  }));
  return taken == salvage.positions.size() ? Status() : Changed(salvage.manifest);
}

}  // namespace caulk::repair
