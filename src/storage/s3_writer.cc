// A small file is one PUT. A large one is a multipart upload, with one part in memory at a time.
// A copy goes the same two ways, with the store reading the bytes.

#include <algorithm>

#include "base/error.h"
#include "storage/s3_client.h"
#include "storage/settings.h"
#include "storage/xml.h"

namespace caulk::storage {
namespace {

class S3Writer final : public FileWriter {
 public:
  S3Writer(std::shared_ptr<S3Client> client, std::string_view path, WriteMode mode)
      : client_(std::move(client)), url_(path), path_(S3Path::Parse(url_)), mode_(mode) {}

  ~S3Writer() override {
    if (!upload_.empty())
      std::ignore = client_->Send(path_, {.method = "DELETE", .query = upload_});
  }

  Status Append(std::string_view bytes) override {
    while (status_.ok() && !bytes.empty()) {
      if (buffer_.size() == PartBytes()) status_ = SendPart();
      const std::string_view piece = bytes.substr(0, PartBytes() - buffer_.size());
      buffer_ += piece;
      bytes.remove_prefix(piece.size());
    }
    return status_;
  }

  Status Finish() override {
    CAULK_TRY(status_);
    if (upload_.empty()) {
      return Publish({.method = "PUT", .headers = client_->encryption_headers(), .body = buffer_});
    }
    CAULK_TRY(SendPart());
    return Complete();
  }

  Status CopyWhole(const S3Path& from, const FileInfo& info) {
    is_copy_ = true;
    S3Call call{.method = "PUT", .headers = SourceHeaders(from, info), .is_slow = true};
    Override(call.headers, client_->encryption_headers());
    return Publish(call);
  }

  Status CopyInParts(const S3Path& from, const FileInfo& info) {
    constexpr int64_t kMaxParts = 10'000;
    is_copy_ = true;
    const int64_t part_bytes =
        std::max(std::clamp<int64_t>(client_->copy_threshold_bytes(), 5 << 20, 512 << 20),
                 info.size_bytes / kMaxParts + 1);
    for (int64_t offset = 0; offset < info.size_bytes; offset += part_bytes) {
      S3Call call{.headers = SourceHeaders(from, info), .is_slow = true};
      if (info.size_bytes > part_bytes) {
        call.headers["x-amz-copy-source-range"] =
            fmt::format("bytes={}-{}", offset, std::min(offset + part_bytes, info.size_bytes) - 1);
      }
      CAULK_TRY(AddPart(call));
    }
    return Complete();
  }

 private:
  static Properties SourceHeaders(const S3Path& from, const FileInfo& info) {
    std::string source = UrlEncode(fmt::format("{}/{}", from.bucket, from.key), "/");
    if (from.is_old()) source += "?versionId=" + UrlEncode(from.Id());
    return {{"x-amz-copy-source", source}, {"x-amz-copy-source-if-match", info.etag}};
  }

  /// Copies and multipart uploads can fail after their status was sent.
  static bool FailedLate(const HttpReply& reply) {
    return reply.succeeded() && !XmlText(reply.body, "Code").empty();
  }

  Status Complete() {
    const std::string parts = "<CompleteMultipartUpload>" + parts_ + "</CompleteMultipartUpload>";
    CAULK_TRY(Publish({.method = "POST", .query = upload_, .body = parts, .is_slow = is_copy_}));
    upload_.clear();
    return {};
  }

  /// Parts grow, so that S3's 10,000 of them hold 900 GB.
  size_t PartBytes() const { return (size_t{16} << 20) * (1 + part_count_ / 1000); }

  Error Failure(const HttpReply& reply, ErrorKind kind = ErrorKind::kUnavailable) const {
    return {kind, client_->ErrorOf("write", path_, reply).message};
  }

  Status SendPart() {
    if (upload_.empty() && mode_ == WriteMode::kExclusive) {
      CAULK_ASSIGN(const S3Conditions conditions, client_->ProveConditions(path_));
      if (!conditions.on_multipart) return IgnoresConditions(url_, "on a multipart upload");
    }
    CAULK_TRY(AddPart({.body = buffer_}));
    buffer_.clear();
    return {};
  }

  Status AddPart(S3Call call) {
    if (upload_.empty()) {
      CAULK_ASSIGN(
          const HttpReply reply,
          client_->Send(
              path_,
              {.method = "POST", .query = "uploads=", .headers = client_->encryption_headers()}));
      const std::string id = XmlText(reply.body, "UploadId");
      if (!reply.succeeded() || id.empty()) return Failure(reply);
      upload_ = "uploadId=" + UrlEncode(id);
    }
    call.method = "PUT";
    call.query = fmt::format("partNumber={}&{}", part_count_ + 1, upload_);
    CAULK_ASSIGN(const HttpReply reply, Send(call));
    const std::string etag =
        is_copy_ ? XmlText(reply.body, "ETag") : Setting(reply.headers, {"etag"});
    if (!reply.succeeded() || (is_copy_ && etag.empty())) return Failure(reply);
    parts_ +=
        fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", ++part_count_, etag);
    return {};
  }

  Result<HttpReply> Send(const S3Call& call) {
    doubtful_tries_ = 0;
    return client_->http().Send([&] { return client_->MakeRequest(path_, call); },
                                [&](const HttpReply& each) {
                                  doubtful_tries_ += MayHaveActed(each) ? 1 : 0;
                                  if (is_copy_ && FailedLate(each)) return Retry::kLater;
                                  return client_->Judge(path_, each, call.at_most_once);
                                });
  }

  Status Publish(S3Call call) {
    const bool is_exclusive = mode_ == WriteMode::kExclusive;
    if (is_exclusive) call.headers["if-none-match"] = "*";
    call.at_most_once = is_exclusive && !is_copy_;
    CAULK_ASSIGN(const HttpReply reply, Send(call));
    const bool is_whole = !is_copy_ || !XmlText(reply.body, "ETag").empty();
    if (reply.succeeded() && !FailedLate(reply) && is_whole) return {};
    if (doubtful_tries_ > 0 || MayHaveActed(reply))
      return Failure(reply, ErrorKind::kCommitUnknown);
    if (!is_exclusive || (reply.status != 412 && reply.status != 409)) return Failure(reply);
    if (is_copy_) {  // The condition that failed may be the one on the source.
      CAULK_ASSIGN(const HttpReply target, client_->Send(path_, {.method = "HEAD"}));
      if (!target.succeeded()) return Failure(reply);
    }
    return Failure(reply, ErrorKind::kAlreadyExists);
  }

  std::shared_ptr<S3Client> client_;
  const std::string url_;
  const S3Path path_;
  WriteMode mode_;
  Status status_;
  std::string buffer_;
  std::string upload_;  ///< The query that names the multipart upload, while there is one.
  std::string parts_;
  int part_count_ = 0;
  bool is_copy_ = false;
  int doubtful_tries_ = 0;  ///< Those of the last Send that may have taken effect.
};

}  // namespace

Result<std::unique_ptr<FileWriter>> CreateS3File(std::shared_ptr<S3Client> client,
                                                 std::string_view path, WriteMode mode) {
  if (mode == WriteMode::kExclusive) CAULK_TRY(client->ProveConditionalWrites(S3Path::Parse(path)));
  return std::make_unique<S3Writer>(std::move(client), path, mode);
}

Result<bool> CopyS3File(std::shared_ptr<S3Client> client, std::string_view from,
                        const FileInfo& info, std::string_view to, WriteMode mode) {
  S3Conditions may{.on_copy = true, .on_multipart = true};
  if (mode == WriteMode::kExclusive) {
    CAULK_ASSIGN(may, client->ProveConditions(S3Path::Parse(to)));
  }
  const bool is_whole = may.on_copy && info.size_bytes <= client->copy_threshold_bytes();
  if (!is_whole && (!may.on_multipart || info.size_bytes == 0)) return false;
  S3Writer writer(std::move(client), to, mode);
  const S3Path source = S3Path::Parse(from);
  CAULK_TRY(is_whole ? writer.CopyWhole(source, info) : writer.CopyInParts(source, info));
  return true;
}

}  // namespace caulk::storage
