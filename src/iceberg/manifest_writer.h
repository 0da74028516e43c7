#pragma once

#include <memory>
#include <string>

#include "formats/avro/container.h"
#include "formats/avro/schema.h"
#include "iceberg/manifest_reader.h"
#include "iceberg/manifest_stats.h"

namespace caulk::iceberg {

/// Writes one manifest in the table's format version. Every field of an entry is explicit.
class ManifestWriter {
 public:
  /// `source`, if not null, is open on a manifest whose tuples the new one is to hold: its
  /// partition record, schema text and spec text are then kept, since the table's may have moved
  /// on.
  static Result<std::unique_ptr<ManifestWriter>> Open(Storage& storage, std::string path,
                                                      const TableModel& table,
                                                      const BoundSpec& spec, bool holds_deletes,
                                                      const ManifestReader* source);

  Status Append(const ManifestEntry& entry);

  /// The manifest's list record, less what depends on its snapshot.
  Result<ManifestFile> Finish();

  const ManifestStats& stats() const { return stats_; }

 private:
  bool AppendFile(const ContentFile& file);

  int version_ = 0;
  ManifestFile manifest_;
  const BoundSpec* spec_ = nullptr;
  bool comparable_ = false;
  std::shared_ptr<const formats::AvroSchema> partition_;
  std::unique_ptr<FileWriter> file_;
  std::unique_ptr<formats::AvroWriter> avro_;
  std::string row_;
  ManifestStats stats_;
};

}  // namespace caulk::iceberg
