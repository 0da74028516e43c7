// Inspects the list's entries, and looks for whatever is lost. If that turns up other manifests or
// entries, it inspects again with them, so that they are checked like any other. Then it settles,
// and has the manifests, the snapshot and the table judged.

#include "scan/snapshot_check.h"

#include "base/parallel.h"
#include "base/text.h"
#include "findings/blocks.h"
#include "scan/adopt.h"
#include "scan/pipeline.h"

namespace caulk::scan {
namespace {

using findings::ManifestContents;
using findings::Remedy;
using iceberg::ManifestFile;
using iceberg::ManifestList;
using iceberg::Snapshot;
using rules::Wholeness;

constexpr int kRemoteThreads = 16;  // They mostly wait.

class Checker {
 public:
  Checker(SnapshotCheck& check, const Snapshot& snapshot, const CheckRequest& request)
      : check_(check),
        access_(check.access),
        progress_(*request.progress),
        snapshot_(snapshot),
        request_(request) {}

  Status Run() {
    CAULK_TRY(Check());
    check_.faults.insert(check_.faults.end(), later_faults_.begin(), later_faults_.end());
    return {};
  }

 private:
  Status Check() {
    CAULK_ASSIGN(const bool has_list, FindList());
    if (!has_list) return {};
    CAULK_TRY(InspectList(request_.engine ? nullptr : request_.journal));
    if (check_.faults.empty() && !request_.only_manifests) {
      CAULK_ASSIGN(const bool goes_on, CompleteList());
      if (!goes_on) return {};
    }
    CAULK_TRY(FindLostEntries());
    CAULK_ASSIGN(check_.records, Settle(access_, check_.runtime, input_, inspection_,
                                        {IsPartial(), SummaryCountsTrueRows(), HasBlankIdentity()},
                                        /*keep_facts=*/request_.journal != nullptr));
    if (!request_.only_manifests) {
      CAULK_ASSIGN(row_ids_, GatherRowIds(check_.runtime, input_, inspection_));
    }
    check_.manifests = std::move(input_.manifests);
    check_.stand_ins = input_.only_entries.size();
    check_.contents = std::move(inspection_.contents);
    check_.list_has_unknown_fields = list_.has_unknown_fields;
    return Judge();
  }

  /// False if it is lost, and nothing proves its contents.
  Result<bool> FindList() {
    Result<ManifestList> own = iceberg::ReadManifestsOf(*access_.storage, snapshot_);
    // The list outlives the metadata file, which the next commit may prune.
    check_.runtime.witness = own.ok() ? snapshot_.manifest_list : check_.metadata_location;
    if (own.ok()) {
      list_ = *std::move(own);
      std::erase_if(list_.manifests, [&](const ManifestFile& manifest) {
        return request_.only_manifests && !request_.only_manifests->contains(manifest.path);
      });
      return true;
    }
    if (own.Is(ErrorKind::kInterrupted)) return own.error();
    const bool encrypted = own.Is(ErrorKind::kCorrupt) && access_.metadata().has_encryption;
    std::optional<evidence::ListSearch> search;
    if (IsLoss(own.error()) && !encrypted) {
      CAULK_ASSIGN(search, SearchList(own.Is(ErrorKind::kNotFound), nullptr));
    }
    if (search && IsProven(search->copies)) {
      rules::JudgeLostList(access_.metadata(), snapshot_, own.error(), &*search, later_faults_);
      CAULK_TRY(ReadCopyOfList(*search->copies.restore));
      return true;
    }
    rules::JudgeLostList(access_.metadata(), snapshot_, own.error(), search ? &*search : nullptr,
                         check_.faults);
    if (!search || !search->proven) return false;
    list_ = *std::move(search->proven);
    return true;
  }

  static bool IsProven(const evidence::CopySearch& copies) {
    return copies.restore && copies.restore->is_proven;
  }

  Result<evidence::ListSearch> SearchList(bool is_missing, const ManifestList* remains) {
    CAULK_ASSIGN(evidence::CopySearch copies,
                 evidence::SearchListCopies(*access_.storage, check_.scope.restore_from, snapshot_,
                                            is_missing, remains));
    evidence::ListSearch search;
    if (!copies.restore) {
      CAULK_ASSIGN(search, evidence::SearchList(access_, progress_, snapshot_, remains));
    }
    search.copies = std::move(copies);
    return search;
  }

  Status ReadCopyOfList(const findings::Restore& restore) {
    access_.storage->Redirect(snapshot_.manifest_list, restore.source);
    CAULK_ASSIGN(list_, iceberg::ReadManifestsOf(*access_.storage, snapshot_));
    return {};
  }

  bool IsLost(size_t manifest) const {
    return rules::IsLost(*access_.table, input_.manifests[manifest],
                         inspection_.contents[manifest]) ||
           wholeness_[manifest] == Wholeness::kCut;
  }

  bool IsMissing(size_t manifest) const {
    const std::optional<Error>& failure = inspection_.contents[manifest].failure;
    return failure && failure->kind == ErrorKind::kNotFound;
  }

  /// Goes on with the proven copies of lost manifests, and notes the other lost ones.
  Status ReadCopiesOfManifests() {
    searches_.clear();
    std::vector<size_t> lost;
    for (size_t i = 0; i < input_.manifests.size(); ++i) {
      if (IsLost(i) && access_.table->FindSpec(input_.manifests[i].spec_id) != nullptr)
        searches_[lost.emplace_back(i)] = {};
    }
    CAULK_TRY(ParallelFor(lost.size(), check_.runtime.threads, [&](size_t n, int) -> Status {
      const size_t i = lost[n];
      CAULK_ASSIGN(searches_.at(i).copies,
                   evidence::SearchManifestCopies(access_, check_.scope.restore_from,
                                                  input_.manifests[i], IsMissing(i)));
      return progress_.Advance(0);
    }));
    std::set<uint32_t> restored;
    for (const auto& [i, search] : searches_) {
      if (!IsProven(search.copies)) continue;
      rules::JudgeLostManifest({*access_.table, snapshot_, input_.manifests[i],
                                inspection_.contents[i], i, wholeness_[i], search},
                               later_faults_);
      later_faults_.back().manifest = -1;  // The list may yet change.
      access_.storage->Redirect(input_.manifests[i].path, search.copies.restore->source);
      restored.insert(i);
    }
    if (restored.empty()) return {};
    for (const uint32_t i : restored) searches_.erase(i);
    CAULK_TRY(InspectMore(access_, check_.runtime, input_, restored, inspection_));
    wholeness_ = rules::JudgeWholeness(snapshot_, input_.manifests, inspection_.contents);
    return {};
  }

  Status InspectList(const std::shared_ptr<checkpoint::BlockStore>& journal) {
    input_ = {.manifests = std::move(list_.manifests), .scope = check_.scope};
    if (request_.threads <= 0 && IsRemote(access_, input_) && check_.scope.depth < Depth::kData)
      check_.runtime.threads = std::max(check_.runtime.threads, kRemoteThreads);
    CAULK_ASSIGN(inspection_, Inspect(access_, check_.runtime, input_, journal));
    wholeness_ = rules::JudgeWholeness(snapshot_, input_.manifests, inspection_.contents);
    return ReadCopiesOfManifests();
  }

  /// Looks for manifests that the list lacks. False if the branch is to go back instead.
  Result<bool> CompleteList() {
    std::vector<iceberg::Totals> held;
    int64_t true_rows = 0;
    for (size_t i = 0; i < input_.manifests.size(); ++i) {
      const ManifestContents& contents = inspection_.contents[i];
      // What a manifest has lost is a fault of that manifest.
      const bool is_lost = contents.failure || wholeness_[i] == Wholeness::kCut;
      if (is_lost && !input_.manifests[i].added.files) return true;
      held.push_back(is_lost ? evidence::ListedTotals(input_.manifests[i]) : contents.stats.totals);
      true_rows =
          WrappingAdd(true_rows, (is_lost ? held.back() : contents.corrected.totals).records);
    }
    CAULK_ASSIGN(shortfall_, LookForShortfall(access_, progress_, snapshot_, input_.manifests, held,
                                              true_rows));
    if (!shortfall_) return true;
    if (shortfall_->culprit == &snapshot_) {
      list_.manifests = input_.manifests;
      CAULK_ASSIGN(list_search_, SearchList(/*is_missing=*/false, &list_));
    }
    if (IsProven(list_search_.copies)) {
      rules::JudgeShortfall(access_.metadata(), snapshot_, *std::exchange(shortfall_, {}),
                            list_search_, later_faults_);
      CAULK_TRY(ReadCopyOfList(*list_search_.copies.restore));
      CAULK_TRY(InspectList(nullptr));
      return true;
    }
    if (list_search_.proven) {
      list_ = *list_search_.proven;
      CAULK_TRY(InspectList(nullptr));
      return true;
    }
    rules::JudgeShortfall(access_.metadata(), snapshot_, *shortfall_, list_search_, check_.faults);
    return check_.faults.back().remedy.action != Remedy::kRollBack;
  }

  /// Whether listing the files again is safe is known only once they have been checked.
  Status JudgeCompletedList() {
    CAULK_TRY(check_.ForEachRecord([&](const findings::EntryRecord& record) {
      for (const findings::Fault& fault : record.faults) {
        shortfall_->would_double |=
            fault.finding.kind == FindingKind::kFileDuplicate ||
            (fault.finding.kind == FindingKind::kDeletionVectorDuplicate &&
             fault.finding.fix != FixSafety::kSafe) ||
            (fault.finding.kind == FindingKind::kFileOverwritten && fault.rests_on_peers);
      }
      return Status::Ok();
    }));
    rules::JudgeShortfall(access_.metadata(), snapshot_, *shortfall_, list_search_, check_.faults);
    return {};
  }

  /// Searches for the entries of each lost manifest, and takes in those that stand in for them.
  Status FindLostEntries() {
    for (auto& [i, search] : searches_) {
      if (search.copies.restore) continue;
      evidence::CopySearch copies = std::move(search.copies);
      CAULK_ASSIGN(search, evidence::SearchManifest(access_, progress_, snapshot_, input_.manifests,
                                                    input_.manifests[i], IsMissing(i)));
      search.copies = std::move(copies);
    }
    // Only what no live entry names may be adopted, so every manifest must have answered.
    bool knows_all = true;
    for (size_t i = 0; i < input_.manifests.size(); ++i)
      knows_all &=
          searches_.contains(i) ? !searches_[i].copies.restore : !inspection_.contents[i].failure;
    if (request_.adopts && knows_all)
      CAULK_TRY(Adopt(
          {access_, check_.runtime, snapshot_, input_.manifests, inspection_, request_.named_files},
          searches_, later_faults_));
    return InspectStandIns();
  }

  Status InspectStandIns() {
    const size_t listed = input_.manifests.size();
    std::vector<size_t> replaced;
    for (auto& [i, search] : searches_) {
      const bool is_whole = search.IsWhole(input_.manifests[i]);
      // One that was cut where a block ends is its own remains.
      if (!is_whole && search.has_only_remains && !inspection_.contents[i].failure)
        search.salvage.clear();
      if (is_whole || !search.salvage.empty()) replaced.push_back(i);
      for (findings::Salvage& salvage : search.salvage) {
        salvage.checked_as = static_cast<uint32_t>(input_.manifests.size());
        input_.only_entries[*salvage.checked_as] = salvage.positions;
        input_.manifests.push_back(salvage.manifest);
      }
    }
    CAULK_TRY(InspectMore(access_, check_.runtime, input_, {}, inspection_));
    for (size_t i = listed; i < input_.manifests.size(); ++i) {
      if (const auto& failure = inspection_.contents[i].failure) return *failure;
    }
    for (const size_t i : replaced) {
      std::optional<Error>& failure = inspection_.contents[i].failure;
      if (!failure) failure = Corrupt("it is cut short");
    }
    return {};
  }

  bool LacksEntries(size_t manifest) const {
    return manifest < wholeness_.size() &&
           (inspection_.contents[manifest].failure || wholeness_[manifest] != Wholeness::kWhole);
  }

  bool IsPartial() const {
    for (size_t i = 0; i < inspection_.contents.size(); ++i) {
      const ManifestContents& contents = inspection_.contents[i];
      if (searches_.contains(i) && searches_.at(i).IsWhole(input_.manifests[i])) continue;
      if (LacksEntries(i) || !contents.tuple_is_comparable || contents.mixes_content ||
          contents.unsequenced > 0) {
        return true;
      }
    }
    return request_.only_manifests || (shortfall_ && !list_search_.proven);
  }

  bool SummaryCountsTrueRows() const {
    iceberg::Totals totals;
    for (const ManifestContents& contents : inspection_.contents)
      totals.Add(contents.corrected.totals);
    return ParseInt(snapshot_.Summary("total-records")) == totals.records;
  }

  bool HasBlankIdentity() const {
    return std::ranges::any_of(inspection_.contents, &ManifestContents::has_blank_identity);
  }

  Result<bool> IsSound(const std::vector<findings::Salvage>& salvage) const {
    const findings::Scope& scope = check_.scope;
    bool sound = scope.depth >= Depth::kFooters && scope.column_metrics;
    for (const findings::Salvage& part : salvage) {
      const ManifestContents& contents = check_.contents[*part.checked_as];
      sound &= contents.examined == contents.stats.live_files();
    }
    CAULK_TRY(check_.ForEachRecord([&](const findings::EntryRecord& record) {
      if (std::ranges::count(salvage, record.ref.manifest, &findings::Salvage::checked_as) == 0)
        return Status::Ok();
      for (const findings::Fault& fault : record.faults)
        sound &=
            fault.finding.severity != Severity::kError || fault.finding.fix == FixSafety::kSafe;
      return Status::Ok();
    }));
    return sound;
  }

  Status Judge() {
    if (list_search_.proven) CAULK_TRY(JudgeCompletedList());
    bool lacks_files = shortfall_.has_value();
    for (size_t i = 0; i < check_.list().size(); ++i) {
      rules::ManifestSubject subject{*access_.table,     snapshot_, check_.manifests[i],
                                     check_.contents[i], i,         wholeness_[i]};
      if (searches_.contains(i)) subject.search = std::move(searches_[i]);
      subject.is_named =
          check_.scope.Names(check_.manifests[i].path, access_.storage_options.map_prefix);
      if (subject.search.predates_a_repair) {
        CAULK_ASSIGN(subject.salvage_is_sound, IsSound(subject.search.salvage));
      }
      lacks_files |= subject.contents.failure || subject.wholeness == Wholeness::kCut;
      rules::JudgeManifest(subject, check_.faults);
    }
    if (request_.only_manifests) return {};
    const iceberg::TableMetadata& table = access_.metadata();
    const rules::SnapshotSubject subject{
        table, snapshot_, check_.manifests, check_.contents, list_.has_all_field_ids, lacks_files};
    rules::JudgeListForm(subject, check_.faults);
    rules::JudgeTotals(subject, check_.faults);
    rules::RowIdJudge judge(subject, check_.faults);
    CAULK_TRY(row_ids_.ForEach([&](const findings::RowIdClaim& claim) { judge.See(claim); }));
    check_.row_id_end = judge.Finish();
    return {};
  }

  SnapshotCheck& check_;
  const evidence::TableAccess& access_;
  Progress& progress_;
  const Snapshot& snapshot_;
  const CheckRequest& request_;

  ManifestList list_;
  ScanInput input_;
  Inspection inspection_;
  findings::RowIdClaims row_ids_;
  std::vector<Wholeness> wholeness_;  // Parallel to the list.
  std::map<size_t, evidence::ManifestSearch> searches_;
  std::optional<rules::Shortfall> shortfall_;
  evidence::ListSearch list_search_;    // For the shortfall.
  findings::TableFaults later_faults_;  // They do not stand in the way of the check.
};

}  // namespace

bool SnapshotCheck::FoundMissing() const {
  return std::ranges::any_of(contents, [](const ManifestContents& c) { return c.missing > 0; }) ||
         std::ranges::any_of(faults, [](const findings::TableFault& fault) {
           return fault.finding.kind == FindingKind::kManifestMissing ||
                  fault.finding.kind == FindingKind::kManifestListMissing;
         });
}

bool SnapshotCheck::HasLostMetadata() const {
  return std::ranges::any_of(faults, [](const findings::TableFault& fault) {
    return fault.finding.kind == FindingKind::kMetadataMissing;
  });
}

Status SnapshotCheck::ForEachRecord(
    const std::function<Status(findings::EntryRecord&)>& visit) const {
  for (const checkpoint::Receipt& block : records) {
    CAULK_TRY(findings::ForEachRecord(block, runtime.blocks, [&](findings::EntryRecord& record) {
      return contents[record.ref.manifest].failure ? Status() : visit(record);
    }));
  }
  return {};
}

evidence::TableAccess AccessTo(const catalog::TableHandle& handle,
                               std::shared_ptr<const iceberg::TableMetadata> metadata) {
  return {metadata ? std::make_shared<iceberg::TableModel>(std::move(metadata)) : nullptr,
          std::make_shared<storage::Overlay>(handle.storage()), handle.storage_options()};
}

Result<SnapshotCheck> CheckSnapshot(const catalog::TableHandle& handle,
                                    const catalog::LoadedTable& table, const Snapshot* snapshot,
                                    const CheckRequest& request) {
  SnapshotCheck check{AccessTo(handle, table.metadata),
                      Runtime::Make(request.progress, request.threads, request.engine),
                      request.scope, table.metadata_location};
  check.runtime.memo = request.memo;
  if (request.memo != nullptr && request.engine == nullptr && !request.adopts)
    check.runtime.carryover = request.carryover;
  if (snapshot == nullptr) return check;
  check.snapshot_id = snapshot->id;
  CAULK_TRY(Checker(check, *snapshot, request).Run());
  return check;
}

Result<std::optional<rules::Shortfall>> LookForShortfall(const evidence::TableAccess& access,
                                                         Progress& progress,
                                                         const Snapshot& snapshot,
                                                         std::span<const ManifestFile> list,
                                                         std::span<const iceberg::Totals> held,
                                                         std::optional<int64_t> true_rows) {
  iceberg::Totals sum;
  for (const iceberg::Totals& totals : held) sum.Add(totals);
  const int64_t rows = true_rows.value_or(sum.records);
  if (!rules::MayFallShort(access.metadata(), snapshot, sum, rows)) return std::nullopt;
  CAULK_ASSIGN(const std::vector<evidence::ListedCommit> lineage,
               evidence::ReadLineage(access, progress, snapshot, list, held));
  return rules::FindShortfall(access.metadata(), lineage, rows);
}

}  // namespace caulk::scan
