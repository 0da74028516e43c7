#include "formats/footer_reader.h"

#include <array>

#include "formats/avro/columns.h"
#include "formats/avro/container.h"
#include "formats/orc/footer.h"
#include "formats/parquet/footer.h"

namespace caulk::formats {
namespace {

/// Guesses how much of the next file's end is needed: a little more than the recent footers took.
/// One large footer raises the guess at once, and its effect then fades.
class TailGuess {
 public:
  int64_t bytes() const { return (needed_bytes_ * 9 / 8 + 256 + kStepBytes) & -kStepBytes; }

  /// With only as much to spare as the footers have lately differed by.
  int64_t sparing_bytes() const { return std::min(bytes(), needed_bytes_ + spread_bytes_); }

  void Observe(int64_t needed_bytes) {
    const int64_t change = std::abs(needed_bytes - std::exchange(last_bytes_, needed_bytes));
    spread_bytes_ = std::max(spread_bytes_ - spread_bytes_ / 64, std::min(change, kMaxBytes));
    const int64_t faded = seen_ ? needed_bytes_ - needed_bytes_ / 256 : 0;
    needed_bytes_ = std::max(faded, std::min(needed_bytes, kMaxBytes));
    seen_ = true;
  }

 private:
  static constexpr int64_t kStepBytes = 1 << 10;
  static constexpr int64_t kMaxBytes = 1 << 20;  // Many tails are in flight at once.

  int64_t needed_bytes_ = 14'000;
  int64_t last_bytes_ = 0;
  int64_t spread_bytes_ = 2'000;
  bool seen_ = false;
};

}  // namespace

class FooterReader::Decoders {
 public:
  Status Read(FileFormat format, const TailedFile& file, bool want_columns) {
    TailGuess& guess = guesses[static_cast<int>(format)];
    if (format == FileFormat::kParquet) {
      CAULK_TRY(parquet_.Decode(file, want_columns, evidence));
      guess.Observe(parquet_.tail_bytes());
    } else if (format == FileFormat::kOrc) {
      CAULK_TRY(orc_.Decode(file, want_columns, evidence));
      guess.Observe(orc_.tail_bytes());
    } else {
      CAULK_TRY(CountAvroRows(file, want_columns));
      // The tail of an Avro file is of use only if it is the whole file.
      guess.Observe(file.size() <= (256 << 10) ? file.size() : 0);
    }
    return Status::Ok();
  }

  FileEvidence evidence;
  std::array<TailGuess, 3> guesses;

 private:
  Status CountAvroRows(const TailedFile& file, bool want_columns) {
    const bool whole = std::ssize(file.tail.bytes) == file.size();
    CAULK_TRY(whole ? avro_.OpenBytes(file.tail.bytes) : avro_.Open(file.storage, file.path));
    if (!whole && !file.Matches(avro_.info())) {
      return Fail(ErrorKind::kUnavailable, "{} changed while it was being read", file.path);
    }
    const std::string_view json = avro_.header()->schema_json();
    const AvroColumns* columns = avro_schemas_.Find([&](auto& key) { return key == json; });
    if (columns == nullptr) {
      CAULK_ASSIGN(auto parsed, AvroColumns::Parse(json));
      columns = avro_schemas_.Add(std::move(parsed));
    }
    evidence.schema = columns->schema;
    evidence.columns.assign(want_columns ? columns->types.size() : 0, {});
    evidence.partly_encrypted = false;
    evidence.writer.clear();
    evidence.row_groups.clear();
    evidence.row_count = 0;
    for (AvroBlock block;;) {
      CAULK_ASSIGN(const bool found, avro_.NextStored(block));
      if (!found) return Status::Ok();
      CAULK_TRY(CountAvroBlock(block, evidence));
    }
  }

  ParquetFooterDecoder parquet_;
  OrcFooterDecoder orc_;
  AvroReader avro_;
  SchemaCache<AvroColumns> avro_schemas_;
};

FooterReader::FooterReader() : decoders_(std::make_unique<Decoders>()) {}
FooterReader::~FooterReader() = default;

int64_t FooterReader::SuggestedTailBytes(FileFormat format, bool is_local) const {
  const TailGuess& guess = decoders_->guesses[static_cast<int>(format)];
  return is_local ? guess.sparing_bytes() : guess.bytes();
}

Result<const FileEvidence*> FooterReader::Read(FileFormat format, Storage& storage,
                                               std::string_view path, const FileTail& tail,
                                               bool want_columns) {
  CAULK_TRY(decoders_->Read(format, {storage, path, tail}, want_columns));
  return &decoders_->evidence;
}

}  // namespace caulk::formats
