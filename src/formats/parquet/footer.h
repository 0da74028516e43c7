#pragma once

#include <string>
#include <vector>

#include "formats/footer_parts.h"
#include "formats/parquet/chunk_shape.h"
#include "formats/parquet/schema.h"
#include "formats/parquet/statistics.h"

namespace caulk::formats {

inline constexpr int64_t kLzoCodec = 3;

class ParquetFooterDecoder {
 public:
  Status Decode(const TailedFile& file, bool want_columns, FileEvidence& out);

  // These describe the last file.
  std::string_view footer() const { return footer_; }  ///< May lie in the file's tail.
  int64_t tail_bytes() const { return tail_bytes_; }
  int64_t largest_chunk_bytes() const { return largest_chunk_bytes_; }
  std::optional<int64_t> unknown_codec() const { return unknown_codec_; }
  const std::vector<ParquetLeaf>& leaves() const { return layout_->parsed.leaves; }

 private:
  /// A schema, with the trust that its last file earned.
  struct Layout {
    std::string key;
    ParquetSchema parsed;
    std::string created_by;
    std::string column_orders;
    std::vector<ParquetTrust> trust;
    std::vector<ColumnEvidence> blank;  ///< The evidence before the first row group.
  };
  struct Sections;
  struct Group;

  Status ReadSections(std::string_view footer, Sections& sections);
  Status FindLayout(ByteReader& in);
  void UpdateTrust(std::string_view created_by, std::string_view column_orders);
  Status ReadRowGroups(ByteReader& in);
  Status ReadRowGroup(ByteReader& in);
  Status ReadChunks(ByteReader& in, size_t count, Group& group);

  SchemaCache<Layout> layouts_;
  ChunkReader chunks_;
  std::string buffer_;
  std::string_view footer_;
  std::vector<RangeMerger> mergers_;
  int64_t tail_bytes_ = 0;

  // The state of one Decode.
  Layout* layout_ = nullptr;
  FileEvidence* out_ = nullptr;
  bool want_columns_ = false;
  int64_t file_bytes_ = 0;
  int64_t largest_chunk_bytes_ = 0;
  std::optional<int64_t> unknown_codec_;
  int64_t row_count_ = 0;
  bool consistent_ = true;  ///< Each chunk agrees with its row group and with the schema.
};

}  // namespace caulk::formats
