#include "plan/mend.h"

#include "base/error.h"
#include "findings/blocks.h"
#include "findings/fields.h"
#include "formats/puffin/file.h"
#include "plan/effects.h"

namespace caulk::plan {
namespace {

using findings::EntryField;
using findings::EntryRecord;
using iceberg::ContentFile;
using iceberg::Effect;
using iceberg::ManifestEntry;
using iceberg::ManifestFile;

Error Changed(const ManifestFile& manifest) {
  return Fail(ErrorKind::kStalePlan, "{} is no longer what it was when it was checked",
              manifest.path);
}

Error Undecodable(const ContentFile& file) {
  return Corrupt("a fix for {} does not decode", file.path);
}

/// An ADDED entry would inherit the new snapshot's sequence number, and escape its deletes.
Status MakeExisting(ManifestEntry& entry, const ManifestFile& manifest) {
  if (entry.has_unknown_fields || !entry.sequence_number || entry.file.key_metadata) {
    return Fail(ErrorKind::kUnsupported, "the entry of {} in {} cannot be carried over whole",
                entry.file.path, manifest.path);
  }
  entry.status = iceberg::EntryStatus::kExisting;
  return {};
}

/// The records of one manifest, across blocks that also hold those of others.
class FixStream {
 public:
  FixStream(const Source& source, const TaskBlocks& blocks)
      : source_(source), blocks_(blocks), records_({}, blocks) {}

  /// Null at the end.
  Result<EntryRecord*> Peek() {
    while (true) {
      CAULK_TRY(records_.Seek(source_.index, {}));
      CAULK_ASSIGN(EntryRecord * record, records_.Peek());
      if (record != nullptr && record->ref.manifest == source_.index) return record;
      if (next_block_ == source_.fixes.size()) return nullptr;
      records_ = {source_.fixes[next_block_++], blocks_};
    }
  }

  void Pop() { records_.Pop(); }

 private:
  const Source& source_;
  const TaskBlocks& blocks_;
  findings::RecordStream records_;
  size_t next_block_ = 0;
};

/// One run of a Mender.
class Mending {
 public:
  Mending(const Mender& mender, const Mender::Visitor& visit)
      : mender_(mender), selection_(mender.selection), visit_(visit) {}

  Status Carry(const Source& source, const iceberg::ManifestReader* layout) {
    FixStream fixes(source, mender_.blocks);
    int64_t live_files = 0;
    const auto carry = [&](ManifestEntry& entry) -> Status {
      if (source.only && !std::ranges::binary_search(*source.only, entry.position)) return {};
      ++live_files;
      CAULK_TRY(MakeExisting(entry, source.manifest));
      if (live_files == 1 && layout != nullptr && IsRetypable(*layout, entry.file))
        layout = nullptr;
      if (source.comes_back)
        Permit(entry.file, Effect::kAdd | Effect::kAttach | Effect::kDetach, false);
      for (const auto& [first, end] : source.renumber) {
        if (entry.file.first_row_id < first || entry.file.first_row_id >= end) continue;
        entry.file.first_row_id.reset();
        Permit(entry.file, Effect::kRenumber, false);
      }
      CAULK_ASSIGN(const EntryRecord* record, fixes.Peek());
      if (record == nullptr || record->ref.position != entry.position)
        return visit_({entry, layout});
      if (record->key != findings::EntryKey::Of(entry)) return Changed(source.manifest);
      findings::FieldReader fields(entry.file);
      for (const findings::Fault& fault : record->faults) {
        if (!selection_.Takes(fault.finding)) continue;
        if (!fields.StillStands(fault.edits)) return Changed(source.manifest);
        Permit(entry.file, EffectOf(*record, fault), fault.finding.fix == FixSafety::kSafe);
      }
      if (!selection_.Drops(*record)) CAULK_TRY(Mend(entry, *record, layout));
      fixes.Pop();
      return {};
    };
    CAULK_TRY(ForEachResolved(*mender_.access.storage, mender_.progress, source.manifest,
                              mender_.reader, carry));
    CAULK_ASSIGN(const EntryRecord* left_over, fixes.Peek());
    return left_over == nullptr && live_files == source.live_files ? Status()
                                                                   : Changed(source.manifest);
  }

 private:
  bool IsRetypable(const iceberg::ManifestReader& layout, const ContentFile& file) const {
    const iceberg::BoundSpec* spec = mender_.access.table->FindSpec(file.spec_id);
    return spec != nullptr && layout.decoder().CanCompare(*spec) &&
           layout.decoder().FirstRetypable(*spec);
  }

  void Permit(const ContentFile& file, Effect effect, bool is_safe) const {
    if (mender_.permits != nullptr && effect != Effect::kNone)
      mender_.permits->Permit(file, effect, is_safe);
  }

  Status Mend(ManifestEntry& entry, const EntryRecord& record,
              const iceberg::ManifestReader* layout) {
    ContentFile& file = entry.file;
    const findings::Edit* new_vector = nullptr;
    std::vector<const findings::Edit*> statistics;
    for (const findings::Fault& fault : record.faults) {
      if (!selection_.Takes(fault.finding)) continue;
      for (const findings::Edit& edit : fault.edits) {
        if (edit.field == EntryField::kVector) {
          new_vector = &edit;  // A merge comes after a vector's own mending, and includes it.
        } else if (findings::IsStatistic(edit.field)) {
          statistics.push_back(&edit);
        } else if (!SetField(file, edit)) {
          return Undecodable(file);
        } else if (edit.field == EntryField::kPartition && layout != nullptr) {
          const iceberg::BoundSpec* spec = mender_.access.table->FindSpec(file.spec_id);
          if (spec == nullptr || !layout->decoder().CanCompare(*spec)) layout = nullptr;
        }
      }
    }
    if (!findings::SetStatistics(file, statistics)) return Undecodable(file);
    if (new_vector == nullptr) return visit_({entry, layout});

    formats::DeletionVector vector;
    if (formats::DeletionVector::Decode(new_vector->after.value_or(""), vector) !=
            formats::VectorState::kSound ||
        !file.referenced_data_file) {
      return Corrupt("the new vector for {} does not decode", file.path);
    }
    const formats::PuffinFile puffin = formats::WritePuffinFile(vector, *file.referenced_data_file);
    const std::string path = fmt::format("{}-{}.puffin", mender_.vector_prefix, vectors_++);
    file.path = path;
    file.size_bytes = std::ssize(puffin.bytes);
    file.record_count = vector.cardinality();
    file.content_offset = puffin.blob_offset;
    file.content_size_bytes = puffin.blob_length;
    file.split_offsets = {};
    return visit_({entry, layout, puffin.bytes});
  }

  const Mender& mender_;
  const findings::Selection& selection_;
  const Mender::Visitor& visit_;
  int64_t vectors_ = 0;
};

}  // namespace

std::vector<const Source*> Recipe::sources() const {
  std::vector<const Source*> all;
  if (own) all.push_back(&*own);
  for (const Source& other : others) all.push_back(&other);
  return all;
}

int64_t Recipe::live_files() const {
  int64_t sum = 0;
  for (const Source* source : sources()) sum += source->live_files;
  return sum;
}

Status Mender::Run(const Recipe& recipe, const Visitor& visit) const {
  Mending mending(*this, visit);
  if (recipe.own) CAULK_TRY(mending.Carry(*recipe.own, &reader));
  for (const Source& other : recipe.others) CAULK_TRY(mending.Carry(other, nullptr));
  return {};
}

Status ForEachResolved(Storage& storage, Progress& progress, const ManifestFile& manifest,
                       iceberg::ManifestReader& reader,
                       const std::function<Status(ManifestEntry&)>& visit) {
  Status visited;
  Status status = reader.Open(storage, manifest);
  if (status.ok()) {
    status = reader.ForEachLive([&](ManifestEntry& entry) {
      entry.file.first_row_id = iceberg::FirstRowId(manifest, entry);
      visited = progress.Advance(0);
      return visited = visited.ok() ? visit(entry) : visited;
    });
  }
  return visited.ok() && status.Is(ErrorKind::kCorrupt)
             ? status.error().While("reading", manifest.path)
             : status;
}

Status ForEachFix(const Recipe& recipe, const TaskBlocks& blocks,
                  const std::function<Status(EntryRecord&)>& visit) {
  for (const Source* source : recipe.sources()) {
    for (FixStream fixes(*source, blocks);; fixes.Pop()) {
      CAULK_ASSIGN(EntryRecord * record, fixes.Peek());
      if (record == nullptr) break;
      CAULK_TRY(visit(*record));
    }
  }
  return {};
}

}  // namespace caulk::plan
