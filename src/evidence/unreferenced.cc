#include "evidence/unreferenced.h"

#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "evidence/lost_manifest.h"
#include "evidence/spelling.h"
#include "formats/file_format.h"
#include "iceberg/manifest_list.h"
#include "iceberg/manifest_reader.h"
#include "storage/path.h"

namespace caulk::evidence {
namespace {

using iceberg::ManifestEntry;
using iceberg::ManifestFile;
using iceberg::Snapshot;
using storage::CanonicalPath;

constexpr size_t kMaxFiles = 500'000;

class Finder {
 public:
  Finder(const TableAccess& access, Progress& progress, const UnreferencedSearch& search)
      : access_(access),
        storage_(*access.storage),
        table_(access.metadata()),
        progress_(progress),
        s_(search) {
    for (const Snapshot* ancestor : table_.Ancestry(&s_.snapshot)) ancestors_.insert(ancestor->id);
  }

  Result<Unreferenced> Run() {
    CAULK_TRY(s_.named.empty() ? WalkFolders() : FindNamed());
    CAULK_TRY(LeaveOutSalvaged());
    if (!files_.empty()) CAULK_TRY(ReadHistory());
    if (!files_.empty() && s_.named.empty()) CAULK_TRY(ReadStrayManifests());
    if (!files_.empty()) CAULK_TRY(Respell(access_, progress_, s_, files_));
    for (auto& [canonical, file] : files_) found_.files.push_back(std::move(file));
    return std::move(found_);
  }

 private:
  enum class Source { kAncestor, kOtherBranch, kStray };

  Status WalkFolders() {
    std::vector<std::string> folders = {table_.location};
    if (!storage::LiesIn(table_.DataFolder(), table_.location))
      folders.push_back(table_.DataFolder());
    const std::string metadata = table_.MetadataFolder() + "/";
    std::set<std::string> other_tables;
    const auto wanted = [&](std::string_view path) {
      if (path.starts_with(metadata)) return false;
      if (path.ends_with(".metadata.json"))
        other_tables.emplace(storage::Parent(storage::Parent(path)));
      return formats::FormatByEnding(path) && !s_.live.See(path);
    };
    for (const std::string& folder : folders) {
      CAULK_TRY(storage_.Walk(
          folder,
          [&](const WalkedFile& file) -> Status {
            if (files_.size() == kMaxFiles)
              return Fail(ErrorKind::kLimit, "there are more than {}", WithCommas(kMaxFiles));
            files_[CanonicalPath(file.path)] = {std::string(file.path), file.size_bytes,
                                                file.modified_ms};
            return progress_.Advance(1);
          },
          wanted));
    }
    std::erase_if(other_tables, [&](const std::string& folder) {
      return storage::LiesIn(table_.DataFolder(), folder);
    });
    std::erase_if(files_, [&](const auto& item) {
      return s_.live.MayBeUnseen(item.second.path) ||
             std::ranges::any_of(other_tables, [&](const std::string& folder) {
               return storage::AfterPrefix(item.second.path, folder).has_value();
             });
    });
    return {};
  }

  std::string Recorded(const std::string& name) const {
    if (!name.starts_with('/') && !name.starts_with("file:") && storage::RemoteScheme(name).empty())
      return storage::JoinPath(table_.location, name);
    return storage::RecordedPath(name, access_.storage_options.map_prefix);
  }

  Status FindNamed() {
    std::vector<std::string> paths;
    for (const std::string& name : s_.named) paths.push_back(Recorded(name));
    std::vector<FileRequest> requests;
    for (const std::string& path : paths) {
      if (s_.live.See(path))
        return Fail(ErrorKind::kUsage, "--adopt: {} is in the table already", path);
      requests.push_back({path});
    }
    Status status;
    storage_.ReadTails(requests, [&](size_t i, const Result<FileTail>& tail) {
      if (tail.ok()) files_[CanonicalPath(paths[i])] = {paths[i], tail->info.size_bytes};
      if (tail.Is(ErrorKind::kNotFound))
        status = Fail(ErrorKind::kUsage, "--adopt: {} is not in storage", paths[i]);
      if (!tail.ok() && status.ok()) status = tail.error();
    });
    return status;
  }

  /// Passes over what is lost of a manifest.
  Status ForEachMention(
      const ManifestFile& manifest,
      const std::function<Status(const ManifestEntry&, UnreferencedFile&)>& visit) {
    CAULK_TRY(progress_.Advance(0));
    Status read = reader_.Open(storage_, manifest);
    if (read.ok()) {
      read = reader_.ForEach([&](const ManifestEntry& entry) {
        const auto file = files_.find(CanonicalPath(entry.file.path));
        return file == files_.end() ? Status() : visit(entry, file->second);
      });
    }
    return IsLoss(read) ? Status() : read;
  }

  Status LeaveOut(const UnreferencedFile& file, std::string_view why) {
    if (!s_.named.empty()) return Fail(ErrorKind::kUsage, "--adopt: {} {}", file.path, why);
    files_.erase(CanonicalPath(file.path));
    return {};
  }

  Status LeaveOutSalvaged() {
    for (const findings::Salvage* salvage : s_.salvage) {
      const bool is_own = salvage->manifest.path.ends_with("#remains");
      CAULK_TRY(ForEachMention(salvage->manifest,
                               [&](const ManifestEntry& entry, UnreferencedFile& file) -> Status {
                                 if (is_own && !entry.is_live())
                                   return LeaveOut(file, "was deleted from the table");
                                 // The user cannot know which entries survive.
                                 if (std::ranges::binary_search(salvage->positions, entry.position))
                                   files_.erase(CanonicalPath(file.path));
                                 return {};
                               }));
    }
    return {};
  }

  Status Note(const ManifestFile& manifest, Source source) {
    return ForEachMention(
        manifest, [&](const ManifestEntry& entry, UnreferencedFile& file) -> Status {
          const bool is_known =
              entry.snapshot_id && table_.FindSnapshot(*entry.snapshot_id) != nullptr;
          const bool is_ours = is_known && ancestors_.contains(*entry.snapshot_id);
          if (!entry.is_live()) {
            if (source == Source::kAncestor || is_ours)
              return LeaveOut(file, "was deleted from the table");
            file.is_doubtful |=
                source == Source::kStray && !is_known && !IsWriter(entry.snapshot_id);
            return {};
          }
          if (is_known && !is_ours && source != Source::kAncestor && !file.sequence_number)
            return LeaveOut(file, "was added on another branch");
          if (file.sequence_number) return {};
          file.path = entry.file.path;
          file.is_spelled = true;
          if (entry.snapshot_id) file.snapshot_id = entry.snapshot_id;
          if (source == Source::kStray) {
            file.is_doubtful |= entry.snapshot_id && !is_known && !IsWriter(entry.snapshot_id);
            return {};
          }
          file.sequence_number = entry.sequence_number;
          file.file_sequence_number = entry.file_sequence_number;
          file.first_row_id = iceberg::FirstRowId(manifest, entry);
          return {};
        });
  }

  bool IsWriter(std::optional<int64_t> snapshot_id) const {
    return std::ranges::count(s_.list, snapshot_id, &ManifestFile::added_snapshot_id) > 0;
  }

  /// The live entries of the snapshot's own list are known.
  Status ReadHistory() {
    for (const ManifestFile& manifest : s_.list) {
      listed_.emplace(storage::BaseName(manifest.path));
      if (!manifest.holds_deletes && manifest.deleted.files != 0)
        CAULK_TRY(Note(manifest, Source::kAncestor));
    }
    std::vector<const Snapshot*> snapshots = table_.Ancestry(&s_.snapshot);
    for (const Snapshot& other : table_.snapshots) {
      if (!ancestors_.contains(other.id)) snapshots.push_back(&other);
    }
    for (const Snapshot* snapshot : snapshots) {
      const Result<iceberg::ManifestList> list = iceberg::ReadManifestsOf(storage_, *snapshot);
      if (IsLoss(list.status())) continue;
      CAULK_TRY(list);
      for (const ManifestFile& manifest : list->manifests) {
        if (listed_.emplace(storage::BaseName(manifest.path)).second && !manifest.holds_deletes)
          CAULK_TRY(Note(manifest, ancestors_.contains(snapshot->id) ? Source::kAncestor
                                                                     : Source::kOtherBranch));
      }
    }
    return {};
  }

  Status ReadStrayManifests() {
    std::vector<ManifestFile> strays;
    const std::string_view list = storage::BaseName(s_.snapshot.manifest_list);
    CAULK_TRY(storage_.Walk(
        table_.MetadataFolder(),
        [&](const WalkedFile& file) {
          if (storage::BaseName(file.path) == list) {
            found_.has_true_times = !IsWrittenAfter(file.modified_ms, s_.snapshot.timestamp_ms);
          } else {
            strays.push_back({std::string(file.path)});
          }
          return Status::Ok();
        },
        [&](std::string_view path) {
          const std::string_view name = storage::BaseName(path);
          return name == list || (IsManifestName(name) && !listed_.contains(name));
        }));
    for (const ManifestFile& stray : strays) CAULK_TRY(Note(stray, Source::kStray));
    return {};
  }

  const TableAccess& access_;
  Storage& storage_;
  const iceberg::TableMetadata& table_;
  Progress& progress_;
  const UnreferencedSearch& s_;
  std::set<int64_t> ancestors_;
  std::set<std::string, std::less<>> listed_;      // The names of the snapshots' manifests.
  std::map<std::string, UnreferencedFile> files_;  // By canonical path.
  iceberg::ManifestReader reader_;
  Unreferenced found_;
};

}  // namespace

Result<Unreferenced> FindUnreferenced(const TableAccess& access, Progress& progress,
                                      const UnreferencedSearch& search) {
  return Finder(access, progress, search).Run();
}

}  // namespace caulk::evidence
