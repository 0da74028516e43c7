// Finds the entries of a lost manifest in others. Say that snapshot S wrote it.
//
// - Its ADDED entries are those that carry S's id, in any manifest of any snapshot, less those that
//   S's other manifests hold.
// - Its EXISTING entries are the live entries of the manifests that S replaced, less those that
//   S's other manifests hold. That takes it that the lost one deleted none.
//
// Each set holds only entries that were in the lost manifest, or must have been, so the list's
// counts can then tell whether it holds them all. Counts alone would prove nothing.

#include "evidence/lost_manifest.h"

#include <set>

#include "base/error.h"
#include "findings/summary_keys.h"
#include "iceberg/manifest_list.h"
#include "iceberg/manifest_reader.h"

namespace caulk::evidence {
namespace {

using findings::Salvage;
using iceberg::ListedCount;
using iceberg::ManifestEntry;
using iceberg::ManifestFile;
using iceberg::Snapshot;

class Salvager {
 public:
  Salvager(const TableAccess& access, Progress& progress, std::span<const ManifestFile> list,
           const ManifestFile& lost)
      : access_(access), progress_(progress), list_(list), lost_(lost) {}

  /// Nothing if the entries do not all survive.
  Result<std::optional<std::vector<Salvage>>> Run() {
    const iceberg::TableMetadata& table = access_.metadata();
    const Snapshot* writer = table.FindSnapshot(lost_.added_snapshot_id.value_or(0));
    if (!lost_.added.files || !lost_.existing.files) return std::nullopt;
    if (lost_.live_files() == 0 && lost_.live_rows() == 0) return std::optional(found_);
    if (writer == nullptr) return std::nullopt;
    CAULK_ASSIGN(const iceberg::ManifestList written,
                 iceberg::ReadManifestsOf(*access_.storage, *writer));
    for (const ManifestFile& sibling : written.manifests) {
      if (sibling.added_snapshot_id == writer->id && sibling.path != lost_.path && IsAlike(sibling))
        CAULK_TRY(Exclude(sibling));
    }
    ListedCount existing{0, 0};
    ListedCount added{0, 0};
    if (lost_.existing.files > 0) {
      const Snapshot* parent = table.FindSnapshot(writer->parent_id.value_or(0));
      if (parent == nullptr || lost_.deleted.files != 0) return std::nullopt;
      CAULK_TRY(TakeReplaced(*parent, written, existing));
    }
    if (lost_.added.files > 0) CAULK_TRY(TakeAdded(*writer, added));
    if (existing != lost_.existing || added != lost_.added) return std::nullopt;
    return std::optional(found_);
  }

 private:
  bool IsAlike(const ManifestFile& other) const {
    return other.holds_deletes == lost_.holds_deletes && other.spec_id == lost_.spec_id;
  }

  static std::pair<std::string, std::optional<int64_t>> FileOf(const ManifestEntry& entry) {
    return {std::string(entry.file.path), entry.file.content_offset};
  }

  Status Exclude(const ManifestFile& manifest) {
    CAULK_TRY(reader_.Open(*access_.storage, manifest));
    while (true) {
      CAULK_ASSIGN(const std::span<ManifestEntry> batch, reader_.Next(1));
      if (batch.empty()) return {};
      accounted_.insert(FileOf(batch[0]));
    }
  }

  Status Take(const ManifestFile& manifest, std::optional<int64_t> added_by, ListedCount& count) {
    CAULK_TRY(progress_.Advance(0));
    CAULK_TRY(reader_.Open(*access_.storage, manifest));
    Salvage salvage{manifest};
    CAULK_TRY(reader_.ForEachLive([&](const ManifestEntry& entry) {
      if ((!added_by || entry.snapshot_id == added_by) && accounted_.insert(FileOf(entry)).second) {
        salvage.positions.push_back(entry.position);
        count = {*count.files + 1, WrappingAdd(*count.rows, entry.file.record_count)};
      }
      return Status::Ok();
    }));
    if (!salvage.positions.empty()) found_.push_back(std::move(salvage));
    return {};
  }

  Status TakeReplaced(const Snapshot& parent, const iceberg::ManifestList& written,
                      ListedCount& count) {
    CAULK_ASSIGN(const iceberg::ManifestList before,
                 iceberg::ReadManifestsOf(*access_.storage, parent));
    std::set<std::string_view> kept;
    for (const ManifestFile& manifest : written.manifests) kept.insert(manifest.path);
    for (const ManifestFile& manifest : before.manifests) {
      if (IsAlike(manifest) && !kept.contains(manifest.path))
        CAULK_TRY(Take(manifest, std::nullopt, count));
    }
    return {};
  }

  Status TakeAdded(const Snapshot& writer, ListedCount& count) {
    std::set<std::string> tried;
    for (const ManifestFile& manifest : list_) tried.insert(manifest.path);
    for (const Snapshot& snapshot : access_.metadata().snapshots) {
      if (snapshot.timestamp_ms < writer.timestamp_ms) continue;
      const Result<iceberg::ManifestList> list =
          iceberg::ReadManifestsOf(*access_.storage, snapshot);
      if (!list.ok()) continue;
      for (const ManifestFile& manifest : list->manifests) {
        if (IsAlike(manifest) && manifest.existing.files > 0 && tried.insert(manifest.path).second)
          CAULK_TRY(Take(manifest, writer.id, count));
      }
    }
    return {};
  }

  const TableAccess& access_;
  Progress& progress_;
  std::span<const ManifestFile> list_;
  const ManifestFile& lost_;
  iceberg::ManifestReader reader_;
  std::set<std::pair<std::string, std::optional<int64_t>>> accounted_;
  std::vector<Salvage> found_;
};

}  // namespace

Result<ManifestSearch> SearchManifest(const TableAccess& access, Progress& progress,
                                      std::span<const ManifestFile> list, const ManifestFile& lost,
                                      bool is_missing) {
  if (is_missing) {
    const auto command = access.storage->RestoreCommand(lost.path);
    if (command.ok() && *command) return ManifestSearch{*command};
  }
  Result<std::optional<std::vector<Salvage>>> salvage =
      Salvager(access, progress, list, lost).Run();
  // Where more is lost, there is no proof. But a source that gave no answer may yet hold one.
  if (IsLoss(salvage.status())) return ManifestSearch();
  CAULK_TRY(salvage);
  const Snapshot* writer = access.metadata().FindSnapshot(lost.added_snapshot_id.value_or(0));
  return ManifestSearch{.salvage = *std::move(salvage),
                        .predates_a_repair = writer != nullptr && findings::IsCaulks(*writer)};
}

}  // namespace caulk::evidence
