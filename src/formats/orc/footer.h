#pragma once

#include <string>
#include <vector>

#include "formats/codec.h"
#include "formats/footer_parts.h"
#include "formats/orc/schema.h"
#include "formats/orc/statistics.h"

namespace caulk::formats {

class OrcFooterDecoder {
 public:
  struct Stripe {
    int64_t offset = 0;
    int64_t length = 0;
    int64_t footer_length = 0;
    int64_t row_count = 0;
  };

  Status Decode(const TailedFile& file, bool want_columns, FileEvidence& out);

  /// Vets the lengths and scales in a stripe of the last file.
  Status CheckStreams(const TailedFile& file, const Stripe& stripe);

  // These describe the last file.
  int64_t tail_bytes() const { return tail_bytes_; }
  const std::vector<Stripe>& stripes() const { return stripes_; }
  const std::vector<OrcColumn>& columns() const { return layout_->parsed.columns; }
  /// Names what would crash or stall the ORC library; else null.
  const char* unscannable() const;
  /// The timestamp columns that hold years which 64 bits of nanoseconds cannot.
  const std::vector<int>& wide_timestamps() const { return wide_timestamps_; }

 private:
  struct Layout {
    std::string key;
    OrcSchema parsed;
  };

  Status DecodeOrThrow(const TailedFile& file, bool want_columns, FileEvidence& out);
  Status ReadPostscript(const TailedFile& file);
  Status ReadFooter(std::string_view footer, FileEvidence& out);
  Status AddStripe(std::string_view message);
  Status FindLayout(bool written_in_utc);
  Result<bool> IsWrittenInUtc(const TailedFile& file);
  Status ReadColumns(const TailedFile& file, FileEvidence& out);
  Status ReadStripeRanges(const TailedFile& file, const std::vector<int>& spoiled,
                          FileEvidence& out);

  /// Reads and decompresses a section of the file, into `plain` if it needs room.
  Result<std::string_view> ReadSection(const TailedFile& file, int64_t offset, int64_t length,
                                       std::string& plain);

  SchemaCache<Layout> layouts_;
  Decompressor decompressor_;
  std::string stored_;
  std::string footer_;
  std::string section_;
  std::string key_;
  int64_t tail_bytes_ = 0;

  // The state of one Decode.
  Layout* layout_ = nullptr;
  Codec codec_ = Codec::kNone;
  uint64_t block_bytes_ = 0;
  int64_t footer_offset_ = 0;
  int64_t footer_bytes_ = 0;
  int64_t metadata_bytes_ = 0;
  OrcWriter writer_;
  std::vector<Stripe> stripes_;
  std::vector<std::string_view> types_;
  std::vector<std::string_view> statistics_;
  std::vector<int> wide_timestamps_;
};

}  // namespace caulk::formats
