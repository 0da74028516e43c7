#include "recovery/restore_files.h"

#include <atomic>

#include "base/archive.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/parallel.h"
#include "commit/rewrite.h"
#include "findings/stored_form.h"

namespace caulk::recovery {
namespace {

using findings::Restore;

constexpr size_t kBatch = 1024;
constexpr int kLeastThreads = 8;  // They wait for the store.

Error Changed(std::string_view path) {
  return Fail(ErrorKind::kStalePlan, "{} has changed since it was checked: make a new plan",
              WithoutSecrets(path));
}

/// Where a store has no conditions, only another restore can take a name that holds a UUID.
Status CopyUnlessThere(Storage& storage, std::string_view from, std::string_view to,
                       bool is_contested) {
  Status copied = storage.Copy(from, to, WriteMode::kExclusive);
  if (copied.Is(ErrorKind::kUnsupported) && !is_contested) {
    const Result<FileInfo> there = storage.Stat(to);
    copied = there.Is(ErrorKind::kNotFound) ? storage.Copy(from, to, WriteMode::kCreate)
                                            : there.status();
  }
  return copied.Is(ErrorKind::kAlreadyExists) ? Status() : copied;
}

Status PutBack(Storage& storage, const std::string& path, const Restore& restore,
               bool is_contested) {
  const Result<FileInfo> now = storage.Stat(path);
  if (!now.Is(ErrorKind::kNotFound)) CAULK_TRY(now);
  if (now.ok() && *now != restore.broken)
    return now->size_bytes == restore.source_info.size_bytes ? Status() : Changed(path);
  if (restore.is_proven) {
    const Result<FileInfo> source = storage.Stat(restore.source);
    if (!source.Is(ErrorKind::kNotFound)) CAULK_TRY(source);
    if (!source.ok() || *source != restore.source_info) return Changed(restore.source);
  }
  if (!now.ok()) return CopyUnlessThere(storage, restore.source, path, is_contested);
  const auto state = static_cast<uint32_t>(findings::Scope::HashPath(archive::Encode(*now)));
  CAULK_TRY(CopyUnlessThere(storage, path, fmt::format("{}.broken-{:08x}", path, state), false));
  return storage.Copy(restore.source, path, WriteMode::kReplace);
}

/// If the table has moved on, its lost metadata file would come back as a rival.
Status RequireSamePointer(catalog::TableHandle& handle, std::string_view path) {
  CAULK_ASSIGN(const catalog::Pointer pointer, handle.ReadPointer());
  if (pointer.metadata_location == path) return {};
  return Fail(ErrorKind::kStalePlan, "{} is now at {}: check it again", handle.name(),
              pointer.metadata_location);
}

}  // namespace

Status RestoreFiles(catalog::TableHandle& handle, const plan::Plan& plan, int64_t& restored) {
  const scan::SnapshotCheck& check = *plan.check;
  if (check.HasLostMetadata()) CAULK_TRY(RequireSamePointer(handle, check.metadata_location));
  Storage& storage = *handle.storage();
  Progress& progress = *check.runtime.progress;
  progress.Begin("restoring", plan.files_to_restore);
  std::vector<std::pair<std::string, Restore>> batch;
  const auto flush = [&] {
    std::atomic<int64_t> done = 0;
    const Status status = ParallelFor(
        batch.size(), std::max(check.runtime.threads, kLeastThreads), [&](size_t i, int) -> Status {
          const auto& [path, restore] = batch[i];
          const Status put = PutBack(storage, path, restore, path == check.metadata_location);
          if (!put.ok()) return commit::WithoutDoubt(put.error());
          ++done;
          return progress.Advance(1);
        });
    restored += done;
    batch.clear();
    return status;
  };
  CAULK_TRY(
      plan::ForEachRestore(plan, [&](const std::string& path, const Restore& restore) -> Status {
        if (batch.size() == kBatch || path == check.metadata_location) CAULK_TRY(flush());
        batch.emplace_back(path, restore);
        return {};
      }));
  return flush();
}

}  // namespace caulk::recovery
