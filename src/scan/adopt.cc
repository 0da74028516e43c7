// Turns what the list and the summaries say of lost manifests into gaps, has unreferenced files
// matched to those, and makes manifests in memory of the files that are taken.

#include "scan/adopt.h"

#include <numeric>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/manifest_writer.h"
#include "rules/manifest/manifest.h"
#include "rules/manifest/match.h"
#include "scan/describe.h"
#include "scan/live_paths.h"
#include "storage/path.h"

namespace caulk::scan {
namespace {

using evidence::Amount;
using evidence::ManifestSearch;
using evidence::UnreferencedFile;
using iceberg::ManifestFile;
using rules::Gap;

constexpr int64_t kMaxFilesReported = 100'000;

class Adopter {
 public:
  Adopter(const InspectedList& inspected, std::map<size_t, ManifestSearch>& searches)
      : in_(inspected),
        table_(*inspected.access.table),
        progress_(*inspected.runtime.progress),
        searches_(searches) {}

  Status Run(findings::TableFaults& faults) {
    for (const auto& [manifest, search] : searches_) AddGaps(manifest, search);
    if (gaps_.empty()) return {};
    Status found = FindStrays();
    if (found.Is(ErrorKind::kInterrupted) || (!found.ok() && !in_.named.empty())) return found;
    if (!found.ok()) {
      for (const Place& place : places_)
        searches_[place.manifest].adoption.obstacle =
            "unreferenced files could not be looked for: " + found.error().message;
      return {};
    }
    CAULK_TRY(FindEqualityDeletes());
    rules::Match({.strays = strays_,
                  .fits = [&](size_t gap, uint32_t stray) { return Fits(gap, stray); },
                  .size_bytes = LackingBytes(),
                  .trusts_times = unreferenced_.has_true_times,
                  .is_named = !in_.named.empty(),
                  .has_deletes_between =
                      [&](int64_t least, int64_t most) { return HasDeletesBetween(least, most); }},
                 gaps_);
    for (size_t gap = 0; gap < gaps_.size(); ++gap) CAULK_TRY(TakeFiles(gap));
    return TellOfTheRest(faults);
  }

 private:
  /// Whose a gap is.
  struct Place {
    size_t manifest;
    bool is_added;
  };

  const ManifestFile& ManifestOf(size_t gap) const { return in_.list[places_[gap].manifest]; }

  void AddGaps(size_t index, const ManifestSearch& search) {
    const ManifestFile& lost = in_.list[index];
    if (lost.holds_deletes || search.copies.restore || !lost.added.rows || !lost.existing.rows ||
        table_.FindSpec(lost.spec_id) == nullptr)
      return;
    const iceberg::Snapshot* writer =
        table_.metadata().FindSnapshot(lost.added_snapshot_id.value_or(0));
    for (const bool is_added : {true, false}) {
      Gap gap{.wanted = is_added ? Amount::Of(lost.added).Less(search.added)
                                 : Amount::Of(lost.existing).Less(search.existing),
              .least_sequence_number = lost.min_sequence_number,
              .most_sequence_number =
                  std::max(lost.min_sequence_number, lost.sequence_number - (is_added ? 0 : 1)),
              .committed_ms = (writer ? *writer : in_.snapshot).timestamp_ms,
              .write_id = FindUuidIn(storage::BaseName(lost.path))};
      if (gap.wanted.files <= 0) continue;
      if (is_added && lost.existing.files == 0) {
        gap.most_sequence_number = gap.least_sequence_number;
      } else if (is_added && writer != nullptr && writer->Summary("operation") != "replace") {
        // Only a compaction adds files under an older number than its own.
        gap.least_sequence_number = gap.most_sequence_number;
      }
      const std::optional<int64_t> bytes =
          is_added && writer != nullptr ? AddedBytes(*writer, lost) : std::nullopt;
      gap.knows_bytes = bytes.has_value();
      gap.wanted = gap.wanted.Less({0, 0, -std::max<int64_t>(bytes.value_or(0), 0)});
      gaps_.push_back(std::move(gap));
      places_.push_back({index, is_added});
    }
  }

  /// Known if the manifest has all the files that its commit added.
  static std::optional<int64_t> AddedBytes(const iceberg::Snapshot& writer,
                                           const ManifestFile& lost) {
    const bool has_all = ParseInt(writer.Summary("added-data-files")) == lost.added.files &&
                         ParseInt(writer.Summary("added-records")) == lost.added.rows &&
                         ParseInt(writer.Summary("added-delete-files")).value_or(0) == 0;
    return has_all ? ParseInt(writer.Summary("added-files-size")) : std::nullopt;
  }

  /// By the snapshot's total, if its other totals are right and the gaps are all that is lacking.
  std::optional<int64_t> LackingBytes() const {
    Amount held;
    int64_t delete_files = 0;
    for (size_t i = 0; i < in_.list.size(); ++i) {
      const auto search = searches_.find(i);
      if (search != searches_.end() && in_.list[i].holds_deletes) return std::nullopt;
      if (search != searches_.end()) {
        held.Add(search->second.added);
        held.Add(search->second.existing);
        continue;
      }
      const iceberg::Totals& totals = in_.inspection.contents[i].stats.totals;
      held.Add({totals.data_files, totals.records, totals.size_bytes});
      delete_files += totals.delete_files;
    }
    for (const Gap& gap : gaps_) held.Add({gap.wanted.files, gap.wanted.rows});
    const auto total = [&](std::string_view key) { return ParseInt(in_.snapshot.Summary(key)); };
    if (total("total-data-files") != held.files || total("total-records") != held.rows ||
        total("total-delete-files").value_or(0) != delete_files ||
        total("total-files-size") <= held.size_bytes) {
      return std::nullopt;
    }
    return *total("total-files-size") - held.size_bytes;
  }

  bool HasDeletesBetween(int64_t least, int64_t most) const {
    if (least == most) return false;
    for (const auto& [index, search] : searches_) {
      const ManifestFile& lost = in_.list[index];
      if (lost.holds_deletes && lost.sequence_number > least && lost.min_sequence_number <= most)
        return true;
    }
    const auto next = equality_deletes_.upper_bound(least);
    return next != equality_deletes_.end() && *next <= most;
  }

  Status FindEqualityDeletes() {
    for (const Inspector::Output& output : in_.inspection.outputs) {
      if (!output.loads) continue;
      CAULK_ASSIGN(const auto loads, ReadLoads(in_.runtime.blocks, {&*output.loads, 1}));
      for (const auto& [partition, load] : loads) {
        for (const rules::BroadDelete& deletes : load.deletes) {
          if (deletes.by_equality) equality_deletes_.insert(deletes.sequence_number);
        }
      }
    }
    return {};
  }

  Status FindStrays() {
    progress_.Begin("looking for unreferenced files", 0);
    CAULK_ASSIGN(const auto live, GatherLivePaths(in_.inspection, in_.runtime.blocks));
    evidence::UnreferencedSearch search{in_.snapshot, in_.list, {}, *live, in_.named};
    for (const auto& [index, found] : searches_) {
      for (const findings::Salvage& salvage : found.salvage) search.salvage.push_back(&salvage);
    }
    CAULK_ASSIGN(unreferenced_, evidence::FindUnreferenced(in_.access, progress_, search));
    for (const UnreferencedFile& file : unreferenced_.files)
      strays_.push_back({{1, 0, file.size_bytes},
                         FindUuidIn(storage::BaseName(file.path)),
                         file.modified_ms,
                         file.is_doubtful});
    describer_.emplace(in_.access, progress_, unreferenced_.files);
    for (size_t gap = 0; gap < gaps_.size(); ++gap) {
      if (!partitions_.contains(ManifestOf(gap).spec_id))
        CAULK_TRY(FindPartitions(*table_.FindSpec(ManifestOf(gap).spec_id)));
    }
    return {};
  }

  Status FindPartitions(const iceberg::BoundSpec& spec) {
    std::vector<const std::vector<bool>*>& partitions = partitions_[spec.id];
    partitions.resize(strays_.size());
    std::vector<uint32_t> all(strays_.size());
    std::iota(all.begin(), all.end(), 0);
    return describer_->Describe(
        all, spec, /*with_statistics=*/false,
        [&](uint32_t stray, const iceberg::ContentFile& file) {
          strays_[stray].amount.rows = file.record_count;
          const auto [covered, is_new] =
              gaps_covering_.try_emplace(findings::EncodePartition(spec.id, file.partition));
          partitions[stray] = &covered->second;
          if (!is_new) return Status::Ok();
          iceberg::ManifestStats stats;
          stats.Add({.file = file}, &spec);
          for (size_t gap = 0; gap < gaps_.size(); ++gap)
            covered->second.push_back(ManifestOf(gap).spec_id == spec.id &&
                                      !stats.FirstUncovered(ManifestOf(gap), spec));
          return Status::Ok();
        });
  }

  bool Fits(size_t gap, uint32_t stray) const {
    const ManifestFile& lost = ManifestOf(gap);
    const std::vector<bool>* covering = partitions_.at(lost.spec_id)[stray];
    if (covering == nullptr || !(*covering)[gap] ||
        strays_[stray].amount.Exceeds(gaps_[gap].wanted))
      return false;
    const UnreferencedFile& file = unreferenced_.files[stray];
    if (file.snapshot_id && (file.snapshot_id == lost.added_snapshot_id) != places_[gap].is_added)
      return false;
    return !file.sequence_number || (file.sequence_number >= lost.min_sequence_number &&
                                     file.sequence_number <= lost.sequence_number);
  }

  /// A manifest's entries inherit their row ids in an order that only it knew.
  std::optional<int64_t> FirstRowId(size_t gap, uint32_t stray) const {
    const ManifestFile& lost = ManifestOf(gap);
    const bool is_alone = places_[gap].is_added && lost.live_files() == 1 &&
                          gaps_[gap].least_sequence_number == gaps_[gap].most_sequence_number;
    return is_alone            ? lost.first_row_id
           : lost.first_row_id ? unreferenced_.files[stray].first_row_id
                               : std::nullopt;
  }

  Status TakeFiles(size_t gap) {
    // Readers pass over the row ids in a manifest that has none itself.
    for (const bool has_row_ids : {false, true}) {
      std::vector<uint32_t> files;
      std::ranges::copy_if(gaps_[gap].files, std::back_inserter(files), [&](uint32_t stray) {
        return FirstRowId(gap, stray).has_value() == has_row_ids;
      });
      if (files.empty()) continue;
      ManifestSearch& search = searches_[places_[gap].manifest];
      CAULK_ASSIGN(
          findings::Salvage salvage,
          MakeStandIn(gap, files,
                      fmt::format("{}#adopted-{}", ManifestOf(gap).path, search.salvage.size())));
      if (has_row_ids) salvage.manifest.first_row_id = ManifestOf(gap).first_row_id;
      search.loses_row_ids |= !has_row_ids && ManifestOf(gap).first_row_id;
      search.salvage.push_back(std::move(salvage));
      search.has_only_remains = false;
      search.adoption.is_named = !in_.named.empty();
      for (const uint32_t stray : files) {
        search.adoption.taken.Add(strays_[stray].amount);
        (places_[gap].is_added ? search.added : search.existing).Add(strays_[stray].amount);
        search.adoption.takes_least_sequence_number |=
            !unreferenced_.files[stray].sequence_number &&
            gaps_[gap].least_sequence_number != gaps_[gap].most_sequence_number;
      }
    }
    return {};
  }

  Result<findings::Salvage> MakeStandIn(size_t gap, const std::vector<uint32_t>& files,
                                        const std::string& name) {
    const ManifestFile& lost = ManifestOf(gap);
    const iceberg::BoundSpec& spec = *table_.FindSpec(lost.spec_id);
    storage::Overlay& storage = *in_.access.storage;
    storage.Hold(name, "");
    CAULK_ASSIGN(const auto writer,
                 iceberg::ManifestWriter::Open(storage, name, table_, spec, false, nullptr));
    CAULK_TRY(describer_->Describe(
        files, spec, /*with_statistics=*/true,
        [&](uint32_t stray, const iceberg::ContentFile& file) {
          const UnreferencedFile& known = unreferenced_.files[stray];
          const int64_t least = gaps_[gap].least_sequence_number;
          iceberg::ManifestEntry entry{
              .snapshot_id = known.snapshot_id ? known.snapshot_id : lost.added_snapshot_id,
              .sequence_number = known.sequence_number.value_or(least),
              .file_sequence_number = known.file_sequence_number.value_or(
                  places_[gap].is_added ? lost.sequence_number : least),
              .file = file};
          entry.file.first_row_id = FirstRowId(gap, stray);
          return writer->Append(entry);
        }));
    findings::Salvage salvage{.is_adopted = true};
    CAULK_ASSIGN(salvage.manifest, writer->Finish());
    salvage.manifest.sequence_number = lost.sequence_number;
    salvage.manifest.added_snapshot_id = lost.added_snapshot_id;
    salvage.bytes = storage.layers().held.at(name);
    iceberg::ManifestReader reader;
    CAULK_TRY(reader.Open(storage, salvage.manifest));
    CAULK_TRY(reader.ForEachLive([&](const iceberg::ManifestEntry& entry) {
      salvage.positions.push_back(entry.position);
      return Status::Ok();
    }));
    if (salvage.positions.size() != files.size())
      return Fail(ErrorKind::kUnavailable,
                  "unreferenced files changed while they were being read: check again");
    return salvage;
  }

  Status TellOfTheRest(findings::TableFaults& faults) {
    std::vector<bool> is_taken(strays_.size());
    for (const Gap& gap : gaps_) {
      for (const uint32_t stray : gap.files) is_taken[stray] = true;
    }
    int64_t reported = 0;
    for (uint32_t stray = 0; stray < strays_.size(); ++stray) {
      if (is_taken[stray]) continue;
      std::set<size_t> manifests;
      std::string_view obstacle =
          "it is no whole data file of this table, or the records of the lost manifests have no "
          "room for it";
      for (size_t gap = 0; gap < gaps_.size(); ++gap) {
        if (!gaps_[gap].files.empty() || !Fits(gap, stray) ||
            !manifests.insert(places_[gap].manifest).second)
          continue;
        evidence::Adoption& adoption = searches_[places_[gap].manifest].adoption;
        adoption.left.Add(strays_[stray].amount);
        obstacle = adoption.obstacle = gaps_[gap].obstacle;
      }
      const std::string& path = unreferenced_.files[stray].path;
      if (!in_.named.empty())
        return Fail(ErrorKind::kUsage, "--adopt: {} cannot be taken: {}", path, obstacle);
      if (!manifests.empty() && ++reported <= kMaxFilesReported)
        rules::JudgeUnreferenced(path, strays_[stray].amount, faults);
    }
    for (size_t gap = 0; gap < gaps_.size() && in_.named.empty(); ++gap) {
      std::string& obstacle = searches_[places_[gap].manifest].adoption.obstacle;
      if (gaps_[gap].files.empty() && obstacle.empty())
        obstacle = "no unreferenced file fits its record";
    }
    return {};
  }

  const InspectedList& in_;
  const iceberg::TableModel& table_;
  Progress& progress_;
  std::map<size_t, ManifestSearch>& searches_;
  std::set<int64_t> equality_deletes_;  // Their sequence numbers.
  std::vector<Gap> gaps_;
  std::vector<Place> places_;  // Parallel to them.
  evidence::Unreferenced unreferenced_;
  std::vector<rules::Stray> strays_;  // Parallel to its files.
  std::optional<Describer> describer_;
  std::map<std::string, std::vector<bool>> gaps_covering_;  // By encoded partition.
  // By spec and stray, its partition among those; null if it has none.
  std::map<int32_t, std::vector<const std::vector<bool>*>> partitions_;
};

}  // namespace

Status Adopt(const InspectedList& inspected, std::map<size_t, ManifestSearch>& searches,
             findings::TableFaults& faults) {
  return Adopter(inspected, searches).Run(faults);
}

}  // namespace caulk::scan
