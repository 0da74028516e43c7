#include "formats/arrow_file.h"

#include <arrow/buffer.h>

#include <cstring>

#include "base/text.h"

namespace caulk::formats {
namespace {

/// What Arrow's Parquet and ORC readers say, in lower case, of bytes that no reader could decode.
/// Arrow gives these no status code of their own. A corrupt file may be dropped from its table, so
/// nothing belongs here that a gap in Arrow, a strict reading of the spec or this host can cause.
constexpr std::string_view kProofsOfDamage[] = {
    // Data that ends early.
    "runs past the end of the file", "unexpected end of stream", "read past eof",
    "read past end of stream", "bad read in ", "failed to read in string",
    "not enough values in data page", "doesn't have enough values in page",
    // Compressed data.
    "corrupt snappy", "corrupt lz4", "corrupt brotli", "corrupt zstd", "choked on corrupt input",
    "gzipcodec failed", "data error in zlib", "buffer error in zlib", " - failed to decompress",
    "malformedinputexception", "data corruption detected", "src size is incorrect",
    "unknown frame descriptor", "destination buffer is too small", "doesn't match checksum",
    "didn't decompress to expected size",
    // Parquet pages.
    "checksum verification failed", "deserializing page header failed", "invalid page header",
    "(corrupt data page?)", "(corrupt header?)", "(corrupt file?)", "malformed levels",
    "levels do not match num_values", "definition_levels read did not match",
    "smaller than size of encoded levels", "invalid or corrupted bit_width",
    "index not in dictionary bounds", "more than one dictionary",
    "dictionary page must be before data page", "invalid byte_array value",
    "invalid or truncated plain", "cannot have zero value per", "negative string delta length",
    "negative prefix length", "prefix length too large",
    // ORC stripes.
    "bad stripefooter", "malformed stream meta", "corrupt patched_base", "corrupt dictionary blob",
    "entry index out of range"};

}  // namespace

class ArrowFile::Window : public arrow::Buffer {
 public:
  Window() : Buffer(nullptr, 0) {}

  caulk::Status Load(const TailedFile& file, int64_t offset, int64_t length) {
    size_ = capacity_ = 0;
    CAULK_ASSIGN(const auto bytes, file.Read(offset, length, storage_));
    data_ = reinterpret_cast<const uint8_t*>(bytes.data());
    size_ = capacity_ = length;
    return caulk::Status::Ok();
  }

 private:
  std::string storage_;
};

bool ArrowFile::Holds(int64_t offset, int64_t length) const {
  return window_ != nullptr && offset >= window_offset_ &&
         offset + length <= window_offset_ + window_->size();
}

caulk::Status ArrowFile::Prefetch(int64_t offset, int64_t length) {
  if (length > kMaxBlockBytes) {
    return Fail(ErrorKind::kLimit, "a page has more than {} bytes", kMaxBlockBytes);
  }
  if (window_.use_count() != 1) window_ = std::make_shared<Window>();
  window_offset_ = offset;
  return window_->Load(file_, offset, std::min(length, file_.size() - offset));
}

arrow::Result<std::shared_ptr<arrow::Buffer>> ArrowFile::ReadAt(int64_t offset, int64_t length,
                                                                bool allow_short_read) {
  if (offset < 0 || length < 0 || offset > file_.size() ||
      (!allow_short_read && length > file_.size() - offset)) {
    return arrow::Status::IOError("the data runs past the end of the file");
  }
  length = std::min(length, file_.size() - offset);
  if (failure_.ok() && !Holds(offset, length)) {
    failure_ = Prefetch(offset, std::max(length, read_ahead_bytes_));
  }
  if (!failure_.ok()) return arrow::Status::IOError(failure_.error().message);
  return arrow::SliceBuffer(window_, offset - window_offset_, length);
}

arrow::Result<int64_t> ArrowFile::ReadAt(int64_t offset, int64_t length, bool allow_short_read,
                                         void* out) {
  ARROW_ASSIGN_OR_RAISE(const auto bytes, ReadAt(offset, length, allow_short_read));
  if (bytes->size() > 0) std::memcpy(out, bytes->data(), bytes->size());
  return bytes->size();
}

Error ArrowFile::Explain(const arrow::Status& status, std::string_view format) const {
  if (!failure_.ok()) return failure_.error();
  const std::string_view message = Trim(status.message());
  const std::string lower = ToLower(message);
  const auto has = [&](std::string_view phrase) { return lower.find(phrase) != lower.npos; };
  const auto says = [&](std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(phrases, has);
  };
  ErrorKind kind = ErrorKind::kUnsupported;
  if (status.IsOutOfMemory() || status.IsCapacityError() ||
      says({"bad_alloc", "out of memory", "not enough memory", "size limit", "depth limit",
            "too deep"})) {
    kind = ErrorKind::kLimit;
  } else if (says({"encrypt", "decrypt", "time zone", "timezone", "zoneinfo"})) {
    kind = ErrorKind::kUnavailable;
  } else if ((status.IsIOError() || status.IsInvalid() || status.IsUnknownError()) &&
             std::ranges::any_of(kProofsOfDamage, has)) {
    kind = ErrorKind::kCorrupt;
  }
  return Fail(kind, "the {} rows cannot be decoded: {:.300}", format, message);
}

}  // namespace caulk::formats
