// The table's metadata leads the way. A copy of the bytes must have the same bytes in its lists and
// manifests; one with other paths must have the same records, in the same order.

#include "commands/compare/tree.h"

#include <condition_variable>

#include "base/error.h"
#include "base/parallel.h"
#include "commands/compare/documents.h"
#include "iceberg/manifest_list.h"
#include "iceberg/manifest_reader.h"

namespace caulk::commands::compare {
namespace {

using enum FileDifference::Kind;
using iceberg::ManifestEntry;
using iceberg::ManifestFile;

struct ManifestPair {
  FilePair paths;
  ManifestFile record;
};

/// Reads a manifest of the table, and in step with it the copy's if that was written anew.
class Cursor {
 public:
  Cursor(const Sides& sides, FileComparer& files, const ManifestPair& manifest)
      : sides_(sides), files_(files), paths_(manifest.paths), own_(manifest.record), other_(own_) {
    own_.path = paths_.table;
    other_.path = paths_.copy;
  }

  /// Adds the files of the next `count` entries that were not met before. False at the end.
  Result<bool> Next(size_t count, bool wants_files, std::vector<FilePair>& pairs) {
    if (!std::exchange(is_open_, true)) {
      CAULK_ASSIGN(const bool is_readable, Open());
      if (!is_readable || (!wants_files && !in_step_)) return false;
    }
    const Result<std::span<ManifestEntry>> entries = table_.Next(count);
    if (!entries.ok()) return Abandon(entries.error());
    for (const ManifestEntry& entry : *entries) {
      CAULK_ASSIGN(const ManifestEntry* twin, Follow(&entry));
      if (!entry.is_live() || !wants_files) continue;
      std::optional<FilePair> pair = files_.Claim(entry.file.path);
      if (!pair) continue;
      if (sides_.rename.changes_paths() &&
          entry.file.content == iceberg::Content::kPositionDeletes) {
        pair->rewritten_format = entry.file.format;
        if (twin != nullptr)
          pair->growth_bytes =
              WrappingAdd(twin->file.size_bytes, WrappingAdd(~entry.file.size_bytes, 1));
      }
      pairs.push_back(*std::move(pair));
    }
    if (entries->empty()) CAULK_TRY(Follow(nullptr));
    return !entries->empty();
  }

 private:
  Result<bool> Open() {
    if (sides_.rename.changes_paths()) {
      CAULK_ASSIGN(in_step_, files_.Find(paths_));
    } else {
      CAULK_TRY(files_.Compare({&paths_, 1}, Depth::kData));
    }
    const Status opened = table_.Open(sides_.table.storage(), own_);
    if (opened.Is(ErrorKind::kNotFound)) return false;
    if (!opened.ok()) return Abandon(opened.error());
    if (!in_step_) return true;
    if (const Status other = copy_.Open(sides_.copy.storage(), other_); !other.ok()) {
      in_step_ = false;
      CAULK_TRY(files_.NoteFailure(paths_, other.error(), /*in_copy=*/true));
    }
    return true;
  }

  Result<bool> Abandon(const Error& error) {
    CAULK_TRY(files_.NoteFailure(paths_, error, /*in_copy=*/false));
    return false;
  }

  /// The copy's entry that matches this one, or its end if that is null. None once they part.
  Result<const ManifestEntry*> Follow(const ManifestEntry* entry) {
    if (!in_step_) return nullptr;
    const Result<std::span<ManifestEntry>> next = copy_.Next(1);
    in_step_ = false;
    if (!next.ok()) {
      CAULK_TRY(files_.NoteFailure(paths_, next.error(), /*in_copy=*/true));
      return nullptr;
    }
    if (next->empty() != (entry == nullptr)) {
      files_.Note(kDiffers, paths_,
                  entry ? "the copy's has fewer entries" : "the copy's has more entries");
    }
    if (next->empty() || entry == nullptr) return nullptr;
    const ManifestEntry& twin = next->front();
    std::string_view difference;
    if (entry->is_live() || twin.is_live()) {
      difference = EntryDifference(sides_.rename, *entry, twin);
      if (difference.empty() && FirstRowId(own_, *entry) != FirstRowId(other_, twin))
        difference = "row ids";
    }
    in_step_ = difference.empty();
    if (in_step_) return &twin;
    files_.Note(kDiffers, paths_,
                fmt::format("the entry of {} differs in its {}", entry->file.path, difference));
    return nullptr;
  }

  const Sides& sides_;
  FileComparer& files_;
  const FilePair& paths_;
  ManifestFile own_;
  ManifestFile other_;
  iceberg::ManifestReader table_;
  iceberg::ManifestReader copy_;
  bool is_open_ = false;
  bool in_step_ = false;
};

/// Lends out cursors, so that threads share a large manifest and each takes small ones.
class Cursors {
 public:
  Cursors(const Sides& sides, FileComparer& files, std::span<const ManifestPair> manifests)
      : sides_(sides), files_(files), unopened_(manifests) {}

  /// Null once all are read, or after Stop.
  std::unique_ptr<Cursor> Take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock,
                  [&] { return stopped_ || !idle_.empty() || !unopened_.empty() || lent_ == 0; });
    if (stopped_ || (idle_.empty() && unopened_.empty())) return nullptr;
    ++lent_;
    if (idle_.empty()) {
      return std::make_unique<Cursor>(sides_, files_,
                                      std::exchange(unopened_, unopened_.subspan(1))[0]);
    }
    std::unique_ptr<Cursor> cursor = std::move(idle_.back());
    idle_.pop_back();
    return cursor;
  }

  /// `cursor` is null if it has ended.
  void Return(std::unique_ptr<Cursor> cursor) {
    const std::scoped_lock lock(mutex_);
    --lent_;
    if (cursor) idle_.push_back(std::move(cursor));
    changed_.notify_all();
  }

  void Stop() {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
    changed_.notify_all();
  }

 private:
  const Sides& sides_;
  FileComparer& files_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::span<const ManifestPair> unopened_;
  std::vector<std::unique_ptr<Cursor>> idle_;
  int lent_ = 0;
  bool stopped_ = false;
};

/// Compares a snapshot's list, and gives its records.
Result<std::vector<ManifestFile>> CompareList(const Sides& sides, FileComparer& files,
                                              iceberg::Snapshot snapshot) {
  std::vector<ManifestFile> none;
  if (snapshot.manifest_list.empty()) {
    for (std::string& path : snapshot.manifests) none.push_back({.path = std::move(path)});
    return none;
  }
  const std::optional<FilePair> pair = files.Claim(snapshot.manifest_list);
  if (!pair) return none;
  bool needs_records = false;
  if (sides.rename.changes_paths()) {
    CAULK_ASSIGN(needs_records, files.Find(*pair));
  } else {
    CAULK_TRY(files.Compare({&*pair, 1}, Depth::kData));
  }
  auto own = iceberg::ReadManifestList(sides.table.storage(), pair->table);
  if (!own.ok()) {
    if (!own.Is(ErrorKind::kNotFound))
      CAULK_TRY(files.NoteFailure(*pair, own.error(), /*in_copy=*/false));
    return none;
  }
  if (needs_records) {
    const auto other = iceberg::ReadManifestList(sides.copy.storage(), pair->copy);
    if (!other.ok()) {
      CAULK_TRY(files.NoteFailure(*pair, other.error(), /*in_copy=*/true));
    } else if (!IsSameList(sides.rename, own->manifests, other->manifests)) {
      files.Note(kDiffers, *pair, "the copy's lists other manifests, or says otherwise of them");
    }
  }
  return std::move(own->manifests);
}

Status CompareEntries(Cursors& cursors, FileComparer& files, Depth depth) {
  const size_t count = depth == Depth::kData ? 8 : 1000;
  while (std::unique_ptr<Cursor> cursor = cursors.Take()) {
    std::vector<FilePair> pairs;
    CAULK_ASSIGN(const bool has_more, cursor->Next(count, depth > Depth::kMetadata, pairs));
    cursors.Return(has_more ? std::move(cursor) : nullptr);
    CAULK_TRY(files.Compare(pairs, depth));
  }
  return {};
}

}  // namespace

Status CompareTree(const Sides& sides, Depth depth, int threads, FileComparer& files) {
  const iceberg::TableMetadata& table = sides.table.metadata();
  std::mutex mutex;
  std::vector<ManifestPair> manifests;
  CAULK_TRY(ParallelFor(table.snapshots.size(), threads, [&](size_t i, int) -> Status {
    CAULK_ASSIGN(std::vector<ManifestFile> records, CompareList(sides, files, table.snapshots[i]));
    for (ManifestFile& record : records) {
      std::optional<FilePair> paths = files.Claim(record.path);
      if (!paths) continue;
      record.partitions.reset();
      const std::scoped_lock lock(mutex);
      manifests.push_back({*std::move(paths), std::move(record)});
    }
    return {};
  }));

  Cursors cursors(sides, files, manifests);
  CAULK_TRY(ParallelFor(threads, threads, [&](size_t, int) {
    // However one thread ends, no other may wait for its cursor.
    const std::unique_ptr<Cursors, void (*)(Cursors*)> stop(&cursors,
                                                            [](Cursors* all) { all->Stop(); });
    return CompareEntries(cursors, files, depth);
  }));

  if (depth == Depth::kMetadata) return {};
  std::vector<FilePair> statistics;
  for (const std::string& path : StatisticsFiles(table)) {
    if (std::optional<FilePair> pair = files.Claim(path)) statistics.push_back(*std::move(pair));
  }
  return files.Compare(statistics, depth).status();
}

}  // namespace caulk::commands::compare
