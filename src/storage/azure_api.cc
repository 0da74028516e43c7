// Azure's Blob service. Copy Blob shows an empty blob while it runs, so a copy stages blocks from
// the source's URL and commits their list. An old version's id is `versionid.X`, `snapshot.X` or
// `deletionid.X`, after the parameter that names it, or `blob` for the deleted blob itself.

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "storage/aws.h"
#include "storage/bearer.h"
#include "storage/blob_api.h"
#include "storage/settings.h"
#include "storage/xml.h"

namespace caulk::storage {
namespace {

constexpr std::string_view kApiVersion = "2021-08-06";

std::string TimeText(int64_t ms, const char* format) {
  static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
  const time_t seconds = ms / 1000;
  tm parts;
  std::array<char, 40> text;
  return {text.data(),
          strftime_l(text.data(), text.size(), format, gmtime_r(&seconds, &parts), kPlain)};
}

std::string FromBase64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()),
                                   static_cast<int>(text.size()));
  bytes.resize(std::max<int64_t>(0, size - std::ranges::count(text, '=')));
  return bytes;
}

/// Such as "versionid=X"; empty for the blob itself.
std::string VersionQuery(const ObjectPath& path) {
  const std::string id = path.Id();
  std::string_view value = id;
  const std::string_view name = TakeUntil(value, '.');
  return value.empty() ? "" : UrlEncode(name) + "=" + UrlEncode(value);
}

std::string WithQuery(std::string url, std::string_view query) {
  if (query.empty()) return url;
  return url.append(url.find('?') == std::string::npos ? "?" : "&").append(query);
}

std::string CodeOf(const HttpReply& reply) {
  const std::string code = Setting(reply.headers, {"x-ms-error-code"});
  return code.empty() ? XmlText(reply.body, "Code") : code;
}

/// Leaves out Azure's message, which may quote a signature.
Error Failure(std::string_view verb, std::string_view path, const HttpReply& reply,
              ErrorKind kind = ErrorKind::kUnavailable) {
  const std::string code = CodeOf(reply);
  return Fail(kind, "cannot {} {}: {}{}{:.100}", verb, path, Describe(reply),
              code.empty() ? "" : " ", code);
}

Status Published(std::string_view path, const BlobReply& reply) {
  if (reply.succeeded()) return {};
  const std::string code = CodeOf(reply);
  const bool is_taken = code.ends_with("AlreadyExists") || code.ends_with("ConditionNotMet");
  return Failure("write", path, reply, reply.KindOfFailedWrite(is_taken));
}

class AzureApi final : public BlobApi {
 public:
  AzureApi(AzureAccount account, Bearer bearer, std::shared_ptr<HttpClient> http)
      : account_(std::move(account)), bearer_(std::move(bearer)), http_(std::move(http)) {}

  bool is_vendors() const override { return account_.blob_authority.starts_with(".blob.core."); }

  Result<FileInfo> Stat(const ObjectPath& path) override {
    CAULK_ASSIGN(const BlobReply reply, Send({.method = "HEAD", .url = VersionUrl(path)}));
    const std::optional<int64_t> size = ParseInt(Setting(reply.headers, {"content-length"}));
    const std::string etag = Setting(reply.headers, {"etag"});
    if (reply.succeeded() && size >= 0 && !etag.empty()) {
      return FileInfo{.size_bytes = *size, .etag = etag};
    }
    return Failure("read", path.url, reply, KindOfFailedRead(reply));
  }

  Result<std::string> Read(const ObjectPath& path, const FileInfo& info, int64_t offset,
                           int64_t length) override {
    CAULK_ASSIGN(BlobReply reply,
                 Send({.url = VersionUrl(path),
                       .headers = {{"x-ms-range", Range(offset, length)}, {"if-match", info.etag}},
                       .max_reply_bytes = std::max<int64_t>(length, 64 << 10)}));
    if (!reply.succeeded()) return Failure("read", path.url, reply);
    return TakeRange(std::move(reply), path, info, offset, length);
  }

  std::unique_ptr<BlobUpload> Upload(std::string_view path, WriteMode mode) override {
    return std::make_unique<Blocks>(*this, path, mode);
  }

  Result<std::vector<OldVersion>> OldVersions(const ObjectPath& path) override {
    // Within a second, ids grow with time, and the blob itself is the newest.
    std::map<std::tuple<int64_t, bool, size_t, std::string>, OldVersion, std::greater<>> by_time;
    const auto take = [&](std::string_view blob) {
      std::optional<OldVersion> version = OldVersionOf(path, blob);
      if (!version) return Status();
      const std::string id = ObjectPath::Parse(version->path).Id();
      by_time.try_emplace(
          {ParseTimeMs(XmlText(blob, "Last-Modified")), id == "blob", id.size(), id},
          *std::move(version));
      return Status();
    };
    // The first is for a flat namespace and the second for a hierarchical one. An account may
    // refuse the one that is not for it.
    const std::array queries = {"include=deleted%2Csnapshots%2Cversions", "showonly=deleted"};
    for (int i = 0; i < 2; ++i) {
      if (refused_listing_ == i) continue;
      int status = 0;
      const Status listed = List("list the versions of", path, path.key, queries[i], take, status);
      int none = -1;
      if (status == 400 && (refused_listing_.compare_exchange_strong(none, i) || none == i))
        continue;
      if (status == 400) refused_listing_ = -1;
      CAULK_TRY(listed);
    }
    std::vector<OldVersion> versions;
    versions.reserve(by_time.size());
    for (auto& [time, version] : by_time) versions.push_back(std::move(version));
    return versions;
  }

  Status Walk(const ObjectWalk& walk) override {
    const auto take = [&](std::string_view blob) {
      if (IsFolder(blob)) return Status();
      return walk.Offer(XmlText(blob, "Name"), SizeOf(blob),
                        ParseTimeMs(XmlText(blob, "Last-Modified")), XmlText(blob, "Etag"));
    };
    int status = 0;
    return List("list", walk.folder(), walk.prefix(), "include=metadata", take, status);
  }

  Result<std::vector<ListedFile>> Children(const ObjectPath& folder,
                                           std::string_view prefix) override {
    std::vector<ListedFile> files;
    const auto take = [&](std::string_view blob) {
      files.push_back({XmlText(blob, "Name"), IsFolder(blob), {.size_bytes = SizeOf(blob)}});
      return Status();
    };
    int status = 0;
    CAULK_TRY(List("list", folder, prefix, "include=metadata&delimiter=%2F", take, status));
    return files;
  }

  Status Delete(const ObjectPath& path) override {
    CAULK_ASSIGN(const BlobReply reply, Send({.method = "DELETE", .url = BlobUrl(path)}));
    if (reply.succeeded() || KindOfFailedRead(reply) == ErrorKind::kNotFound) return {};
    return Failure("delete", path.url, reply);
  }

  Result<bool> Copy(const ObjectPath& from, const ObjectPath& to, WriteMode mode) override {
    constexpr int64_t kBlockBytes = 256 << 20;
    if (!copies_blocks_) return false;
    CAULK_ASSIGN(const FileInfo info, Stat(from));
    Blocks blocks(*this, to.url, mode);
    for (int64_t offset = 0; offset < info.size_bytes; offset += kBlockBytes) {
      HttpRequest request{
          .headers = {{"x-ms-copy-source", WithQuery(VersionUrl(from), SourceSignature())},
                      {"x-ms-source-range",
                       Range(offset, std::min(kBlockBytes, info.size_bytes - offset))},
                      {"x-ms-source-if-match", info.etag}},
          .is_slow = true};
      if (bearer_) {
        CAULK_ASSIGN(const std::string token, bearer_());
        request.headers["x-ms-copy-source-authorization"] = "Bearer " + token;
      }
      CAULK_ASSIGN(const BlobReply reply, blocks.Stage(request));
      if (reply.succeeded()) continue;
      // A firewall keeps the service from reading its own account, and emulators lack the call.
      const bool declines = reply.status == 501 || CodeOf(reply) == "CannotVerifyCopySource" ||
                            CodeOf(reply) == "APINotImplemented";
      if (!declines) return Failure("write", to.url, reply);
      if (reply.status != 404 && reply.status != 412) copies_blocks_ = false;
      return false;
    }
    CAULK_TRY(blocks.Finish(""));
    return true;
  }

  Result<std::string> Undelete(const ObjectPath& from, const ObjectPath& to,
                               WriteMode mode) override {
    const std::string query = VersionQuery(from);
    const bool is_path = query.starts_with("deletionid=");
    const bool is_blob = is_path || query.empty();
    if (is_blob && Stat(to).ok())
      return AlreadyThere(to.url);  // Azure would do nothing, and agree.
    HttpRequest request{.method = "PUT", .url = BlobUrl(to) + "?comp=undelete"};
    if (is_path) request.headers["x-ms-undelete-source"] = UrlEncode(from.key, "/") + "?" + query;
    CAULK_ASSIGN(const BlobReply reply, Send(request));
    if (reply.status == 404) return Failure("undelete", to.url, reply, KindOfFailedRead(reply));
    CAULK_TRY(Published(to.url, reply));
    if (is_blob) return "";
    // Undeleting a snapshot brings its blob back too, in a later state than the one asked for.
    if (mode == WriteMode::kExclusive && Stat(to).ok()) {
      return Fail(ErrorKind::kAlreadyExists, "undeleting brought back the last state of {}",
                  to.url);
    }
    return VersionPath(to.url, from.Id());
  }

 private:
  /// One Put Blob for a small file; else blocks, which nobody sees until their list is committed.
  class Blocks final : public BlobUpload {
   public:
    Blocks(AzureApi& api, std::string_view path, WriteMode mode)
        : api_(api), path_(path), url_(api.BlobUrl(ObjectPath::Parse(path))), mode_(mode) {}

    Result<BlobReply> Stage(HttpRequest request) {
      // All ids of a blob must be as long, also those that a killed run left uncommitted.
      const std::string id = Base64(RandomUuid());
      list_ += "<Latest>" + id + "</Latest>";
      request.method = "PUT";
      request.url = url_ + "?comp=block&blockid=" + UrlEncode(id);
      return api_.Send(request);
    }

    Status Add(std::string_view piece) override {
      CAULK_ASSIGN(const BlobReply reply, Stage({.body = piece}));
      return reply.succeeded() ? Status() : Failure("write", path_, reply);
    }

    Status Finish(std::string_view last_piece) override {
      HttpRequest request{.method = "PUT", .url = url_, .body = last_piece};
      if (list_.empty()) {
        request.headers["x-ms-blob-type"] = "BlockBlob";
      } else {
        if (!last_piece.empty()) CAULK_TRY(Add(last_piece));
        list_ = R"(<?xml version="1.0" encoding="utf-8"?><BlockList>)" + list_ + "</BlockList>";
        request.url += "?comp=blocklist";
        request.body = list_;
      }
      request.at_most_once = mode_ == WriteMode::kExclusive;
      if (request.at_most_once) request.headers["if-none-match"] = "*";
      CAULK_ASSIGN(const BlobReply reply, api_.Send(request));
      // A rival's commit discards our blocks.
      if (request.at_most_once && CodeOf(reply) == "InvalidBlockList" &&
          api_.Stat(ObjectPath::Parse(path_)).ok()) {
        return AlreadyThere(path_);
      }
      return Published(path_, reply);
    }

   private:
    AzureApi& api_;
    std::string path_;
    std::string url_;
    WriteMode mode_;
    std::string list_;
  };

  static std::string Range(int64_t offset, int64_t length) {
    return fmt::format("bytes={}-{}", offset, offset + length - 1);
  }

  static ErrorKind KindOfFailedRead(const HttpReply& reply) {
    const bool is_missing = reply.status == 404 && CodeOf(reply) == "BlobNotFound";
    return is_missing ? ErrorKind::kNotFound : ErrorKind::kUnavailable;
  }

  static bool IsFolder(std::string_view blob) {
    return XmlText(blob, "hdi_isfolder") == "true" || XmlText(blob, "ResourceType") == "directory";
  }

  static int64_t SizeOf(std::string_view blob) {
    return ParseInt(XmlText(blob, "Content-Length")).value_or(0);
  }

  static std::optional<OldVersion> OldVersionOf(const ObjectPath& path, std::string_view blob) {
    if (XmlText(blob, "Name") != path.key || XmlText(blob, "IsCurrentVersion") == "true") return {};
    if (XmlText(blob, "ResourceType") == "directory") return {};
    const bool is_deleted = XmlText(blob, "Deleted") == "true";
    std::string id = is_deleted ? "blob" : "";
    std::string description = id;
    for (const auto& [element, noun] :
         {std::pair("VersionId", "version"), {"Snapshot", "snapshot"}, {"DeletionId", "blob"}}) {
      const std::string value = XmlText(blob, element);
      if (value.empty()) continue;
      id = ToLower(element) + "." + value;
      description = fmt::format("{} {}", noun, value);
    }
    if (id.empty()) return {};
    const std::string etag = XmlText(blob, "Etag");
    return OldVersion{
        VersionPath(path.url, id, is_deleted),
        {.size_bytes = SizeOf(blob), .etag = etag.starts_with('"') ? etag : '"' + etag + '"'},
        (is_deleted ? "soft-deleted " : "") + description,
        !is_deleted};
  }

  std::string ContainerUrl(const ObjectPath& path) const {
    const std::string& authority = account_.blob_authority;
    return fmt::format(
        "{}://{}/{}", account_.blob_scheme,
        authority.starts_with('.') ? account_.name + authority : authority + "/" + account_.name,
        UrlEncode(path.bucket.substr(0, path.bucket.find('@'))));
  }

  std::string BlobUrl(const ObjectPath& path) const {
    return ContainerUrl(path) + "/" + UrlEncode(path.key, "/");
  }

  std::string VersionUrl(const ObjectPath& path) const {
    return WithQuery(BlobUrl(path), VersionQuery(path));
  }

  std::string Sign(std::string_view text) const {
    return Base64(HmacSha256(FromBase64(account_.key), text));
  }

  /// What lets the service read a copy's source: an account key serves only through a signature.
  std::string SourceSignature() const {
    if (!account_.sas.empty() || account_.key.empty()) return account_.sas;
    const std::string expiry = TimeText(NowMs() + 3'600'000, "%Y-%m-%dT%H:%M:%SZ");
    const std::string text =
        fmt::format("{}\nr\nb\no\n\n{}\n\n\n{}\n\n", account_.name, expiry, kApiVersion);
    return fmt::format("sv={}&ss=b&srt=o&sp=r&se={}&sig={}", kApiVersion, UrlEncode(expiry),
                       UrlEncode(Sign(text)));
  }

  std::string SharedKey(const HttpRequest& request) const {
    const auto header = [&](std::string_view name) { return Setting(request.headers, {name}); };
    std::string text =
        fmt::format("{}\n\n\n{}\n\n{}\n\n\n{}\n{}\n\n\n", request.method,
                    request.body.empty() ? "" : std::to_string(request.body.size()),
                    header("content-type"), header("if-match"), header("if-none-match"));
    for (const auto& [name, value] : request.headers) {
      if (name.starts_with("x-ms-")) text += fmt::format("{}:{}\n", name, value);
    }
    std::string_view query = request.url;
    query.remove_prefix(query.find('/', query.find("://") + 3));
    text += fmt::format("/{}{}", account_.name, TakeUntil(query, '?'));
    Properties parameters;
    while (!query.empty()) {
      std::string_view value = TakeUntil(query, '&');
      const std::string name = ToLower(TakeUntil(value, '='));
      parameters[name] = UrlDecode(value);
    }
    for (const auto& [name, value] : parameters) text += fmt::format("\n{}:{}", name, value);
    return fmt::format("SharedKey {}:{}", account_.name, Sign(text));
  }

  Result<BlobReply> Send(const HttpRequest& request) {
    return SendToBlobStore(*http_, request, [&](HttpRequest& each) -> Status {
      each.headers["x-ms-version"] = kApiVersion;
      each.headers["x-ms-date"] = TimeText(NowMs(), "%a, %d %b %Y %H:%M:%S GMT");
      if (each.method == "PUT") each.headers["content-type"] = "application/octet-stream";
      if (!account_.sas.empty()) {
        each.url = WithQuery(each.url, account_.sas);
      } else if (!account_.key.empty()) {
        each.headers["authorization"] = SharedKey(each);
      } else if (bearer_) {
        CAULK_ASSIGN(const std::string token, bearer_());
        each.headers["authorization"] = "Bearer " + token;
      }
      return {};
    });
  }

  /// Leaves the last reply's status in `status`.
  Status List(std::string_view verb, const ObjectPath& path, std::string_view prefix,
              std::string_view query, const std::function<Status(std::string_view)>& take,
              int& status) {
    std::string url = fmt::format("{}?restype=container&comp=list&{}", ContainerUrl(path), query);
    if (!prefix.empty()) url += "&prefix=" + UrlEncode(prefix);
    return ForEachPage(path.url, [&](const std::string& marker) -> Result<std::string> {
      CAULK_ASSIGN(const BlobReply reply,
                   Send({.url = marker.empty() ? url : url + "&marker=" + UrlEncode(marker)}));
      status = reply.status;
      if (!reply.succeeded() || reply.body.find("</EnumerationResults>") == std::string::npos) {
        return Failure(verb, path.url, reply);
      }
      for (const char* element : {"Blob", "BlobPrefix"}) {
        for (const std::string_view blob : XmlElements(reply.body, element)) CAULK_TRY(take(blob));
      }
      return XmlText(reply.body, "NextMarker");
    });
  }

  const AzureAccount account_;
  const Bearer bearer_;
  const std::shared_ptr<HttpClient> http_;
  std::atomic<int> refused_listing_ = -1;
  std::atomic<bool> copies_blocks_ = true;
};

}  // namespace

OpenedBlobApi OpenAzureApi(const AzureAccount& account, std::shared_ptr<HttpClient> http) {
  Bearer bearer;
  if (account.sas.empty() && account.key.empty() &&
      (!account.client_secret.empty() || !account.is_anonymous)) {
    CAULK_ASSIGN(bearer, AzureBearer(account, http));
  }
  return std::make_shared<AzureApi>(account, std::move(bearer), std::move(http));
}

}  // namespace caulk::storage
