#include "evidence/spelling.h"

#include "base/error.h"
#include "evidence/examiner.h"
#include "iceberg/manifest_reader.h"
#include "storage/path.h"

namespace caulk::evidence {
namespace {

using iceberg::ContentFile;
using iceberg::ManifestFile;

constexpr size_t kBatch = 256;

class Speller {
 public:
  Speller(const TableAccess& access, Progress& progress,
          std::map<std::string, UnreferencedFile>& files)
      : access_(access),
        progress_(progress),
        files_(files),
        footers_(*access.table, footer_scope_, *access.storage,
                 [&progress] { return progress.Cancelled(); }),
        rows_(*access.table, row_scope_, *access.storage,
              [&progress] { return progress.Cancelled(); }) {}

  Status FollowDeletes(const ManifestFile& manifest) {
    CAULK_TRY(reader_.Open(*access_.storage, manifest));
    while (true) {
      CAULK_TRY(progress_.Advance(0));
      CAULK_ASSIGN(const std::span<iceberg::ManifestEntry> batch, reader_.Next(kBatch));
      if (batch.empty()) return {};
      std::vector<const ContentFile*> broad;
      std::vector<FileRequest> requests;
      for (const iceberg::ManifestEntry& entry : batch) {
        if (!entry.is_live() || entry.file.content != iceberg::Content::kPositionDeletes) continue;
        if (const auto target = entry.file.SingleTarget()) {
          Follow(*target);
        } else {
          broad.push_back(&entry.file);
          requests.push_back({entry.file.path, footers_.TailBytes(entry.file)});
        }
      }
      Status status;
      access_.storage->ReadTails(requests, [&](size_t i, const Result<FileTail>& tail) {
        if (status.ok()) status = FollowRows(*broad[i], tail);
      });
      CAULK_TRY(status);
    }
  }

  /// `example` is a path that the table's writers made. Only its start can be spelled otherwise.
  void FollowExample(std::string_view example) {
    const std::string canonical = storage::CanonicalPath(example);
    const auto [own, usual] =
        std::mismatch(example.rbegin(), example.rend(), canonical.rbegin(), canonical.rend());
    const std::string_view start(example.begin(), own.base());
    const std::string_view canonical_start(canonical.begin(), usual.base());
    for (auto& [path, file] : files_) {
      if (!file.is_spelled && storage::RemoteScheme(path) == storage::RemoteScheme(canonical) &&
          path.starts_with(canonical_start))
        file.path = fmt::format("{}{}", start, path.substr(canonical_start.size()));
    }
  }

  /// Empty if the manifest has no entry to go by.
  std::string FirstPath(const ManifestFile& manifest) {
    if (!reader_.Open(*access_.storage, manifest).ok()) return "";
    const Result<std::span<iceberg::ManifestEntry>> first = reader_.Next(1);
    return first.ok() && !first->empty() ? std::string(first->front().file.path) : "";
  }

 private:
  void Follow(std::string_view path) {
    const auto file = files_.find(storage::CanonicalPath(path));
    if (file != files_.end() && !std::exchange(file->second.is_spelled, true))
      file->second.path = path;
  }

  Status FollowRows(const ContentFile& deletes, const Result<FileTail>& tail) {
    for (Examiner* examiner : {&footers_, &rows_}) {
      EntryEvidence seen;
      CAULK_TRY(examiner->Examine(deletes, nullptr, &tail, seen));
      if (seen.failure) return IsLoss(*seen.failure) ? Status() : *seen.failure;
      for (const std::string& path : seen.row_paths) Follow(path);
      if (seen.all_row_paths) break;
    }
    return {};
  }

  const TableAccess& access_;
  Progress& progress_;
  std::map<std::string, UnreferencedFile>& files_;
  const findings::Scope footer_scope_{.depth = Depth::kFooters};
  const findings::Scope row_scope_{.depth = Depth::kData};
  Examiner footers_;
  Examiner rows_;
  iceberg::ManifestReader reader_;
};

}  // namespace

Status Respell(const TableAccess& access, Progress& progress, const UnreferencedSearch& search,
               std::map<std::string, UnreferencedFile>& files) {
  Speller speller(access, progress, files);
  std::vector<ManifestFile> manifests(search.list.begin(), search.list.end());
  for (const findings::Salvage* salvage : search.salvage) manifests.push_back(salvage->manifest);
  std::string example;
  for (const ManifestFile& manifest : manifests) {
    if (example.empty()) example = speller.FirstPath(manifest);
    if (!manifest.holds_deletes) continue;
    if (const Status followed = speller.FollowDeletes(manifest); !IsLoss(followed))
      CAULK_TRY(followed);
  }
  speller.FollowExample(example.empty() ? search.list[0].path : example);
  return {};
}

}  // namespace caulk::evidence
