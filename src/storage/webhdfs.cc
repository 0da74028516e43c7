// Finds a cluster's active name node, and reads its replies.

#include "storage/webhdfs.h"

#include <pwd.h>
#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "storage/json_reply.h"
#include "storage/objects.h"
#include "storage/path.h"
#include "storage/settings.h"

namespace caulk::storage {
namespace {

constexpr std::string_view kAddresses = "hdfs.webhdfs";

/// The header by which a reply tells which name node gave it. No server can send this name.
constexpr const char* kNode = ":node";

/// `scheme://host:port`
std::string_view Origin(std::string_view url) {
  const size_t slashes = url.find("://");
  return url.substr(0, url.find_first_of("/?", slashes == std::string::npos ? 0 : slashes + 3));
}

std::string_view WithoutPort(std::string_view authority) {
  const size_t colon = authority.rfind(':');
  const bool has_port = colon != std::string_view::npos && !authority.ends_with(']');
  return has_port ? authority.substr(0, colon) : authority;
}

/// A setting is for one cluster. In any other, each of a table's files would seem to be missing.
Result<std::vector<std::string>> NameNodes(const HdfsPath& path, const Properties& properties) {
  const auto key = [](std::string_view cluster) {
    return fmt::format("{}{}{}", kAddresses, cluster.empty() ? "" : ".", ToLower(cluster));
  };
  const bool is_web = path.scheme != "hdfs";
  const std::string_view host = WithoutPort(path.cluster);
  const std::string value = Setting(properties, {key(path.cluster), is_web ? "" : key(host)});
  if (value.empty() && is_web && !host.empty()) {
    const bool is_secure = path.scheme == "swebhdfs";
    const char* usual_port = is_secure ? ":9871" : ":9870";
    return std::vector{fmt::format("{}://{}{}", is_secure ? "https" : "http", path.cluster,
                                   host == path.cluster ? usual_port : "")};
  }
  std::vector<std::string> nodes;
  for (std::string_view rest = value; !rest.empty();) {
    const std::string_view node = WithoutFinalSlash(Trim(TakeUntil(rest, ',')));
    if (!node.starts_with("http://") && !node.starts_with("https://")) {
      return Fail(ErrorKind::kConfig, "each address in {} must start with http:// or https://: {}",
                  key(host), WithoutSecrets(node));
    }
    nodes.emplace_back(node);
  }
  if (!nodes.empty()) return nodes;
  return Fail(ErrorKind::kConfig,
              "caulk reaches {}://{} through WebHDFS. Give the HTTP addresses of its name nodes, "
              "as in --property {}=http://HOST:9870,http://OTHER:9870",
              path.scheme, path.cluster, key(host));
}

std::string Login(const Properties& properties) {
  const std::string token = Setting(properties, {"hdfs.delegation-token"});
  if (!token.empty()) return "delegation=" + UrlEncode(token);
  std::string user = Setting(properties, {"hdfs.user"});
  if (user.empty()) user = Variable({"HADOOP_USER_NAME"});
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> text{};
  if (user.empty() && getpwuid_r(geteuid(), &entry, text.data(), text.size(), &found) == 0 &&
      found != nullptr) {
    user = entry.pw_name;
  }
  return user.empty() ? "" : "user.name=" + UrlEncode(user);
}

nlohmann::json RemoteException(const HttpReply& reply) {
  if (reply.status < 400) return {};
  nlohmann::json body = ParseReply(reply.body);
  const auto found = body.find("RemoteException");
  // A copy would recurse as deeply as the server nests it.
  return found == body.end() ? nlohmann::json() : std::move(*found);
}

/// A node that is starting, or checks a token as a standby, wraps these in other exceptions.
bool AsksForAnother(const HttpReply& reply) {
  const nlohmann::json exception = RemoteException(reply);
  const std::string name = Member(exception, "exception");
  if (name == "SecurityException") {
    return Member(exception, "message").find("StandbyException") != std::string::npos;
  }
  return name == "StandbyException" || name == "RetriableException" ||
         name == "ObserverRetryOnActiveException";
}

std::string Cause(const HttpReply& reply) {
  constexpr size_t kMaxMessageBytes = 500;
  const nlohmann::json exception = RemoteException(reply);
  if (const std::string name = Member(exception, "exception"); !name.empty()) {
    const std::string message = Member(exception, "message");
    return fmt::format("{}: {}", name,
                       message.substr(0, std::min(message.find('\n'), kMaxMessageBytes)));
  }
  if (reply.status == 401) {
    return "HTTP 401: the cluster wants a login. caulk has no Kerberos for HDFS: set "
           "hdfs.delegation-token";
  }
  const bool is_foreign = reply.status == 0 ? reply.failure == HttpReply::Failure::kLost
                                            : RetryIfPassing(reply) == Retry::kNo;
  return Describe(reply) + (is_foreign ? ". Is that the HTTP port of a node of HDFS?" : "");
}

}  // namespace

HdfsPath HdfsPath::Parse(std::string_view url) {
  const ObjectPath object = ObjectPath::Parse(url);
  HdfsPath path{.scheme = ToLower(RemoteScheme(url))};
  std::string_view rest = WithoutVersion(url).substr(path.scheme.size() + 1);
  if (rest.starts_with("//")) {
    path.cluster = object.bucket;
    rest = object.key;
  }
  path.file = CanonicalPath(fmt::format("/{}", rest));
  if (object.is_old()) {  // Its id is the snapshot's own folder: TOP/.snapshot/NAME.
    const std::string snapshot = object.Id();
    const std::string file = path.file;
    path.file = snapshot + std::string(AfterPrefix(file, Parent(Parent(snapshot))).value_or(file));
  }
  return path;
}

std::optional<HdfsStatus> HdfsStatus::Parse(const nlohmann::json& status) {
  constexpr int64_t kNsPerMs = 1'000'000;
  const std::string type = Member(status, "type");
  const std::optional<int64_t> size = ParseInt(Member(status, "length"));
  const int64_t modified_ms = ParseInt(Member(status, "modificationTime")).value_or(0);
  if (type.empty() || size < 0 || modified_ms < 0 || modified_ms > INT64_MAX / kNsPerMs) {
    return std::nullopt;
  }
  return HdfsStatus{.file = {.name = Member(status, "pathSuffix"),
                             .is_folder = type != "FILE",
                             .info = {.size_bytes = *size, .modified_ns = modified_ms * kNsPerMs}},
                    .id = Member(status, "fileId"),
                    .has_snapshots = Member(status, "snapshotEnabled") == "true"};
}

Result<std::shared_ptr<WebHdfs>> WebHdfs::Open(const HdfsPath& path, const Properties& properties,
                                               const std::shared_ptr<Gate>& gate) {
  CAULK_ASSIGN(std::vector<std::string> nodes, NameNodes(path, properties));
  CAULK_ASSIGN(const double retries, NumberSetting(properties, "hdfs.max-retries", 6));
  const double tries = (std::min(retries, 1000.0) + 1) * static_cast<double>(nodes.size());
  CAULK_ASSIGN(const double connect_s, NumberSetting(properties, "hdfs.connect-timeout", 10));
  CAULK_ASSIGN(const double silence_s, NumberSetting(properties, "hdfs.request-timeout", 60));
  const HttpOptions options{.connect_timeout_ms = static_cast<int64_t>(connect_s * 1000),
                            .silence_timeout_ms = static_cast<int64_t>(silence_s * 1000),
                            .max_retries = static_cast<int>(tries) - 1,
                            .ca_bundle = Variable({"SSL_CERT_FILE"})};
  return std::make_shared<WebHdfs>(std::move(nodes), Login(properties), options, gate);
}

WebHdfs::WebHdfs(std::vector<std::string> name_nodes, std::string login, const HttpOptions& options,
                 const std::shared_ptr<Gate>& gate)
    : name_nodes_(std::move(name_nodes)),
      login_(std::move(login)),
      http_(options, gate),
      data_nodes_(options, gate),
      troubles_(name_nodes_.size()) {}

void WebHdfs::AskAll(std::span<const HdfsCall> calls, const Done& done) {
  Send(calls, done, nullptr);
}

Result<HttpReply> WebHdfs::Ask(const HdfsCall& call, bool* doubtful) {
  Result<HttpReply> result = HttpReply();
  Send({&call, 1}, [&](size_t, Result<HttpReply> reply) { result = std::move(reply); }, doubtful);
  return result;
}

void WebHdfs::Send(std::span<const HdfsCall> calls, const Done& done, bool* doubtful) {
  std::vector<size_t> asked(calls.size());
  const auto is_doubtful = [](const HttpReply& reply) {
    return MayHaveActed(reply) && !reply.succeeded() && !AsksForAnother(reply);
  };
  const auto is_unanswered = [](const HttpReply& reply) {
    return reply.status == 0 || AsksForAnother(reply) ||
           (RetryIfPassing(reply) != Retry::kNo && Exception(reply).empty());
  };
  const auto make = [&](size_t i) -> Result<HttpRequest> {
    const HdfsCall& call = calls[i];
    asked[i] = active_;
    return HttpRequest{.method = std::string(call.method),
                       .url = fmt::format("{}/webhdfs/v1{}?{}&{}", name_nodes_[asked[i]],
                                          UrlEncode(call.file, "/"), call.query, login_),
                       .headers = {{"x-xsrf-header", "caulk"}},
                       .at_most_once = doubtful != nullptr};
  };
  const auto judge = [&](size_t i, const HttpReply& reply) {
    if (doubtful != nullptr && is_doubtful(reply)) *doubtful = true;
    if (!is_unanswered(reply)) return Retry::kNo;
    {
      const std::scoped_lock lock(mutex_);
      troubles_[asked[i]] = Cause(reply);
      if (active_ == asked[i]) active_ = (asked[i] + 1) % name_nodes_.size();
    }
    if (calls[i].at_most_once && is_doubtful(reply)) return Retry::kNo;
    if (reply.status == 0 && name_nodes_.size() == 1) return RetryIfPassing(reply);
    return RetryIfPassing(reply) == Retry::kThrottled ? Retry::kThrottled : Retry::kLater;
  };
  const auto finish = [&](size_t i, Result<HttpReply> reply) {
    if (reply.ok() && is_unanswered(*reply)) {
      // A lone call that is abandoned was never judged.
      if (doubtful != nullptr && is_doubtful(*reply)) *doubtful = true;
      const std::scoped_lock lock(mutex_);
      troubles_[asked[i]] = Cause(*reply);
      reply = NoActiveNode();
    }
    if (reply.ok()) reply->headers[kNode] = WithoutSecrets(name_nodes_[asked[i]]);
    done(i, std::move(reply));
  };
  http_.SendAll({.count = calls.size(), .make = make, .judge = judge, .done = finish});
}

Error WebHdfs::NoActiveNode() const {
  std::string text;
  for (size_t i = 0; i < name_nodes_.size(); ++i) {
    if (troubles_[i].empty()) continue;
    text += fmt::format("{}the name node {}: {}", text.empty() ? "" : "; ",
                        WithoutSecrets(name_nodes_[i]), troubles_[i]);
  }
  return {ErrorKind::kUnavailable, text};
}

void WebHdfs::StatAll(std::span<const std::string> files,
                      const std::function<void(size_t, Result<HdfsStatus>)>& done) {
  std::vector<HdfsCall> calls;
  calls.reserve(files.size());
  for (const std::string& file : files)
    calls.push_back({.file = file, .query = "op=GETFILESTATUS"});
  AskAll(calls, [&](size_t i, const Result<HttpReply>& reply) {
    if (!reply.ok()) return done(i, reply.error());
    const nlohmann::json body = ParseReply(reply->body);
    const auto found = body.find("FileStatus");
    const auto status = found == body.end() ? std::nullopt : HdfsStatus::Parse(*found);
    if (reply->status == 200 && status) return done(i, *status);
    if (reply->status == 404 && Exception(*reply) == "FileNotFoundException") {
      return done(i, Error{ErrorKind::kNotFound, "there is no such file"});
    }
    done(i, Refusal(*reply));
  });
}

Result<HdfsStatus> WebHdfs::Stat(const std::string& file) {
  Result<HdfsStatus> result = HdfsStatus();
  StatAll({&file, 1}, [&](size_t, Result<HdfsStatus> status) { result = std::move(status); });
  return result;
}

Result<std::string> WebHdfs::DataUrl(const Result<HttpReply>& reply) {
  CAULK_TRY(reply);
  std::string url = Setting(reply->headers, {"location"});
  if (reply->status != 307 || url.empty()) return Refusal(*reply);
  const std::string node = Setting(reply->headers, {kNode});
  if (node.starts_with("https://") && !url.starts_with("https://")) {
    return Fail(ErrorKind::kUnavailable, "the name node {} leads to {}, which is not encrypted",
                node, Origin(url));
  }
  return url;
}

Error WebHdfs::Refusal(const HttpReply& reply) {
  return Fail(ErrorKind::kUnavailable, "the name node {}: {}", Setting(reply.headers, {kNode}),
              Cause(reply));
}

Error WebHdfs::DataRefusal(std::string_view url, const HttpReply& reply) {
  return Fail(ErrorKind::kUnavailable, "the data node {}: {}", Origin(url), Cause(reply));
}

std::string WebHdfs::Exception(const HttpReply& reply) {
  return Member(RemoteException(reply), "exception");
}

std::string WebHdfs::Avoiding(std::string_view url) {
  const std::string_view origin = Origin(url);
  return "&excludedatanodes=" + UrlEncode(WithoutPort(origin.substr(origin.rfind('/') + 1)));
}

}  // namespace caulk::storage
