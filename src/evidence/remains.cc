#include "evidence/remains.h"

#include "base/error.h"
#include "iceberg/manifest_reader.h"

namespace caulk::evidence {
namespace {

constexpr int64_t kMaxManifestBytes = 256 << 20;

Status ReadBlock(Storage& storage, const iceberg::ManifestFile& manifest, int64_t offset,
                 iceberg::ManifestReader& reader) {
  CAULK_TRY(reader.Open(storage, manifest, {.begin = offset, .end = offset + 1, .at_block = true}));
  return reader.ForEachLive([](const iceberg::ManifestEntry&) { return Status::Ok(); });
}

}  // namespace

Result<bool> HoldRemains(storage::Overlay& storage, const iceberg::ManifestFile& damaged,
                         const std::string& name) {
  Result<std::string> stored = storage.ReadAll(damaged.path, kMaxManifestBytes);
  if (IsLoss(stored.status()) || stored.Is(ErrorKind::kLimit)) return false;
  CAULK_TRY(stored);
  formats::AvroReader avro;
  if (!avro.OpenBytes(*stored).ok()) return false;
  const formats::AvroHeader header = *avro.header();
  storage.Hold(name, *std::move(stored));
  const std::string_view bytes = storage.layers().held.find(name)->second;
  iceberg::ManifestFile held = damaged;
  held.path = name;
  iceberg::ManifestReader reader;
  std::string remains(bytes.substr(0, header.length_bytes));
  for (size_t begin = remains.size(), marker = 0;
       (marker = bytes.find(header.sync, begin)) != std::string_view::npos;) {
    const size_t end = marker + header.sync.size();
    const size_t length = end - begin;
    if (ReadBlock(storage, held, static_cast<int64_t>(begin), reader).ok()) {
      remains.append(bytes.substr(begin, length));
    } else if (damaged.first_row_id) {
      break;  // The row ids of later entries depend on the rows of this block.
    }
    begin = end;
  }
  if (std::ssize(remains) == header.length_bytes) {
    storage.Forget(name);
    return false;
  }
  storage.Hold(name, std::move(remains));
  return true;
}

}  // namespace caulk::evidence
