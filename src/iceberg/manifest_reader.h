#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/avro/container.h"
#include "iceberg/entry_decoder.h"
#include "iceberg/manifest.h"

namespace caulk::iceberg {

/// Streams the entries of manifests, reusing its memory and its decoders. For one thread. Errors
/// about a manifest's bytes leave its path to the caller.
class ManifestReader {
 public:
  /// `manifest` must outlive the reading.
  Status Open(Storage& storage, const ManifestFile& manifest, const formats::AvroSlice& slice = {});

  /// Up to `count` entries, valid until the next call: fewer if they are large. None at the end.
  Result<std::span<ManifestEntry>> Next(size_t count);

  /// Visits the remaining entries, DELETED ones too, up to the first that cannot be read. An error
  /// from `visit` ends the reading.
  Status ForEach(const std::function<Status(const ManifestEntry&)>& visit);

  /// Visits the remaining live entries. An error from `visit` ends the reading.
  Status ForEachLive(const std::function<Status(ManifestEntry&)>& visit);

  /// The entry at a position that an earlier reading gave. Its inherited row id is not known.
  Result<const ManifestEntry*> Fetch(Storage& storage, const ManifestFile& manifest,
                                     EntryPosition position);

  const formats::AvroHeader& header() const { return *avro_.header(); }
  const EntryDecoder& decoder() const { return *decoder_; }
  int64_t size_bytes() const { return avro_.info().size_bytes; }

 private:
  Result<bool> NextBlock();
  void Inherit(ManifestEntry& entry);

  const ManifestFile* manifest_ = nullptr;
  std::string header_path_;  ///< Whose header `avro_` holds.
  formats::AvroReader avro_;
  std::map<std::string, std::shared_ptr<const EntryDecoder>, std::less<>> decoders_;
  const EntryDecoder* decoder_ = nullptr;
  std::deque<std::vector<char>> blocks_;  ///< What the current batch points into.
  size_t blocks_used_ = 0;
  ByteReader block_;
  int64_t entries_left_ = 0;
  uint64_t next_position_ = 0;
  int64_t inherited_rows_ = 0;
  std::vector<ManifestEntry> batch_;
  size_t batch_bytes_ = 0;
};

}  // namespace caulk::iceberg
