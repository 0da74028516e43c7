// Finds the entries of a lost manifest in others. Say that snapshot S wrote it.
//
// - The blocks of it that still decode hold some.
// - Its ADDED entries are those that carry S's id, in any manifest, less those that S's other
//   manifests hold.
// - Its EXISTING entries are the live entries of the manifests that S replaced, less those that
//   S's other manifests hold. That takes it that all which the lost one deleted are known.
//
// Each set holds only entries that were in the lost manifest, or must have been, so the list's
// counts can then tell whether it holds them all. Counts alone would prove nothing.

#include "evidence/lost_manifest.h"

#include <set>
#include <unordered_set>

#include "base/error.h"
#include "base/text.h"
#include "evidence/remains.h"
#include "findings/scope.h"
#include "findings/summary_keys.h"
#include "iceberg/manifest_list.h"
#include "iceberg/manifest_reader.h"
#include "iceberg/manifest_stats.h"
#include "storage/path.h"

namespace caulk::evidence {
namespace {

using findings::Salvage;
using iceberg::EntryStatus;
using iceberg::ManifestEntry;
using iceberg::ManifestFile;
using iceberg::ManifestList;
using iceberg::Snapshot;

class Salvager {
 public:
  Salvager(const TableAccess& access, Progress& progress, const Snapshot& snapshot,
           std::span<const ManifestFile> list, const ManifestFile& lost)
      : storage_(*access.storage),
        table_(access.metadata()),
        progress_(progress),
        snapshot_(snapshot),
        list_(list),
        lost_(lost) {}

  Result<ManifestSearch> Run(bool is_missing) {
    if (!lost_.added.files || !lost_.existing.files || found_.IsWhole(lost_)) return found_;
    if (!is_missing) CAULK_TRY(TakeRemains());
    const size_t own = found_.salvage.size();
    if (!found_.IsWhole(lost_) && lost_.added_snapshot_id) {
      // Where more is lost, there is no proof. But a source that gave no answer may yet hold one.
      if (const Status status = TakeFromOthers(*lost_.added_snapshot_id); !IsLoss(status))
        CAULK_TRY(status);
    }
    found_.has_only_remains = found_.salvage.size() == own;
    return std::move(found_);
  }

 private:
  using Files = std::unordered_set<uint64_t>;  // Hashes of a path and a vector's offset.

  /// Entries that are taken together or not at all.
  struct Batch {
    std::vector<Salvage> salvage;
    Files files;
    Amount amount;
    bool loses_row_ids = false;
  };

  static uint64_t FileOf(const ManifestEntry& entry) {
    return findings::Scope::HashPath(entry.file.path) + entry.file.content_offset.value_or(0);
  }
  static Amount AmountOf(const ManifestEntry& entry) {
    return {1, entry.file.record_count, entry.file.size_bytes};
  }

  bool IsAlike(const ManifestFile& other) const {
    return other.holds_deletes == lost_.holds_deletes && other.spec_id == lost_.spec_id;
  }

  Status ForEachEntry(const ManifestFile& manifest,
                      const std::function<void(const ManifestEntry&)>& visit) {
    CAULK_TRY(progress_.Advance(0));
    CAULK_TRY(reader_.Open(storage_, manifest));
    return reader_.ForEach([&](const ManifestEntry& entry) {
      visit(entry);
      return Status::Ok();
    });
  }

  Status TakeRemains() {
    Salvage remains{lost_};
    remains.manifest.path += "#remains";
    CAULK_ASSIGN(const bool has_any, HoldRemains(storage_, lost_, remains.manifest.path));
    if (!has_any) return {};
    remains.bytes = storage_.layers().held.at(remains.manifest.path);
    remains.manifest.length_bytes = std::ssize(remains.bytes);
    const Status read = ForEachEntry(remains.manifest, [&](const ManifestEntry& entry) {
      accounted_.insert(FileOf(entry));
      deleted_ += entry.is_live() ? 0 : 1;
      if (!entry.is_live()) return;
      (entry.status == EntryStatus::kAdded ? found_.added : found_.existing).Add(AmountOf(entry));
      remains.positions.push_back(entry.position);
    });
    if (!IsLoss(read)) CAULK_TRY(read);
    if (!read.ok() || found_.added.Exceeds(Amount::Of(lost_.added)) ||
        found_.existing.Exceeds(Amount::Of(lost_.existing))) {
      // They are not what the list tells of.
      found_ = {};
      accounted_.clear();
      deleted_ = 0;
    } else if (!remains.positions.empty()) {
      found_.salvage.push_back(std::move(remains));
    }
    return {};
  }

  /// That of a snapshot which has expired may still lie in the folder, beside those of its retries.
  Result<ManifestList> ListOf(int64_t snapshot_id, bool names_lost) {
    if (snapshot_id == snapshot_.id) return ManifestList{{list_.begin(), list_.end()}};
    if (const Snapshot* snapshot = table_.FindSnapshot(snapshot_id))
      return iceberg::ReadManifestsOf(storage_, *snapshot);
    std::vector<ManifestList> lists;
    for (const std::string& path : Beside(fmt::format("snap-{}-", snapshot_id))) {
      CAULK_ASSIGN(ManifestList list, iceberg::ReadManifestList(storage_, path));
      if (!names_lost || std::ranges::count(list.manifests, lost_.path, &ManifestFile::path) > 0)
        lists.push_back(std::move(list));
    }
    if (lists.size() != 1)
      return Error{ErrorKind::kNotFound, "no one list is that of the snapshot"};
    return std::move(lists[0]);
  }

  /// Listing takes a permission that a check does not need.
  std::vector<std::string> Beside(std::string_view prefix) {
    const std::string_view folder = storage::Parent(lost_.path);
    const Result<std::vector<ListedFile>> files = storage_.ListNamed(folder, prefix);
    std::vector<std::string> paths;
    if (!files.ok())
      found_.failure = "unreferenced manifests could not be looked for: " + files.error().message;
    for (const ListedFile& file : files.ok() ? *files : std::vector<ListedFile>()) {
      if (file.name.ends_with(".avro")) paths.push_back(storage::JoinPath(folder, file.name));
    }
    std::ranges::sort(paths);
    return paths;
  }

  Status TakeFromOthers(int64_t writer_id) {
    CAULK_ASSIGN(ManifestList written, ListOf(writer_id, /*names_lost=*/true));
    std::ranges::copy_if(written.manifests, std::back_inserter(unread_siblings_),
                         [&](const ManifestFile& sibling) {
                           return sibling.added_snapshot_id == writer_id &&
                                  sibling.path != lost_.path && IsAlike(sibling);
                         });
    const Snapshot* writer = table_.FindSnapshot(writer_id);
    const std::optional<int64_t> parent_id =
        writer ? writer->parent_id : ParseInt(written.header["parent-snapshot-id"]);
    if (parent_id && !found_.existing.Is(Amount::Of(lost_.existing)) &&
        lost_.deleted.files == deleted_) {
      const Status status = TakeReplaced(*parent_id, written);
      if (!IsLoss(status)) CAULK_TRY(status);
      found_.predates_a_repair =
          !found_.salvage.empty() && (writer == nullptr || findings::IsCaulks(*writer));
    }
    for (const ManifestFile& manifest : list_) tried_.emplace(storage::BaseName(manifest.path));
    if (!found_.added.Is(Amount::Of(lost_.added))) CAULK_TRY(TakeCarriedOn(writer_id));
    if (!found_.added.Is(Amount::Of(lost_.added))) CAULK_TRY(TakeUnreferenced(writer_id));
    return {};
  }

  /// Passes over a manifest that is lost too.
  Status Gather(const ManifestFile& manifest, std::optional<int64_t> added_by, Batch& batch) {
    std::vector<std::tuple<uint64_t, iceberg::EntryPosition, Amount>> entries;
    const Status read = ForEachEntry(manifest, [&](const ManifestEntry& entry) {
      if (entry.is_live() && (!added_by || entry.snapshot_id == added_by))
        entries.emplace_back(FileOf(entry), entry.position, AmountOf(entry));
    });
    if (!IsLoss(read)) CAULK_TRY(read);
    if (!read.ok() || entries.empty()) return {};
    for (; !unread_siblings_.empty(); unread_siblings_.pop_back()) {
      CAULK_TRY(ForEachEntry(unread_siblings_.back(), [&](const ManifestEntry& entry) {
        accounted_.insert(FileOf(entry));
      }));
    }
    Salvage salvage{manifest};
    for (const auto& [file, position, amount] : entries) {
      if (accounted_.contains(file) || !batch.files.insert(file).second) continue;
      salvage.positions.push_back(position);
      batch.amount.Add(amount);
    }
    if (salvage.positions.empty()) return {};
    batch.salvage.push_back(std::move(salvage));
    batch.loses_row_ids |= lost_.first_row_id && !manifest.first_row_id;
    return {};
  }

  void Take(Batch batch, const iceberg::ListedCount& listed, Amount& found) {
    if (batch.amount.Exceeds(Amount::Of(listed).Less(found))) return;
    found.Add(batch.amount);
    accounted_.merge(batch.files);
    found_.loses_row_ids |= batch.loses_row_ids;
    std::ranges::move(batch.salvage, std::back_inserter(found_.salvage));
  }

  Status TakeReplaced(int64_t parent_id, const ManifestList& written) {
    CAULK_ASSIGN(const ManifestList before, ListOf(parent_id, /*names_lost=*/false));
    std::set<std::string_view> kept;
    for (const ManifestFile& manifest : written.manifests) kept.insert(manifest.path);
    Batch batch;
    for (const ManifestFile& manifest : before.manifests) {
      if (IsAlike(manifest) && !kept.contains(manifest.path))
        CAULK_TRY(Gather(manifest, std::nullopt, batch));
    }
    batch.loses_row_ids = false;  // They had none before the table had any.
    Take(std::move(batch), lost_.existing, found_.existing);
    return {};
  }

  /// From the manifests of later snapshots.
  Status TakeCarriedOn(int64_t writer_id) {
    const Snapshot* writer = table_.FindSnapshot(writer_id);
    Batch batch;
    for (const Snapshot& snapshot : table_.snapshots) {
      const Result<ManifestList> list = iceberg::ReadManifestsOf(storage_, snapshot);
      if (!list.ok()) continue;
      const bool is_later = writer == nullptr || snapshot.timestamp_ms >= writer->timestamp_ms;
      for (const ManifestFile& manifest : list->manifests) {
        if (!is_later || !IsAlike(manifest) || manifest.existing.files <= 0) {
          listed_.emplace(storage::BaseName(manifest.path));
        } else if (tried_.emplace(storage::BaseName(manifest.path)).second) {
          CAULK_TRY(Gather(manifest, writer_id, batch));
        }
      }
    }
    Take(std::move(batch), lost_.added, found_.added);
    return {};
  }

  /// From manifests that no snapshot lists, such as one that the writer merged into the lost one.
  Status TakeUnreferenced(int64_t writer_id) {
    Batch batch;
    for (const std::string& path : Beside("")) {
      const std::string name(storage::BaseName(path));
      if (!IsManifestName(name) || tried_.contains(name) || listed_.contains(name)) continue;
      ManifestFile stray{.path = path,
                         .spec_id = lost_.spec_id,
                         .holds_deletes = lost_.holds_deletes,
                         .sequence_number = lost_.sequence_number};
      const Status opened = reader_.Open(storage_, stray);
      if (IsLoss(opened)) continue;
      CAULK_TRY(opened);
      const formats::AvroHeader& header = reader_.header();
      if (ParseInt(header.Get("partition-spec-id")) != lost_.spec_id ||
          (header.Get("content") == "deletes") != lost_.holds_deletes)
        continue;
      stray.length_bytes = reader_.size_bytes();
      CAULK_TRY(Gather(stray, writer_id, batch));
    }
    // No list keeps a cleanup from these.
    for (Salvage& salvage : batch.salvage) {
      CAULK_ASSIGN(salvage.bytes,
                   storage_.ReadAll(salvage.manifest.path, salvage.manifest.length_bytes));
      storage_.Hold(salvage.manifest.path += "#copy", salvage.bytes);
    }
    Take(std::move(batch), lost_.added, found_.added);
    return {};
  }

  storage::Overlay& storage_;
  const iceberg::TableMetadata& table_;
  Progress& progress_;
  const Snapshot& snapshot_;
  std::span<const ManifestFile> list_;
  const ManifestFile& lost_;
  iceberg::ManifestReader reader_;
  Files accounted_;
  std::vector<ManifestFile>
      unread_siblings_;          // They can be the whole table, so they are read last.
  int64_t deleted_ = 0;          // Its DELETED entries that are left.
  std::set<std::string> tried_;  // These two hold names.
  std::set<std::string> listed_;
  ManifestSearch found_;
};

Status ProveCopy(const TableAccess& access, const ManifestFile& lost, const std::string& path) {
  ManifestFile copy = lost;
  copy.path = path;
  iceberg::ManifestReader reader;
  CAULK_TRY(reader.Open(*access.storage, copy));
  const iceberg::BoundSpec* spec = access.table->FindSpec(lost.spec_id);
  if (spec != nullptr && !reader.decoder().CanCompare(*spec)) spec = nullptr;
  iceberg::ManifestStats stats;
  CAULK_TRY(reader.ForEach([&](const ManifestEntry& entry) -> Status {
    if (entry.status == EntryStatus::kAdded && lost.added_snapshot_id &&
        entry.snapshot_id != lost.added_snapshot_id)
      return Corrupt("its files were added by another snapshot");
    stats.Add(entry, spec);
    return {};
  }));
  stats.SetCounts(copy);
  for (const auto count : {&ManifestFile::added, &ManifestFile::existing, &ManifestFile::deleted}) {
    const auto differ = [&](auto part) {
      return (lost.*count).*part && (lost.*count).*part != (copy.*count).*part;
    };
    if (differ(&iceberg::ListedCount::files) || differ(&iceberg::ListedCount::rows))
      return Corrupt("it has other files or rows than the list counts");
  }
  if (spec != nullptr && stats.FirstUncovered(lost, *spec))
    return Corrupt("it has other partitions than the list gives");
  return {};
}

}  // namespace

Result<CopySearch> SearchManifestCopies(const TableAccess& access,
                                        std::span<const PrefixMapping> backups,
                                        const ManifestFile& lost, bool is_missing) {
  return SearchCopies(*access.storage, backups, {lost.path, is_missing, lost.length_bytes},
                      [&](const std::string& path) { return ProveCopy(access, lost, path); });
}

Result<ManifestSearch> SearchManifest(const TableAccess& access, Progress& progress,
                                      const Snapshot& snapshot, std::span<const ManifestFile> list,
                                      const ManifestFile& lost, bool is_missing) {
  return Salvager(access, progress, snapshot, list, lost).Run(is_missing);
}

}  // namespace caulk::evidence
