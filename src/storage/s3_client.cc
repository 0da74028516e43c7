#include "storage/s3_client.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/escape.h"
#include "base/system.h"
#include "base/text.h"
#include "storage/path.h"
#include "storage/settings.h"
#include "storage/xml.h"

namespace caulk::storage {
namespace {

/// Room for an error's XML, however few bytes were asked for.
constexpr int64_t kMinReplyBytes = 64 << 10;

bool FitsHostName(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return std::islower(c) != 0 || std::isdigit(c) != 0 || c == '-';
  });
}

Result<Properties> EncryptionHeaders(const Properties& properties) {
  std::string kind = Setting(properties, {"s3.server-side-encryption", "s3.sse.type"});
  const std::string key = Setting(properties, {"s3.sse-kms-key-id", "s3.sse.key"});
  const std::string lower = ToLower(kind);
  if (lower == "none" || (kind.empty() && key.empty())) return Properties();
  if (lower == "s3" || lower == "aes256") {
    return Properties{{"x-amz-server-side-encryption", "AES256"}};
  }
  if (kind.empty() || lower == "kms" || lower == "aws:kms") {
    kind = "aws:kms";
  } else if (lower == "dsse-kms" || lower == "aws:kms:dsse") {
    kind = "aws:kms:dsse";
  } else {
    return Fail(ErrorKind::kUnsupported,
                "the S3 encryption '{}' is not supported; caulk knows AES256, aws:kms and "
                "aws:kms:dsse",
                kind);
  }
  Properties headers = {{"x-amz-server-side-encryption", kind}};
  if (!key.empty()) headers["x-amz-server-side-encryption-aws-kms-key-id"] = key;
  return headers;
}

Result<int64_t> CopyThresholdBytes(const Properties& properties) {
  constexpr double kMostMib = 5 << 10;
  CAULK_ASSIGN(const double mib, NumberSetting(properties, "s3.copy-threshold-mib", kMostMib));
  return static_cast<int64_t>(std::min(mib, kMostMib) * (1 << 20));
}

}  // namespace

Status S3Client::CheckSettings(const Properties& properties) {
  for (const char* key : {"s3.anonymous", "s3.requester-pays", "s3.path-style-access",
                          "s3.force-virtual-addressing"}) {
    CAULK_TRY(BoolSetting(properties, key, false));
  }
  CAULK_TRY(ReadHttpOptions(properties));
  CAULK_TRY(CopyThresholdBytes(properties));
  return EncryptionHeaders(properties).status();
}

Result<HttpOptions> S3Client::ReadHttpOptions(const Properties& properties) {
  CAULK_ASSIGN(const double connect_s, NumberSetting(properties, "s3.connect-timeout", 10));
  CAULK_ASSIGN(const double silence_s, NumberSetting(properties, "s3.request-timeout", 30));
  CAULK_ASSIGN(const double retries, NumberSetting(properties, "s3.max-retries", 6));
  return HttpOptions{.connect_timeout_ms = static_cast<int64_t>(connect_s * 1000),
                     .silence_timeout_ms = static_cast<int64_t>(silence_s * 1000),
                     .max_retries = static_cast<int>(retries),
                     .proxy = Setting(properties, {"s3.proxy-uri"}),
                     .ca_bundle = Variable({"AWS_CA_BUNDLE", "SSL_CERT_FILE"})};
}

S3Client::S3Client(const Properties& properties, std::shared_ptr<HttpClient> http)
    : http_(std::move(http)),
      credentials_(properties, "s3", http_),
      endpoint_(Setting(properties, {"s3.endpoint"})) {
  if (endpoint_.empty()) endpoint_ = AwsEndpointVariable("AWS_ENDPOINT_URL_S3");
  endpoint_ = std::string(WithoutFinalSlash(Trim(endpoint_)));
  if (!endpoint_.empty() && endpoint_.find("://") == std::string::npos) {
    endpoint_.insert(0, "https://");
  }
}

Result<std::shared_ptr<S3Client>> S3Client::Open(const Properties& properties,
                                                 std::shared_ptr<HttpClient> http,
                                                 std::shared_ptr<RemoteSigner> signer) {
  auto client = std::make_shared<S3Client>(properties, std::move(http));
  client->signer_ = std::move(signer);
  CAULK_ASSIGN(client->is_anonymous_, BoolSetting(properties, "s3.anonymous", false));
  CAULK_ASSIGN(client->requester_pays_, BoolSetting(properties, "s3.requester-pays", false));
  CAULK_ASSIGN(const bool by_path,
               BoolSetting(properties, "s3.path-style-access", !client->endpoint_.empty()));
  CAULK_ASSIGN(const bool forced, BoolSetting(properties, "s3.force-virtual-addressing", false));
  client->is_virtual_ = forced || !by_path;
  CAULK_ASSIGN(client->encryption_headers_, EncryptionHeaders(properties));
  CAULK_ASSIGN(client->copy_threshold_bytes_, CopyThresholdBytes(properties));
  return client;
}

std::string S3Client::RegionOf(std::string_view bucket) {
  const std::scoped_lock lock(mutex_);
  if (const auto told = regions_.find(bucket); told != regions_.end()) return told->second;
  return credentials_.region().empty() ? "us-east-1" : credentials_.region();
}

Result<HttpRequest> S3Client::MakeUnsigned(const S3Path& path, const S3Call& call,
                                           std::string_view region) {
  if (path.bucket.empty() || (path.key.empty() && !call.on_bucket)) {
    return Fail(ErrorKind::kUnavailable, "{} is not of the form s3://bucket/key", path.url);
  }
  if (endpoint_.empty() && path.bucket.ends_with("--x-s3")) {
    return Fail(ErrorKind::kUnsupported,
                "{} is in a directory bucket (S3 Express), which is not supported", path.url);
  }
  HttpRequest request{.method = call.method,
                      .url = endpoint_.empty() ? "https://" + AwsHost("s3", region) : endpoint_,
                      .headers = call.headers,
                      .body = call.body,
                      .max_reply_bytes = std::max(call.max_reply_bytes, kMinReplyBytes),
                      .at_most_once = call.at_most_once,
                      .is_slow = call.is_slow};
  if (is_virtual_ && FitsHostName(path.bucket)) {
    request.url.insert(request.url.find("://") + 3, std::string(path.bucket) + ".");
    request.url += '/';
  } else {
    request.url += "/" + UrlEncode(path.bucket) + (call.on_bucket ? "" : "/");
  }
  if (!call.on_bucket) request.url += UrlEncode(path.key, "/");
  if (!call.query.empty()) request.url += "?" + call.query;
  if (path.is_old() && !call.on_bucket) {
    request.url += (call.query.empty() ? "?versionId=" : "&versionId=") + UrlEncode(path.Id());
  }
  if (requester_pays_) request.headers["x-amz-request-payer"] = "requester";
  if (call.method == "PUT" || call.method == "POST") {
    request.headers["content-type"] = "application/octet-stream";
  }
  if (call.method == "PUT" && !call.headers.contains("x-amz-copy-source")) {
    // Buckets with Object Lock demand it. FIPS mode has no MD5.
    const std::string md5 = Md5(call.body);
    if (!md5.empty()) request.headers["content-md5"] = Base64(md5);
  }
  return request;
}

RemoteSigner::Job S3Client::MakeJob(const S3Path& path, const S3Call& call) {
  const std::string region = RegionOf(path.bucket);
  return {MakeUnsigned(path, call, region), region};
}

Result<HttpRequest> S3Client::MakeRequest(const S3Path& path, const S3Call& call) {
  RemoteSigner::Job job = MakeJob(path, call);
  if (signer_) {
    signer_->Sign({&job, 1});
  } else if (job.request.ok() && !is_anonymous_) {
    CAULK_ASSIGN(const AwsKeys keys, credentials_.Get());
    SignAwsRequest(*job.request, keys, job.region, "s3", NowMs());
  }
  return std::move(job.request);
}

Retry S3Client::Judge(const S3Path& path, const HttpReply& reply, bool at_most_once) {
  if (reply.succeeded()) return Retry::kNo;
  const std::string code = XmlText(reply.body, "Code");
  if (code == "RequestTimeout") return Retry::kLater;
  if (code == "ExpiredToken" && (signer_ || credentials_.Renew())) return Retry::kNow;
  if (reply.status == 301 || reply.status == 307 || reply.status == 400) {
    std::string region = Setting(reply.headers, {"x-amz-bucket-region"});
    if (region.empty() && code == "AuthorizationHeaderMalformed") {
      region = XmlText(reply.body, "Region");
    }
    if (FitsHostName(region)) {
      const std::scoped_lock lock(mutex_);
      regions_[std::string(path.bucket)] = region;
      return Retry::kNow;
    }
  }
  if (code == "SlowDown" && !at_most_once) return Retry::kThrottled;
  return at_most_once ? RetryIfUnheard(reply) : RetryIfPassing(reply);
}

Result<HttpReply> S3Client::Send(const S3Path& path, const S3Call& call) {
  return http_->Send([&] { return MakeRequest(path, call); },
                     [&](const HttpReply& reply) { return Judge(path, reply, call.at_most_once); });
}

void S3Client::SendAll(size_t count, const std::function<S3Path(size_t)>& path,
                       const std::function<S3Call(size_t)>& call,
                       const std::function<void(size_t, const Result<HttpReply>&)>& done) {
  // Each signature costs a round trip, so those of the next first tries are asked for together.
  constexpr size_t kSignedAhead = 128;
  std::vector<RemoteSigner::Job> ahead;
  size_t first_ahead = 0;
  size_t untried = 0;
  const auto make = [&](size_t i) -> Result<HttpRequest> {
    if (!signer_ || i != untried) return MakeRequest(path(i), call(i));
    if (untried++ == first_ahead + ahead.size()) {
      first_ahead = i;
      ahead.clear();
      for (size_t k = i; k < std::min(count, i + kSignedAhead); ++k)
        ahead.push_back(MakeJob(path(k), call(k)));
      signer_->Sign(ahead);
    }
    return std::move(ahead[i - first_ahead].request);
  };
  http_->SendAll(
      {.count = count,
       .make = make,
       .judge = [&](size_t i, const HttpReply& reply) { return Judge(path(i), reply, false); },
       .done = done});
}

Error S3Client::ErrorOf(std::string_view verb, const S3Path& path, const HttpReply& reply) {
  const std::string code = XmlText(reply.body, "Code");
  const bool is_missing = reply.status == 404 && (code == "NoSuchKey" || code == "NoSuchVersion");
  Error error = Fail(is_missing ? ErrorKind::kNotFound : ErrorKind::kUnavailable,
                     "cannot {} {}: {}", verb, path.url, Describe(reply));
  if (!code.empty()) {
    error.message += fmt::format(" {:.100}: {:.300}", code, XmlText(reply.body, "Message"));
  }
  if (!is_missing && reply.status != 0 && !endpoint_.empty())
    error.message += fmt::format(" (from {})", WithoutSecrets(endpoint_));
  if (code == "InvalidObjectState") {
    error.message += " (it is archived, and must be restored first)";
  } else if (reply.status == 403 && !is_anonymous_ && !signer_) {
    const Result<AwsKeys> keys = credentials_.Get();
    if (keys.ok() && keys->access_key_id.empty())
      error.message += " (no AWS credentials were found)";
  }
  return error;
}

bool S3Client::MayKeepVersions(const S3Path& path) {
  {
    const std::scoped_lock lock(mutex_);
    const auto known = may_keep_versions_.find(path.bucket);
    if (known != may_keep_versions_.end()) return known->second;
  }
  const Result<HttpReply> reply = Send(path, {.query = "versioning=", .on_bucket = true});
  const bool never_had = reply.ok() && reply->succeeded() &&
                         reply->body.find("<VersioningConfiguration") != std::string::npos &&
                         XmlText(reply->body, "Status").empty();
  const std::scoped_lock lock(mutex_);
  return may_keep_versions_[std::string(path.bucket)] = !never_had;
}

Result<std::string> S3Client::WriteProbe(const S3Path& path, std::string_view body) {
  const S3Call put{.method = "PUT", .headers = encryption_headers_, .body = body};
  std::string name = ProbePath(path.url);
  CAULK_ASSIGN(HttpReply reply, Send(S3Path::Parse(name), put));
  if (reply.status == 403) {  // SeaweedFS's table buckets take only names that engines write.
    name = JoinPath(Parent(path.url), RandomUuid() + ".avro");
    CAULK_ASSIGN(reply, Send(S3Path::Parse(name), put));
  }
  if (reply.succeeded()) return name;
  return Error{ErrorKind::kUnavailable, ErrorOf("write beside", path, reply).message};
}

Status S3Client::ProveConditionalWrites(const S3Path& path) {
  if (const std::scoped_lock lock(mutex_); proven_buckets_.contains(path.bucket)) return {};
  CAULK_ASSIGN(const std::string name, WriteProbe(path, ""));
  const S3Path probe = S3Path::Parse(name);
  S3Call put{.method = "PUT", .headers = encryption_headers_};
  put.headers["if-none-match"] = "*";
  const Result<HttpReply> second = Send(probe, put);
  std::ignore = Send(probe, {.method = "DELETE"});
  CAULK_TRY(second);
  if (second->succeeded() || second->status == 501 || second->status == 400) {
    return IgnoresConditions(path.url, "If-None-Match");
  }
  if (second->status != 412) return ErrorOf("write", probe, *second);
  const std::scoped_lock lock(mutex_);
  proven_buckets_.emplace(path.bucket);
  return {};
}

Result<S3Conditions> S3Client::ProveConditions(const S3Path& path) {
  const std::scoped_lock lock(proof_mutex_);
  if (const auto known = conditions_.find(path.bucket); known != conditions_.end()) {
    return known->second;
  }
  CAULK_ASSIGN(const std::string name, WriteProbe(path, "x"));
  const S3Path probe = S3Path::Parse(name);
  const auto send = [&](const S3Call& call) -> Result<HttpReply> {
    CAULK_ASSIGN(HttpReply reply, Send(probe, call));
    if (reply.succeeded()) return reply;
    return Error{ErrorKind::kUnavailable, ErrorOf("write", probe, reply).message};
  };
  const auto is_refused = [&](S3Call call) -> Result<bool> {
    call.headers["if-none-match"] = "*";
    CAULK_ASSIGN(const HttpReply reply, Send(probe, call));
    if (reply.status == 412) return true;
    if (reply.succeeded() || reply.status == 501 || reply.status == 400) return false;
    return Error{ErrorKind::kUnavailable, ErrorOf("write", probe, reply).message};
  };
  std::string upload;
  const auto prove = [&]() -> Result<S3Conditions> {
    S3Conditions found;
    S3Call copy{.method = "PUT", .headers = encryption_headers_};
    copy.headers["x-amz-copy-source"] = UrlEncode(JoinPath(probe.bucket, probe.key), "/");
    copy.headers["x-amz-metadata-directive"] = "REPLACE";
    CAULK_ASSIGN(found.on_copy, is_refused(copy));
    CAULK_ASSIGN(const HttpReply begun,
                 send({.method = "POST", .query = "uploads=", .headers = encryption_headers_}));
    upload = "uploadId=" + UrlEncode(XmlText(begun.body, "UploadId"));
    CAULK_ASSIGN(const HttpReply part,
                 send({.method = "PUT", .query = "partNumber=1&" + upload, .body = "x"}));
    const std::string parts = fmt::format(
        "<CompleteMultipartUpload><Part><PartNumber>1</PartNumber><ETag>{}</ETag></Part>"
        "</CompleteMultipartUpload>",
        Setting(part.headers, {"etag"}));
    CAULK_ASSIGN(found.on_multipart,
                 is_refused({.method = "POST", .query = upload, .body = parts}));
    return found;
  };
  Result<S3Conditions> found = prove();
  if (!upload.empty()) std::ignore = Send(probe, {.method = "DELETE", .query = upload});
  std::ignore = Send(probe, {.method = "DELETE"});
  if (found.ok()) conditions_.emplace(path.bucket, *found);
  return found;
}

}  // namespace caulk::storage
