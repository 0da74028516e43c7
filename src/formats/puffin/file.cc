#include "formats/puffin/file.h"

#include "base/bytes.h"
#include "formats/codec.h"
#include "formats/footer_parts.h"
#include "formats/json.h"

namespace caulk::formats {
namespace {

constexpr std::string_view kMagic = "PFA1";
constexpr int64_t kMagicBytes = 4;
constexpr int64_t kTrailerBytes = 12;  // The payload's length, flags, and the magic.

Result<std::vector<PuffinBlob>> ParseBlobs(std::string_view payload, int64_t file_bytes) {
  Json footer;
  CAULK_TRY(ParseJson(payload, "the Puffin footer", footer));
  const Json& listed = Member(footer, "blobs");
  if (!listed.is_array()) return Corrupt("the Puffin footer lists no blobs");
  std::vector<PuffinBlob> blobs;
  for (const Json& item : listed) {
    const int64_t offset = IntegerOf(Member(item, "offset")).value_or(-1);
    const int64_t length = IntegerOf(Member(item, "length")).value_or(-1);
    if (offset < 0 || length < 0 || length > file_bytes - offset) {
      return Corrupt("blob {} of the Puffin footer lies outside the file", blobs.size());
    }
    const Json& properties = Member(item, "properties");
    blobs.push_back({std::string(TextOf(Member(item, "type"))), offset, length,
                     std::string(TextOf(Member(properties, "referenced-data-file"))),
                     IntegerOf(Member(properties, "cardinality"))});
  }
  return blobs;
}

}  // namespace

Result<std::vector<PuffinBlob>> ReadPuffinFooter(Storage& storage, std::string_view path,
                                                 const FileTail& tail) {
  const TailedFile file{storage, path, tail};
  const int64_t trailer_offset = file.size() - kTrailerBytes;
  if (trailer_offset < 2 * kMagicBytes) return file.Unrecognised("Puffin");
  std::string buffer;
  CAULK_ASSIGN(const auto trailer, file.Read(trailer_offset, kTrailerBytes, buffer));
  if (!trailer.ends_with(kMagic)) return file.Unrecognised("Puffin");
  const int64_t length = LoadLittleEndian<uint32_t>(trailer.data());
  const auto flags = LoadLittleEndian<uint32_t>(trailer.data() + 4);
  if (length > trailer_offset - 2 * kMagicBytes) {
    return Corrupt("the Puffin footer claims {} bytes, more than the file has", length);
  }
  if (flags > 1) return Fail(ErrorKind::kUnsupported, "the Puffin flags {:#x} are unknown", flags);
  CAULK_TRY(CheckFooterSize(length));
  CAULK_ASSIGN(const auto footer,
               file.Read(trailer_offset - length - kMagicBytes, length + kMagicBytes, buffer));
  if (!footer.starts_with(kMagic))
    return Corrupt("the Puffin footer does not start with its magic");
  Decompressor decompressor;
  CAULK_ASSIGN(const auto payload,
               decompressor.Decompress(flags == 1 ? Codec::kLz4Frame : Codec::kNone,
                                       footer.substr(kMagicBytes), kMaxJsonBytes));
  return ParseBlobs(payload, file.size());
}

PuffinFile WritePuffinFile(const DeletionVector& vector, std::string_view data_file) {
  constexpr int kRowPositionFieldId = 2147483645;
  const std::string blob = vector.Encode();
  const std::string payload = fmt::format(
      R"({{"blobs":[{{"type":"{}","fields":[{}],"snapshot-id":-1,"sequence-number":-1,)"
      R"("offset":{},"length":{},"properties":{{"referenced-data-file":{},"cardinality":"{}"}}}}],)"
      R"("properties":{{"created-by":"caulk"}}}})",
      kDeletionVectorType, kRowPositionFieldId, kMagicBytes, blob.size(),
      Json(data_file).dump(-1, ' ', false, Json::error_handler_t::replace), vector.cardinality());
  PuffinFile file{std::string(kMagic), kMagicBytes, std::ssize(blob)};
  file.bytes.append(blob).append(kMagic).append(payload);
  AppendLittleEndian(file.bytes, static_cast<uint32_t>(payload.size()));
  AppendLittleEndian(file.bytes, uint32_t{0});
  file.bytes += kMagic;
  return file;
}

}  // namespace caulk::formats
