// An ORC file ends with: stripe statistics, footer, postscript, and the postscript's length in one
// byte. The footer's statistics cover the whole file. The last stripe's own footer is read only for
// the writer's time zone, and the stripe statistics only where a NaN spoils a column's range.

#include "formats/orc/footer.h"

#include <array>
#include <utility>

#include "base/bytes.h"
#include "formats/orc/protobuf.h"
#include "formats/orc/streams.h"

namespace caulk::formats {
namespace {

using protobuf::Bytes;
using protobuf::Message;
using protobuf::Varint;

constexpr std::string_view kMagic = "ORC";
constexpr int64_t kMinFileBytes = 12;
constexpr size_t kMaxStripes = 1'000'000;
constexpr uint64_t kMaxChunkBytes = 1 << 23;  // A chunk's head has 23 bits for a length.

struct Postscript {
  uint64_t footer_bytes = 0;
  uint64_t compression = 0;
  uint64_t block_bytes = 256 << 10;
  std::optional<uint64_t> major_version;
  uint64_t metadata_bytes = 0;
  uint64_t writer_version = 0;
};

Error Damaged() { return Corrupt("the ORC footer is damaged"); }

Postscript ParsePostscript(std::string_view bytes) {
  Postscript out;
  for (Message in(bytes); in.next();) {
    switch (in.field()) {
      case Varint(1):
        out.footer_bytes = in.get_uint64();
        break;
      case Varint(2):
        out.compression = in.get_uint64();
        break;
      case Varint(3):
        out.block_bytes = in.get_uint64();
        break;
      case Varint(4):
      case Bytes(4):
        in.ForEachNumber([&](uint64_t n) { out.major_version = out.major_version.value_or(n); });
        break;
      case Varint(5):
        out.metadata_bytes = in.get_uint64();
        break;
      case Varint(6):
        out.writer_version = in.get_uint64();
        break;
      default:
        in.skip();
    }
  }
  return out;
}

Result<Codec> CodecNumbered(uint64_t number) {
  static constexpr Codec kCodecs[] = {Codec::kNone, Codec::kDeflate,  Codec::kSnappy,
                                      Codec::kNone, Codec::kLz4Block, Codec::kZstd};
  if (number != 3 && number < std::size(kCodecs)) return kCodecs[number];
  const std::string name = number == 3 ? "LZO" : number == 6 ? "Brotli" : std::to_string(number);
  return Fail(ErrorKind::kUnsupported, "the ORC codec {} is not supported", name);
}

/// The first fields of a message, where they are numbers.
template <size_t kCount>
std::array<uint64_t, kCount> LeadingNumbers(std::string_view message) {
  std::array<uint64_t, kCount> numbers{};
  for (Message in(message); in.next();) {
    if (in.tag() <= numbers.size() && in.field() == Varint(in.tag())) {
      uint64_t& number = numbers[in.tag() - 1];
      number = in.get_uint64();
    } else {
      in.skip();
    }
  }
  return numbers;
}

}  // namespace

const char* OrcFooterDecoder::unscannable() const {
  if (codec_ != Codec::kNone && block_bytes_ > kMaxChunkBytes) return "chunks of over 8 MiB";
  return layout_->parsed.unscannable;
}

Status OrcFooterDecoder::CheckStreams(const TailedFile& file, const Stripe& stripe) {
  constexpr uint64_t kLengthStream = 2;
  constexpr uint64_t kSecondaryStream = 5;
  const int64_t end = stripe.offset + stripe.length - stripe.footer_length;
  CAULK_ASSIGN(const auto footer, ReadSection(file, end, stripe.footer_length, section_));
  std::vector<std::array<uint64_t, 3>> streams;
  std::vector<OrcEncoding> encodings;
  try {
    for (Message in(footer); in.next();) {
      if (in.field() == Bytes(1)) {
        streams.push_back(LeadingNumbers<3>(in.GetBytes()));
      } else if (in.field() == Bytes(2)) {
        const auto [kind, dictionary_size] = LeadingNumbers<2>(in.GetBytes());
        CAULK_ASSIGN(encodings.emplace_back(), OrcEncoding::Of(kind, dictionary_size));
      } else {
        in.skip();
      }
    }
  } catch (const protozero::exception&) {
    return Corrupt("the footer of the stripe at byte {} is damaged", stripe.offset);
  }
  int64_t offset = stripe.offset;
  for (const auto& [kind, column, length] : streams) {
    if (std::cmp_greater(length, end - offset))
      return Corrupt("a stream runs past the end of the stripe at byte {}", stripe.offset);
    // The library keeps 32 bits of each of these.
    const auto id = static_cast<uint32_t>(column);
    const bool has_lengths = static_cast<uint32_t>(kind) == kLengthStream;
    const bool has_scales = static_cast<uint32_t>(kind) == kSecondaryStream &&
                            layout_->parsed.decimal_types.contains(id);
    if ((has_lengths || has_scales) && id < encodings.size()) {
      CAULK_ASSIGN(const auto stream, ReadSection(file, offset, length, section_));
      CAULK_TRY((has_lengths ? CheckOrcLengths : CheckOrcScales)(stream, encodings[id]));
    }
    offset += length;
  }
  return Status::Ok();
}

Status OrcFooterDecoder::Decode(const TailedFile& file, bool want_columns, FileEvidence& out) {
  try {
    return DecodeOrThrow(file, want_columns, out);
  } catch (const protozero::exception&) {
    return Damaged();
  }
}

Status OrcFooterDecoder::DecodeOrThrow(const TailedFile& file, bool want_columns,
                                       FileEvidence& out) {
  CAULK_TRY(ReadPostscript(file));
  CAULK_ASSIGN(const auto footer, ReadSection(file, footer_offset_, footer_bytes_, footer_));
  CAULK_TRY(ReadFooter(footer, out));
  CAULK_TRY(FindLayout(/*written_in_utc=*/true));
  if (want_columns && layout_->parsed.has_local_timestamps && !stripes_.empty()) {
    CAULK_ASSIGN(const bool utc, IsWrittenInUtc(file));
    if (!utc) CAULK_TRY(FindLayout(utc));
  }
  out.schema = layout_->parsed.schema;
  out.columns.assign(want_columns ? columns().size() : 0, {});
  return want_columns ? ReadColumns(file, out) : Status::Ok();
}

Status OrcFooterDecoder::ReadPostscript(const TailedFile& file) {
  if (file.size() < kMinFileBytes) return file.Unrecognised("ORC");
  const int64_t end_bytes = std::min<int64_t>(file.size(), 256);
  CAULK_ASSIGN(auto bytes, file.Read(file.size() - end_bytes, end_bytes, stored_));
  const int64_t length = static_cast<uint8_t>(bytes.back());
  if (length == 0 || length >= end_bytes) return file.Unrecognised("ORC");
  bytes = bytes.substr(end_bytes - 1 - length, length);
  const bool has_magic = bytes.ends_with(kMagic);
  if (!has_magic) {
    // Hive 0.11 put the magic only at the start.
    CAULK_ASSIGN(const auto head, file.Read(0, std::ssize(kMagic), section_));
    if (head != kMagic || bytes[0] != Varint(1)) return file.Unrecognised("ORC");
  }
  const Postscript postscript = ParsePostscript(bytes);
  const auto room = static_cast<uint64_t>(file.size() - 1 - length);
  if (postscript.footer_bytes == 0 || postscript.footer_bytes > room ||
      postscript.metadata_bytes > room - postscript.footer_bytes) {
    return has_magic ? Corrupt("the ORC footer claims more bytes than the file has")
                     : file.Unrecognised("ORC");
  }
  if (postscript.major_version.value_or(0) != 0) {
    return Fail(ErrorKind::kUnsupported, "ORC format version {} is not supported",
                *postscript.major_version);
  }
  CAULK_ASSIGN(codec_, CodecNumbered(postscript.compression));
  block_bytes_ = postscript.block_bytes;
  footer_bytes_ = static_cast<int64_t>(postscript.footer_bytes);
  footer_offset_ = static_cast<int64_t>(room) - footer_bytes_;
  metadata_bytes_ = static_cast<int64_t>(postscript.metadata_bytes);
  writer_ = {.version = postscript.writer_version};
  tail_bytes_ = file.size() - footer_offset_;
  return Status::Ok();
}

Result<std::string_view> OrcFooterDecoder::ReadSection(const TailedFile& file, int64_t offset,
                                                       int64_t length, std::string& plain) {
  CAULK_TRY(CheckFooterSize(length));
  tail_bytes_ = std::max(tail_bytes_, file.size() - offset);
  if (codec_ == Codec::kNone) return file.Read(offset, length, plain);
  CAULK_ASSIGN(const auto stored, file.Read(offset, length, stored_));
  plain.clear();
  for (ByteReader in(stored); in.remaining() > 0;) {
    const uint32_t low = in.LittleEndian<uint16_t>();
    const uint32_t head = low | uint32_t{in.Byte()} << 16;
    std::string_view chunk = in.Bytes(head >> 1);
    if (!in.ok()) return Damaged();
    if ((head & 1) == 0) {
      const auto limit = std::clamp<uint64_t>(block_bytes_, 256 << 10, kMaxChunkBytes);
      CAULK_ASSIGN(chunk, decompressor_.Decompress(codec_, chunk, limit));
    }
    CAULK_TRY(CheckFooterSize(std::ssize(plain) + std::ssize(chunk)));
    plain += chunk;
  }
  return std::string_view(plain);
}

Status OrcFooterDecoder::ReadFooter(std::string_view footer, FileEvidence& out) {
  stripes_.clear();
  types_.clear();
  statistics_.clear();
  out.partly_encrypted = false;
  uint64_t stated_rows = 0;
  std::string_view software_version;
  for (Message in(footer); in.next();) {
    switch (in.field()) {
      case Bytes(3):
        CAULK_TRY(AddStripe(in.GetBytes()));
        break;
      case Bytes(4):
        types_.push_back(in.GetBytes());
        break;
      case Varint(6):
        stated_rows = in.get_uint64();
        break;
      case Bytes(7):
        statistics_.push_back(in.GetBytes());
        break;
      case Varint(9):
        writer_.id = in.get_uint64();
        break;
      case Bytes(10):
        out.partly_encrypted |= !in.GetBytes().empty();
        break;
      case Bytes(12):
        software_version = in.GetBytes();
        break;
      default:
        in.skip();
    }
    CAULK_TRY(CheckSchemaSize(std::max(types_.size(), statistics_.size()), 0));
  }
  constexpr std::string_view kWriters[] = {"ORC Java",      "ORC C++", "Presto",
                                           "Scritchley Go", "Trino",   "cuDF"};
  out.writer = writer_.id < std::size(kWriters) ? kWriters[writer_.id] : "an unknown ORC writer";
  if (!software_version.empty()) out.writer.append(" ").append(software_version);
  int64_t rows = 0;
  out.row_groups.clear();
  for (const Stripe& stripe : stripes_) {
    if (__builtin_add_overflow(rows, stripe.row_count, &rows)) return Damaged();
    if (stripe.row_count > 0) out.row_groups.push_back({stripe.offset, stripe.offset});
  }
  out.row_count = std::cmp_equal(rows, stated_rows) ? std::optional(rows) : std::nullopt;
  return Status::Ok();
}

Status OrcFooterDecoder::AddStripe(std::string_view message) {
  const auto [offset, index_bytes, data_bytes, footer_bytes, rows] = LeadingNumbers<5>(message);
  if (std::max({offset, index_bytes, data_bytes, footer_bytes, rows}) > INT64_MAX) return Damaged();
  const Int128 length = Int128{index_bytes} + data_bytes + footer_bytes;
  if (offset + length > footer_offset_) {
    return Corrupt("the stripe at byte {} runs past the end of the data", offset);
  }
  if (stripes_.size() == kMaxStripes) {
    return Fail(ErrorKind::kLimit, "the file has more than {} stripes", kMaxStripes);
  }
  stripes_.push_back({static_cast<int64_t>(offset), static_cast<int64_t>(length),
                      static_cast<int64_t>(footer_bytes), static_cast<int64_t>(rows)});
  return Status::Ok();
}

Status OrcFooterDecoder::FindLayout(bool written_in_utc) {
  key_.assign(1, written_in_utc ? 'u' : 'l');
  for (const std::string_view type : types_) {
    AppendVarint(key_, type.size());
    key_ += type;
  }
  layout_ = layouts_.Find([&](const std::string& key) { return key == key_; });
  if (layout_ != nullptr) return Status::Ok();
  CAULK_ASSIGN(OrcSchema parsed, ReadOrcSchema(types_, written_in_utc));
  layout_ = layouts_.Add(std::make_unique<Layout>(Layout{key_, std::move(parsed)}));
  return Status::Ok();
}

Result<bool> OrcFooterDecoder::IsWrittenInUtc(const TailedFile& file) {
  const Stripe& stripe = stripes_.back();
  const int64_t offset = stripe.offset + stripe.length - stripe.footer_length;
  CAULK_ASSIGN(const auto footer, ReadSection(file, offset, stripe.footer_length, section_));
  Message in(footer);
  if (!in.next(3, protozero::pbf_wire_type::length_delimited)) return false;
  std::string_view zone = in.GetBytes();
  if (zone.starts_with("Etc/")) zone.remove_prefix(4);
  return zone == "UTC" || zone == "GMT" || zone == "UCT" || zone == "Universal" || zone == "Zulu";
}

Status OrcFooterDecoder::ReadColumns(const TailedFile& file, FileEvidence& out) {
  // Encrypted columns have the statistics of their masked stand-ins.
  const bool usable = statistics_.size() == types_.size() && !out.partly_encrypted;
  // Some old writers counted nothing when they made no index.
  const bool counted =
      usable && out.row_count &&
      OrcStatistics::Read(statistics_[0], {}, {}, writer_).value_count == out.row_count;
  std::vector<int> spoiled;
  wide_timestamps_.clear();
  for (int i = 0; i < std::ssize(columns()); ++i) {
    const FileColumn& column = out.schema->columns[i];
    const auto stated = OrcStatistics::Read(usable ? statistics_[columns()[i].type_id] : "", column,
                                            columns()[i], writer_);
    if (stated.exceeds_nanoseconds) wide_timestamps_.push_back(i);
    ColumnEvidence& evidence = out.columns[i];
    evidence.size_bytes = stated.size_bytes;
    if (!counted || !stated.value_count || column.repeated || column.kind == StoredKind::kOther) {
      continue;
    }
    const int64_t nulls = *out.row_count - *stated.value_count;
    if (nulls < 0 || (nulls > 0 && !stated.has_null && column.parent < 0)) continue;
    evidence.null_count = nulls;
    RangeMerger().Add(stated.min, stated.max, evidence);
    if (stated.nan_spoils_range && stripes_.size() > 1) spoiled.push_back(i);
  }
  return spoiled.empty() ? Status::Ok() : ReadStripeRanges(file, spoiled, out);
}

Status OrcFooterDecoder::ReadStripeRanges(const TailedFile& file, const std::vector<int>& spoiled,
                                          FileEvidence& out) {
  const auto metadata =
      ReadSection(file, footer_offset_ - metadata_bytes_, metadata_bytes_, section_);
  // Readers do without this section, so a file is not broken for its sake.
  if (metadata.Is(ErrorKind::kCorrupt) || metadata.Is(ErrorKind::kLimit)) return Status::Ok();
  CAULK_TRY(metadata);
  constexpr auto kMessage = protozero::pbf_wire_type::length_delimited;
  try {
    for (Message stripes(*metadata); stripes.next(1, kMessage);) {
      Message in(stripes.GetBytes());
      auto wanted = spoiled.begin();
      for (uint32_t id = 0; wanted != spoiled.end() && in.next(1, kMessage); ++id) {
        const std::string_view bytes = in.GetBytes();
        if (id != columns()[*wanted].type_id) continue;
        const int i = *wanted++;
        const auto stated =
            OrcStatistics::Read(bytes, out.schema->columns[i], columns()[i], writer_);
        RangeMerger().Add({.inner = stated.min.inner}, {.inner = stated.max.inner}, out.columns[i]);
      }
    }
  } catch (const protozero::exception&) {
    for (const int i : spoiled) out.columns[i].min = out.columns[i].max = {};
  }
  return Status::Ok();
}

}  // namespace caulk::formats
