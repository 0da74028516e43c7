#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "storage/aws.h"
#include "storage/http.h"
#include "storage/objects.h"
#include "storage/remote_signer.h"

namespace caulk::storage {

using S3Path = ObjectPath;

struct S3Call {
  std::string method = "GET";
  std::string query;       ///< Percent-encoded.
  bool on_bucket = false;  ///< Leaves the key out of the URL.
  Properties headers;
  std::string_view body;
  int64_t max_reply_bytes = 64 << 20;
  bool at_most_once = false;
  bool is_slow = false;
};

/// Which requests besides a plain PUT a store refuses under `If-None-Match`.
struct S3Conditions {
  bool on_copy = false;
  bool on_multipart = false;
};

/// Addresses, signs and judges S3's requests. Thread-safe.
class S3Client {
 public:
  static Status CheckSettings(const Properties& properties);
  static Result<HttpOptions> ReadHttpOptions(const Properties& properties);
  static Result<std::shared_ptr<S3Client>> Open(const Properties& properties,
                                                std::shared_ptr<HttpClient> http,
                                                std::shared_ptr<RemoteSigner> signer = nullptr);

  S3Client(const Properties& properties, std::shared_ptr<HttpClient> http);

  Result<HttpRequest> MakeRequest(const S3Path& path, const S3Call& call);
  Retry Judge(const S3Path& path, const HttpReply& reply, bool at_most_once);
  Result<HttpReply> Send(const S3Path& path, const S3Call& call);

  /// Sends `count` requests that are safe to repeat, many at once, and calls back on this thread.
  void SendAll(size_t count, const std::function<S3Path(size_t)>& path,
               const std::function<S3Call(size_t)>& call,
               const std::function<void(size_t, const Result<HttpReply>&)>& done);

  /// kNotFound for S3's own "no such key", and kUnavailable for all else.
  Error ErrorOf(std::string_view verb, const S3Path& path, const HttpReply& reply);

  /// Some stores ignore `If-None-Match`. Tries it, once for each bucket, on a file beside `path`.
  Status ProveConditionalWrites(const S3Path& path);

  /// As ProveConditionalWrites, for copies and multipart uploads.
  Result<S3Conditions> ProveConditions(const S3Path& path);

  /// False if the bucket says that it never had versioning. Asks once for each bucket.
  bool MayKeepVersions(const S3Path& path);

  HttpClient& http() { return *http_; }
  const std::string& endpoint() const { return endpoint_; }
  const Properties& encryption_headers() const { return encryption_headers_; }
  int64_t copy_threshold_bytes() const { return copy_threshold_bytes_; }

 private:
  std::string RegionOf(std::string_view bucket);
  Result<HttpRequest> MakeUnsigned(const S3Path& path, const S3Call& call, std::string_view region);
  RemoteSigner::Job MakeJob(const S3Path& path, const S3Call& call);

  /// Writes a file to try things on beside `path`, and gives its path.
  Result<std::string> WriteProbe(const S3Path& path, std::string_view body);

  std::shared_ptr<HttpClient> http_;
  AwsCredentials credentials_;
  std::shared_ptr<RemoteSigner> signer_;
  std::string endpoint_;  ///< Empty for AWS.
  bool is_anonymous_ = false;
  bool is_virtual_ = false;
  bool requester_pays_ = false;
  Properties encryption_headers_;
  int64_t copy_threshold_bytes_ = 0;

  std::mutex proof_mutex_;  ///< Held during ProveConditions, so that parallel copies share one.
  std::map<std::string, S3Conditions, std::less<>> conditions_;

  std::mutex mutex_;
  std::map<std::string, std::string, std::less<>> regions_;  ///< As buckets have told us.
  std::set<std::string, std::less<>> proven_buckets_;
  std::map<std::string, bool, std::less<>> may_keep_versions_;
};

std::shared_ptr<Storage> MakeS3Storage(std::shared_ptr<S3Client> client);

Result<std::unique_ptr<FileWriter>> CreateS3File(std::shared_ptr<S3Client> client,
                                                 std::string_view path, WriteMode mode);

/// Copies inside the store. False, with nothing done, if it could not keep `mode` that way.
Result<bool> CopyS3File(std::shared_ptr<S3Client> client, std::string_view from,
                        const FileInfo& info, std::string_view to, WriteMode mode);

}  // namespace caulk::storage
