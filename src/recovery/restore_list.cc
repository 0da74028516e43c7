#include "recovery/restore_list.h"

#include "iceberg/manifest_list.h"

namespace caulk::recovery {

Status RestoreList(const evidence::TableAccess& access, int64_t snapshot_id,
                   const std::vector<iceberg::ManifestFile>& manifests) {
  const iceberg::TableMetadata& table = access.metadata();
  const iceberg::Snapshot* snapshot = table.FindSnapshot(snapshot_id);
  Storage& storage = *access.storage;
  if (snapshot == nullptr || !storage.Stat(snapshot->manifest_list).Is(ErrorKind::kNotFound))
    return {};
  Status written = iceberg::WriteManifestList(storage, *snapshot, table.format_version, manifests,
                                              WriteMode::kExclusive);
  // Only what reads back wrongly is ours to remove: the real list may have just been restored.
  if (written.Is(ErrorKind::kCommitFailed) || written.Is(ErrorKind::kCorrupt))
    std::ignore = storage.Delete(snapshot->manifest_list);
  return written.Is(ErrorKind::kAlreadyExists) ? Status() : written;
}

}  // namespace caulk::recovery
