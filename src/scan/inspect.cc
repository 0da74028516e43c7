// Streams a unit's entries in batches: asks for all their files' tails at once, has each examined
// as its tail arrives, and then, in entry order, writes records and facts and keeps count.

#include "scan/inspect.h"

#include "base/text.h"
#include "evidence/examiner.h"
#include "findings/blocks.h"
#include "iceberg/manifest_header.h"
#include "iceberg/manifest_reader.h"
#include "rules/entry/entry.h"
#include "scan/carryover.h"
#include "scan/facts.h"
#include "scan/memo.h"
#include "scan/rescue.h"

namespace caulk::scan {
namespace {

using findings::BlockSink;
using findings::EncodePartition;
using findings::ManifestContents;
using findings::Sighting;
using iceberg::Content;
using iceberg::ContentFile;
using iceberg::ManifestEntry;

constexpr size_t kLocalBatch = 64;  // Stays in the processor's cache.
constexpr size_t kRemoteBatch = 1024;
constexpr size_t kFirstBatch = 16;  // Teaches the examiner how long this table's footers are.
constexpr int kRemoteRescuers = 4;

}  // namespace

class Inspector::Impl {
 public:
  Impl(const evidence::TableAccess& access, const Runtime& runtime, const ScanInput& input)
      : access_(access),
        runtime_(runtime),
        input_(input),
        scope_(input.scope),
        has_deletes_(input.has_deletes()),
        batch_size_(IsRemote(access, input) ? kRemoteBatch : kLocalBatch) {
    // Scanning rows takes long, and a few big files can all be in one unit.
    const auto units = static_cast<int>(std::clamp<size_t>(input.units, 1, INT16_MAX));
    const int lanes = scope_.depth == Depth::kData
                          ? std::min(runtime.threads, (4 * runtime.threads + units - 1) / units)
                          : 1;
    for (int lane = 0; lane < lanes; ++lane)
      lanes_.push_back(std::make_unique<Lane>(access, scope_, *runtime.progress));
  }

  Result<Output> Run(const Unit& unit) {
    BlockSink records(runtime_.blocks, PartitionOf(input_, Block::kRecords, unit.slot));
    BlockSink facts(runtime_.blocks, PartitionOf(input_, Block::kFacts, unit.slot));
    records_ = &records;
    facts_ = &facts;
    output_ = {};
    rules::PartitionLoads loads;
    for (const Slice& slice : unit.slices) {
      ref_ = {unit.index, slice.manifest};
      manifest_ = &input_.manifests[slice.manifest];
      slice_ = {};
      if (runtime_.carryover != nullptr) {
        CAULK_TRY(CarrySlice(slice));
        continue;
      }
      CAULK_TRY(TakeSlice(slice));
      output_.slices.push_back(std::move(slice_.contents));
      output_.needs_settling.push_back(slice_.needs_settling ? 1 : 0);
      MergeLoads(slice_.partitions, loads);
    }
    if (!loads.empty()) {
      CAULK_ASSIGN(output_.loads, StoreLoads(runtime_.blocks,
                                             PartitionOf(input_, Block::kLoads, unit.slot), loads));
    }
    std::vector<findings::RowIdRanges*> row_ids;
    row_ids.reserve(output_.slices.size());
    for (ManifestContents& slice : output_.slices) row_ids.push_back(&slice.row_ids);
    CAULK_ASSIGN(
        output_.row_ids,
        SetAside(runtime_.blocks, PartitionOf(input_, Block::kRowIds, unit.slot), row_ids));
    CAULK_ASSIGN(output_.records, records.Finish());
    CAULK_ASSIGN(output_.facts, facts.Finish());
    return std::move(output_);
  }

 private:
  struct Item {
    bool counts = false;
    bool selected = false;
    bool sampled = false;
    bool was_read = false;
    Examination examination;
  };

  Memo::Subject SubjectOf(const Slice& slice) const {
    const storage::Overlay::Layers& layers = access_.storage->layers();
    const bool is_as_stored = !input_.only_entries.contains(slice.manifest) &&
                              !layers.sources.contains(manifest_->path) &&
                              !layers.held.contains(manifest_->path);
    return {*manifest_, slice.bytes, has_deletes_, is_as_stored};
  }

  /// Fills `slice_`. Any failure but an interruption is the manifest's.
  Status TakeSlice(const Slice& slice) {
    Status status =
        runtime_.memo != nullptr ? RecallSlice(slice) : InspectSlice(slice, slice_.contents);
    if (status.Is(ErrorKind::kInterrupted)) return status;
    if (!status.ok()) slice_.contents.failure = status.error();
    return {};
  }

  Status CarrySlice(const Slice& slice) {
    const Memo::Subject subject = SubjectOf(slice);
    Carryover::Slice result = runtime_.carryover->Find(subject);
    if (result != nullptr) {
      CAULK_TRY(ReplayRecords(*result));
    } else {
      CAULK_TRY(TakeSlice(slice));
      result = runtime_.carryover->Keep(subject, std::move(slice_));
    }
    output_.slices.push_back(result->contents);
    output_.needs_settling.push_back(result->needs_settling ? 1 : 0);
    output_.carried.push_back(std::move(result));
    return {};
  }

  Status RecallSlice(const Slice& slice) {
    CAULK_ASSIGN(const std::unique_ptr<SliceMemo> memo, runtime_.memo->Begin(SubjectOf(slice)));
    if (const SliceResult* known = memo->Known()) return Replay(*known);
    memo_ = memo.get();
    const Status status = InspectSlice(slice, slice_.contents);
    memo_ = nullptr;
    if (!status.ok()) slice_.contents.failure = status.error();
    memo->Finish(slice_);
    return status;
  }

  Status Replay(const SliceResult& known) {
    slice_ = {known.contents, {}, known.partitions, known.needs_settling};
    slice_.contents.opened = 0;
    for (Fact fact : FactsIn(known.facts)) {
      fact.ref = {ref_.unit, ref_.manifest, fact.ref.position};
      Emit(fact);
    }
    return ReplayRecords(known);
  }

  Status ReplayRecords(const SliceResult& known) {
    for (findings::EntryRecord record : known.records) {
      record.ref = {ref_.unit, ref_.manifest, record.ref.position};
      records_->Add(record);
    }
    return runtime_.progress->Advance(known.contents.stats.live_files());
  }

  Status InspectSlice(const Slice& slice, ManifestContents& contents) {
    const iceberg::BoundSpec* listed = access_.table->FindSpec(manifest_->spec_id);
    if (listed == nullptr)
      return Corrupt("it is listed under partition spec {}, which the table lacks",
                     manifest_->spec_id);
    CAULK_TRY(reader_.Open(*access_.storage, *manifest_, slice.bytes));
    spec_ = TupleSpec(*access_.table, *manifest_, reader_.decoder());
    contents.size_bytes = reader_.size_bytes();
    contents.has_all_field_ids = reader_.decoder().has_all_field_ids();
    contents.tuple_fits_a_spec = spec_ != nullptr;
    contents.tuple_is_comparable = spec_ != nullptr && reader_.decoder().CanCompare(*spec_);
    is_comparable_ = contents.tuple_is_comparable;
    if (slice.bytes.begin == 0) InspectHeader(contents);
    while (true) {
      CAULK_ASSIGN(const std::span<ManifestEntry> batch,
                   reader_.Next(items_.empty() ? kFirstBatch : batch_size_));
      if (batch.empty()) return {};
      const int64_t live_before = contents.stats.live_files();
      CAULK_TRY(ExamineBatch(batch));
      for (size_t i = 0; i < batch.size(); ++i) {
        const ManifestEntry& entry = batch[i];
        if (items_[i].counts) {
          contents.stats.Add(entry, is_comparable_ && spec_ == listed ? listed : nullptr);
          if (entry.is_live()) Conclude(entry, items_[i], contents);
        } else if (entry.is_live()) {
          contents.row_ids.Add(entry, std::nullopt);
        }
      }
      CAULK_TRY(runtime_.progress->Advance(contents.stats.live_files() - live_before));
    }
  }

  void InspectHeader(ManifestContents& contents) {
    const formats::AvroHeader& header = reader_.header();
    if (header.metadata != last_header_) {
      last_header_ = header.metadata;
      malformed_key_ = iceberg::MalformedKey(header);
    }
    contents.header = {std::string(malformed_key_), ParseInt(header.Get("partition-spec-id")),
                       ParseInt(header.Get("format-version")), std::string(header.Get("content"))};
    if (spec_ == nullptr) return;
    contents.mistyped_field = reader_.decoder().FirstMistyped(*spec_);
    contents.retypable_field = reader_.decoder().FirstRetypable(*spec_);
  }

  Status ExamineBatch(std::span<ManifestEntry> batch) {
    if (items_.size() < batch.size()) items_.resize(batch.size());
    requested_.clear();
    for (size_t i = 0; i < batch.size(); ++i) {
      const ContentFile& file = batch[i].file;
      Item& item = items_[i];
      item.examination = {};
      item.was_read = false;
      item.counts = input_.Counts(ref_.manifest, batch[i].position);
      item.selected = item.counts && batch[i].is_live() &&
                      scope_.Selects(file, spec_, access_.storage_options.map_prefix);
      item.sampled = item.selected && scope_.Samples(batch[i]);
      if (item.sampled && scope_.depth > Depth::kMetadata) {
        requested_.push_back(i);
      } else if (item.selected) {
        CAULK_TRY(lanes_[0]->Examine(file, spec_, is_comparable_, nullptr, item.examination));
      }
    }
    if (memo_ == nullptr) return ReadFiles(batch);
    CAULK_TRY(AskMemo(batch));
    const Status status = ReadFiles(batch);
    memo_->Tell(questions_);
    return status;
  }

  /// Leaves in `requested_` the files that the memo wants read.
  Status AskMemo(std::span<ManifestEntry> batch) {
    questions_.clear();
    for (const size_t i : requested_) {
      const ContentFile& file = batch[i].file;
      questions_.push_back({&file, ExaminationKey(file, spec_, is_comparable_),
                            lanes_[0]->TailBytes(file), &items_[i].examination});
    }
    CAULK_TRY(memo_->Ask(questions_));
    size_t kept = 0;
    for (size_t n = 0; n < questions_.size(); ++n) {
      const size_t i = requested_[n];
      if (questions_[n].answer == Question::Answer::kRead) requested_[kept++] = i;
      if (questions_[n].answer != Question::Answer::kLeave) continue;
      items_[i].sampled = false;
      CAULK_TRY(
          lanes_[0]->Examine(batch[i].file, spec_, is_comparable_, nullptr, items_[i].examination));
    }
    requested_.resize(kept);
    return {};
  }

  Status ReadFiles(std::span<ManifestEntry> batch) {
    // Only a repair and a memo need to know when a file was last changed.
    const bool needs_times = scope_.for_repair || memo_ != nullptr;
    requests_.clear();
    for (const size_t i : requested_) {
      const ContentFile& file = batch[i].file;
      requests_.push_back(
          {file.path, lanes_[0]->TailBytes(file), needs_times ? 0 : file.size_bytes});
      items_[i].was_read = scope_.depth >= Depth::kFooters;
    }
    if (lanes_.size() == 1) {
      CAULK_TRY(ExamineFiles(batch, 0, requests_.size(), *lanes_[0]));
    } else {
      CAULK_TRY(ParallelFor(requests_.size(), static_cast<int>(lanes_.size()),
                            [&](size_t request, int lane) {
                              return ExamineFiles(batch, request, 1, *lanes_[lane]);
                            }));
    }
    return RescueLost(batch);
  }

  Status RescueLost(std::span<ManifestEntry> batch) {
    std::vector<size_t> lost;
    for (const size_t i : requested_) {
      const findings::Faults& faults = items_[i].examination.faults;
      if (!faults.empty() && rules::FindLoss(faults) != nullptr) lost.push_back(i);
    }
    if (lost.empty()) return {};
    const int threads = batch_size_ == kRemoteBatch ? kRemoteRescuers : 1;
    rescuers_.resize(threads);
    return ParallelFor(lost.size(), threads, [&](size_t n, int thread) {
      if (!rescuers_[thread])
        rescuers_[thread] = std::make_unique<Rescuer>(access_, scope_, *runtime_.progress);
      return rescuers_[thread]->Rescue(batch[lost[n]].file, spec_, is_comparable_,
                                       items_[lost[n]].examination);
    });
  }

  Status ExamineFiles(std::span<ManifestEntry> batch, size_t first, size_t count, Lane& lane) {
    Status status;
    access_.storage->ReadTails(std::span(requests_).subspan(first, count),
                               [&](size_t index, const Result<FileTail>& tail) {
                                 if (!status.ok()) return;
                                 const size_t i = requested_[first + index];
                                 status = lane.Examine(batch[i].file, spec_, is_comparable_, &tail,
                                                       items_[i].examination);
                               });
    return status;
  }

  void Conclude(const ManifestEntry& entry, Item& item, ManifestContents& contents) {
    const ContentFile& file = entry.file;
    Examination& examination = item.examination;
    ref_.position = entry.position;
    const int64_t true_rows = examination.true_rows.value_or(file.record_count);
    Count(entry, item, true_rows, contents);
    EmitFacts(entry, examination);
    if (examination.faults.empty()) return;
    findings::EntryRecord record = findings::EntryRecord::Blank(entry, ref_, spec_);
    record.sighting = examination.sighting;
    if (record.sighting == Sighting::kSeen) record.info = examination.info;
    record.true_rows = true_rows;
    record.faults = examination.faults.Take();
    contents.restorable += std::ranges::count_if(
        record.faults, [](const findings::Fault& fault) { return fault.restore.has_value(); });
    records_->Add(record);
    if (memo_ != nullptr) slice_.records.push_back(std::move(record));
  }

  void Count(const ManifestEntry& entry, const Item& item, int64_t true_rows,
             ManifestContents& contents) const {
    const ContentFile& file = entry.file;
    const bool is_data = file.content == Content::kData;
    contents.has_unknown_fields |= entry.has_unknown_fields;
    contents.has_key_metadata |= file.key_metadata.has_value();
    contents.mixes_content |= file.is_misfiled;
    contents.unvouched += item.examination.remarks.has_unvouched_bound ? 1 : 0;
    contents.has_blank_identity |= item.examination.remarks.has_blank_identity;
    contents.unsequenced += entry.sequence_number ? 0 : 1;
    contents.selected += item.selected ? 1 : 0;
    contents.examined += item.sampled ? 1 : 0;
    contents.missing += item.examination.sighting == Sighting::kMissing ? 1 : 0;
    contents.unreadable += item.examination.faults.Find(FindingKind::kFileUnreadable) ? 1 : 0;
    if (is_data && manifest_->first_row_id) contents.row_ids.Add(entry, true_rows);
    const bool seen = item.examination.sighting == Sighting::kSeen;
    contents.opened += seen && item.was_read ? 1 : 0;
    contents.corrected.Add(
        {.status = entry.status,
         .file = {.content = file.content,
                  .format = file.format,
                  .record_count = true_rows,
                  .size_bytes = seen ? item.examination.info.size_bytes : file.size_bytes,
                  .content_size_bytes = file.content_size_bytes}},
        nullptr);
  }

  void Emit(const Fact& fact) {
    const std::string_view bytes(reinterpret_cast<const char*>(&fact), sizeof fact);
    if (runtime_.carryover == nullptr) facts_->AddBytes(bytes);
    if (memo_ != nullptr) slice_.facts += bytes;
  }

  void EmitFacts(const ManifestEntry& entry, Examination& examination) {
    const ContentFile& file = entry.file;
    const int64_t sequence_number = entry.sequence_number.value_or(0);
    const bool looks_overwritten = rules::LooksOverwritten(examination.faults);
    const findings::Edit* move = examination.faults.Find(findings::EntryField::kPartition);
    slice_.needs_settling |= looks_overwritten || move != nullptr;
    if (!has_deletes_) return Emit(Fact::About(file.path, Role::kDataFile, entry, ref_, 0));
    const uint64_t partition =
        rules::HashPartition(EncodePartition(spec_ ? spec_->id : file.spec_id, file.partition));
    if (file.content != Content::kData) return EmitDeleteFacts(entry, examination, partition);

    Fact fact = Fact::About(file.path, Role::kDataFile, entry, ref_, partition);
    fact.wants_deletes = looks_overwritten;
    Emit(fact);
    slice_.partitions[partition].Merge({.oldest_data = sequence_number});
    if (move == nullptr) return;
    const uint64_t destination = rules::HashPartition(move->after.value_or(""));
    Emit(Fact::About(file.path, Role::kMovedTo, entry, ref_, destination));
    slice_.partitions[destination].Merge({.oldest_data = sequence_number});
  }

  void EmitDeleteFacts(const ManifestEntry& entry, const Examination& examination,
                       uint64_t partition) {
    const ContentFile& file = entry.file;
    const auto emit = [&](std::string_view path, Role role, size_t names) {
      Fact fact = Fact::About(path, role, entry, ref_, partition);
      fact.names = static_cast<uint32_t>(names);
      Emit(fact);
    };
    emit(file.path, Role::kDeleteFile, 1);
    for (const std::string& path : examination.row_paths) {
      emit(path, examination.all_row_paths ? Role::kRow : Role::kSomeRow,
           examination.row_paths.size());
    }
    if (const auto target = file.SingleTarget())
      return emit(*target, file.IsDeletionVector() ? Role::kVector : Role::kTarget, 1);

    const int64_t sequence_number = entry.sequence_number.value_or(0);
    const bool by_position = file.content == Content::kPositionDeletes;
    const bool is_global = !by_position && access_.table->FindSpec(file.spec_id)->IsUnpartitioned();
    slice_.partitions[is_global ? rules::HashPartition(rules::kEveryPartition) : partition]
        .deletes.push_back(
            {sequence_number, file.record_count, !by_position, examination.all_row_paths});
    slice_.needs_settling = true;
    const auto lower = file.lower_bounds.Find(iceberg::kDeletePathId);
    const auto upper = file.upper_bounds.Find(iceberg::kDeletePathId);
    if (!by_position || !lower || !upper) return;
    emit(*lower, Role::kBound, 2);
    emit(*upper, Role::kBound, 2);
  }

  const evidence::TableAccess& access_;
  const Runtime& runtime_;
  const ScanInput& input_;
  const findings::Scope& scope_;
  const bool has_deletes_;
  const size_t batch_size_;
  iceberg::ManifestReader reader_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<std::unique_ptr<Rescuer>> rescuers_;
  std::vector<Item> items_;
  std::vector<FileRequest> requests_;
  std::vector<size_t> requested_;  // The batch index of each request.
  std::vector<Question> questions_;

  Properties last_header_;  // Most manifests have the same.
  std::string_view malformed_key_;

  // Of the unit, slice and entry at hand.
  BlockSink* records_ = nullptr;
  BlockSink* facts_ = nullptr;
  Output output_;
  SliceResult slice_;
  SliceMemo* memo_ = nullptr;
  const iceberg::ManifestFile* manifest_ = nullptr;
  const iceberg::BoundSpec* spec_ = nullptr;
  bool is_comparable_ = false;
  EntryRef ref_;
};

Inspector::Inspector(const evidence::TableAccess& access, const Runtime& runtime,
                     const Input& input)
    : impl_(std::make_unique<Impl>(access, runtime, input)) {}
Inspector::~Inspector() = default;
Result<Inspector::Output> Inspector::Run(const Unit& unit) { return impl_->Run(unit); }

}  // namespace caulk::scan
