// Google Cloud Storage's JSON API. An old version's id is its generation, which also serves as
// the ETag of a FileInfo.

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "base/text.h"
#include "storage/bearer.h"
#include "storage/blob_api.h"
#include "storage/json_reply.h"
#include "storage/path.h"
#include "storage/settings.h"

namespace caulk::storage {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kGoogle = "https://storage.googleapis.com";

std::string ObjectName(const ObjectPath& path) {
  return fmt::format("b/{}/o/{}", UrlEncode(path.bucket), UrlEncode(path.key));
}

std::string_view Condition(WriteMode mode) {
  return mode == WriteMode::kExclusive ? "&ifGenerationMatch=0" : "";
}

FileInfo InfoOf(const Json& object) {
  return {.size_bytes = ParseInt(Member(object, "size")).value_or(-1),
          .etag = Member(object, "generation")};
}

Error Failure(std::string_view verb, std::string_view path, const HttpReply& reply,
              ErrorKind kind = ErrorKind::kUnavailable) {
  const Json body = ParseReply(reply.body);
  const std::string cause = body.contains("error") ? Member(body["error"], "message") : "";
  return Fail(kind, "cannot {} {}: {}{}{:.300}", verb, path, Describe(reply),
              cause.empty() ? "" : " ", cause);
}

Status Published(std::string_view path, const BlobReply& reply) {
  if (reply.succeeded()) return {};
  return Failure("write", path, reply, reply.KindOfFailedWrite(reply.status == 412));
}

class GcsApi final : public BlobApi {
 public:
  GcsApi(std::string host, Bearer bearer, std::shared_ptr<HttpClient> http)
      : host_(std::move(host)), bearer_(std::move(bearer)), http_(std::move(http)) {}

  bool is_vendors() const override { return host_ == kGoogle; }

  Result<FileInfo> Stat(const ObjectPath& path) override {
    const std::string query = path.is_old() ? "?generation=" + UrlEncode(path.Id()) : "";
    CAULK_ASSIGN(const BlobReply reply, Send({.url = Url(ObjectName(path) + query)}));
    FileInfo info = InfoOf(ParseReply(reply.body));
    if (reply.succeeded() && info.size_bytes >= 0) return info;
    return Failure("read", path.url, reply,
                   SaysMissing(path, reply) ? ErrorKind::kNotFound : ErrorKind::kUnavailable);
  }

  Result<std::string> Read(const ObjectPath& path, const FileInfo& info, int64_t offset,
                           int64_t length) override {
    // Accepting gzip gives the bytes as they are stored.
    CAULK_ASSIGN(
        BlobReply reply,
        Send({.url = Url(ObjectName(path) + "?alt=media&generation=" + UrlEncode(info.etag)),
              .headers = {{"range", fmt::format("bytes={}-{}", offset, offset + length - 1)},
                          {"accept-encoding", "gzip"}},
              .max_reply_bytes = std::max<int64_t>(length, 64 << 20)}));
    if (!reply.succeeded()) return Failure("read", path.url, reply);
    return TakeRange(std::move(reply), path, info, offset, length);
  }

  std::unique_ptr<BlobUpload> Upload(std::string_view path, WriteMode mode) override {
    return std::make_unique<GcsUpload>(*this, path, mode);
  }

  Result<std::vector<OldVersion>> OldVersions(const ObjectPath& path) override {
    std::vector<OldVersion> versions;
    const auto take = [&](const Json& object) {
      const bool is_deleted = object.contains("softDeleteTime");
      if (Member(object, "name") == path.key && (is_deleted || object.contains("timeDeleted"))) {
        const FileInfo info = InfoOf(object);
        versions.push_back({VersionPath(path.url, info.etag, is_deleted), info,
                            (is_deleted ? "soft-deleted generation " : "generation ") + info.etag,
                            !is_deleted});
      }
      return Status();
    };
    constexpr std::string_view kVerb = "list the versions of";
    const std::string prefix = "prefix=" + UrlEncode(path.key);
    HttpReply refusal;
    CAULK_TRY(List(kVerb, path, prefix + "&versions=true", take, refusal));
    if (may_soft_delete_) {
      const Status listed = List(kVerb, path, prefix + "&softDeleted=true", take, refusal);
      const bool has_no_policy =
          refusal.status == 400 &&
          ToLower(refusal.body).find("soft delete policy") != std::string::npos;
      if (!has_no_policy) CAULK_TRY(listed);
      may_soft_delete_ = !has_no_policy;
    }
    std::ranges::stable_sort(versions, std::greater(), [](const OldVersion& each) {
      return ParseInt(each.info.etag).value_or(0);
    });
    return versions;
  }

  Status Walk(const ObjectWalk& walk) override {
    HttpReply refusal;
    const auto take = [&](const Json& object) {
      return walk.Offer(Member(object, "name"), InfoOf(object).size_bytes,
                        ParseTimeMs(Member(object, "updated")));
    };
    return List("list", walk.folder(), "prefix=" + UrlEncode(walk.prefix()), take, refusal);
  }

  Result<std::vector<ListedFile>> Children(const ObjectPath& folder,
                                           std::string_view prefix) override {
    std::vector<ListedFile> files;
    const auto take = [&](const Json& item) {
      files.push_back({.name = item.is_string() ? item.get<std::string>() : Member(item, "name"),
                       .info = {.size_bytes = InfoOf(item).size_bytes}});
      return Status();
    };
    HttpReply refusal;
    CAULK_TRY(List("list", folder, "delimiter=%2F&prefix=" + UrlEncode(prefix), take, refusal));
    return files;
  }

  Status Delete(const ObjectPath& path) override {
    CAULK_ASSIGN(const BlobReply reply, Send({.method = "DELETE", .url = Url(ObjectName(path))}));
    if (reply.succeeded() || SaysMissing(path, reply)) return {};
    return Failure("delete", path.url, reply);
  }

  Result<bool> Copy(const ObjectPath& from, const ObjectPath& to, WriteMode mode) override {
    CAULK_ASSIGN(const FileInfo info, Stat(from));
    const std::string url =
        Url(fmt::format("{}/rewriteTo/{}?sourceGeneration={}{}", ObjectName(from), ObjectName(to),
                        UrlEncode(info.etag), Condition(mode)));
    for (std::string more;;) {
      CAULK_ASSIGN(const BlobReply reply, Post(url + more));
      if (reply.status == 501) return false;
      CAULK_TRY(Published(to.url, reply));
      const Json progress = ParseReply(reply.body);
      if (Member(progress, "done") == "true") return true;
      const std::string token = Member(progress, "rewriteToken");
      if (token.empty()) return Failure("write", to.url, reply, ErrorKind::kCommitUnknown);
      more = "&rewriteToken=" + UrlEncode(token);
    }
  }

  Result<std::string> Undelete(const ObjectPath& from, const ObjectPath& to,
                               WriteMode mode) override {
    CAULK_ASSIGN(const BlobReply reply,
                 Post(Url(fmt::format("{}/restore?generation={}{}", ObjectName(from),
                                      UrlEncode(from.Id()), Condition(mode)))));
    if (reply.status == 404) return Failure("undelete", to.url, reply, ErrorKind::kNotFound);
    CAULK_TRY(Published(to.url, reply));
    return "";
  }

 private:
  /// One request for a small file; else a resumable upload, which shows nothing until it ends.
  class GcsUpload final : public BlobUpload {
   public:
    GcsUpload(GcsApi& api, std::string_view path, WriteMode mode)
        : api_(api), path_(path), mode_(mode) {}

    Status Add(std::string_view piece) override {
      if (session_.empty()) {
        const std::string body = Json{{"name", ObjectPath::Parse(path_).key}}.dump(
            -1, ' ', false, Json::error_handler_t::replace);
        CAULK_ASSIGN(const BlobReply begun, api_.Post(UploadUrl("resumable"), body));
        // Only the query is taken, so that the token goes to no other host.
        const std::string location = Setting(begun.headers, {"location"});
        if (!begun.succeeded() || location.find('?') == std::string::npos) {
          return Failure("write", path_, begun,
                         begun.status == 412 ? ErrorKind::kAlreadyExists : ErrorKind::kUnavailable);
        }
        session_ = BucketUrl() + location.substr(location.find('?'));
      }
      CAULK_ASSIGN(const BlobReply reply, api_.Send(Piece(piece, "*")));
      sent_bytes_ += std::ssize(piece);
      const bool has_all =
          Setting(reply.headers, {"range"}).ends_with(fmt::format("-{}", sent_bytes_ - 1));
      return reply.status == 308 && has_all ? Status() : Failure("write", path_, reply);
    }

    Status Finish(std::string_view last_piece) override {
      HttpRequest request{.method = "POST", .url = UploadUrl("media"), .body = last_piece};
      if (!session_.empty()) {
        request = Piece(last_piece, std::to_string(sent_bytes_ + std::ssize(last_piece)));
      }
      request.headers["content-type"] = "application/octet-stream";
      request.at_most_once = mode_ == WriteMode::kExclusive;
      CAULK_ASSIGN(const BlobReply reply, api_.Send(request));
      return Published(path_, reply);
    }

   private:
    std::string BucketUrl() const {
      return fmt::format("{}/upload/storage/v1/b/{}/o", api_.host_,
                         UrlEncode(ObjectPath::Parse(path_).bucket));
    }

    std::string UploadUrl(std::string_view type) const {
      return fmt::format("{}?uploadType={}&name={}{}", BucketUrl(), type,
                         UrlEncode(ObjectPath::Parse(path_).key), Condition(mode_));
    }

    HttpRequest Piece(std::string_view piece, std::string_view total) const {
      const std::string range =
          fmt::format("bytes {}-{}/{}", sent_bytes_, sent_bytes_ + std::ssize(piece) - 1, total);
      return {.method = "PUT",
              .url = session_,
              .headers = {{"content-range", range}, {"content-type", "application/octet-stream"}},
              .body = piece};
    }

    GcsApi& api_;
    std::string path_;
    WriteMode mode_;
    std::string session_;
    int64_t sent_bytes_ = 0;
  };

  /// A 404 may also be about the bucket, or be some gateway's.
  bool SaysMissing(const ObjectPath& path, const HttpReply& reply) {
    if (reply.status != 404) return false;
    if (reply.body.find("No such object") != std::string::npos) return true;
    const Result<std::vector<ListedFile>> files = Children(path, path.key);
    return files.ok() &&
           (path.is_old() || std::ranges::count(*files, path.key, &ListedFile::name) == 0);
  }

  std::string Url(std::string_view rest) const {
    return fmt::format("{}/storage/v1/{}", host_, rest);
  }

  Result<BlobReply> Send(const HttpRequest& request) {
    return SendToBlobStore(*http_, request, [&](HttpRequest& each) -> Status {
      if (!bearer_) return {};
      CAULK_ASSIGN(const std::string token, bearer_());
      each.headers["authorization"] = "Bearer " + token;
      return {};
    });
  }

  Result<BlobReply> Post(std::string url, std::string_view json = "{}") {
    return Send({.method = "POST",
                 .url = std::move(url),
                 .headers = {{"content-type", "application/json"}},
                 .body = json,
                 .is_slow = true});
  }

  Status List(std::string_view verb, const ObjectPath& path, const std::string& query,
              const std::function<Status(const Json&)>& take, HttpReply& refusal) {
    return ForEachPage(path.url, [&](const std::string& token) -> Result<std::string> {
      CAULK_ASSIGN(
          BlobReply reply,
          Send({.url = Url(fmt::format("b/{}/o?{}{}{}", UrlEncode(path.bucket), query,
                                       token.empty() ? "" : "&pageToken=", UrlEncode(token)))}));
      Json page = ParseReply(reply.body);
      if (!reply.succeeded() || !Member(page, "kind").starts_with("storage#object")) {
        refusal = std::move(reply);
        return Failure(verb, path.url, refusal);
      }
      for (const char* list : {"items", "prefixes"}) {
        for (const Json& item : page[list]) CAULK_TRY(take(item));
      }
      return Member(page, "nextPageToken");
    });
  }

  const std::string host_;
  const Bearer bearer_;
  const std::shared_ptr<HttpClient> http_;
  std::atomic<bool> may_soft_delete_ = true;
};

}  // namespace

OpenedBlobApi OpenGcsApi(const Properties& properties, std::shared_ptr<HttpClient> http) {
  std::string host(WithoutFinalSlash(Setting(properties, {"gcs.service.host"})));
  if (host.empty()) host = kGoogle;
  if (host.find("://") == std::string::npos) host.insert(0, "https://");
  CAULK_ASSIGN(Bearer bearer, GcsBearer(properties, http));
  return std::make_shared<GcsApi>(std::move(host), std::move(bearer), std::move(http));
}

}  // namespace caulk::storage
