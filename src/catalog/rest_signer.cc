#include "catalog/rest_signer.h"

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "storage/path.h"
#include "storage/settings.h"

namespace caulk::catalog {
namespace {

using nlohmann::json;
using storage::HttpReply;
using storage::HttpRequest;
using storage::Setting;

/// From the protocol's map of names to lists of values.
Properties ReadHeaders(const json& lists) {
  Properties headers;
  if (!lists.is_object()) return headers;
  for (const auto& [name, values] : lists.items()) {
    for (const json& value : values) {
      if (!value.is_string()) continue;
      std::string& joined = headers[ToLower(name)];
      joined += (joined.empty() ? "" : ",") + value.get<std::string>();
    }
  }
  return headers;
}

std::string SignerUrl(const RestClient& client, std::string_view table_path,
                      const Properties& settings) {
  std::string endpoint = Setting(settings, {"signer.endpoint", "s3.signer.endpoint"});
  const std::string base = Setting(settings, {"signer.uri", "s3.signer.uri"});
  if (endpoint.starts_with("http://") || endpoint.starts_with("https://")) return endpoint;
  if (endpoint.empty() && base.empty() && !settings.contains("s3.signer"))
    return client.Url(fmt::format("{}/sign", table_path));
  if (endpoint.empty()) endpoint = "v1/aws/s3/sign";  // Where it was before the spec had signing.
  return storage::JoinPath(base.empty() ? Setting(client.properties(), {"uri"}) : base,
                           endpoint.substr(endpoint.starts_with('/') ? 1 : 0));
}

class RestSigner final : public storage::RemoteSigner {
 public:
  RestSigner(std::shared_ptr<RestClient> client, std::string url, const json& extras,
             std::string table_token)
      : client_(std::move(client)),
        url_(std::move(url)),
        headers_(ReadHeaders(Member(extras, "headers"))),
        properties_(PropertiesMember(extras, "properties")),
        table_token_(std::move(table_token)) {}

  void Sign(std::span<Job> jobs) override {
    constexpr int64_t kMaxReplyBytes = 1 << 20;
    std::vector<Job*> asked;
    std::vector<std::string> bodies;
    for (Job& job : jobs) {
      if (!job.request.ok()) continue;
      job.request->headers["x-amz-content-sha256"] = "UNSIGNED-PAYLOAD";
      asked.push_back(&job);
      bodies.push_back(Question(*job.request, job.region));
    }
    std::vector<HttpRequest> questions;
    questions.reserve(bodies.size());
    for (const std::string& body : bodies) {
      questions.push_back({.method = "POST",
                           .url = url_,
                           .headers = headers_,
                           .body = body,
                           .max_reply_bytes = kMaxReplyBytes});
    }
    client_->SendAll(questions, table_token_, [&](size_t i, const Result<HttpReply>& reply) {
      if (const Status taken = Take(reply, *asked[i]->request); !taken.ok())
        asked[i]->request = taken.error();
    });
  }

 private:
  std::string Question(const HttpRequest& request, std::string_view region) const {
    json question = {{"method", request.method}, {"region", region}, {"uri", request.url}};
    for (const auto& [name, value] : request.headers)
      question["headers"][name] = json::array({value});
    if (!properties_.empty()) question["properties"] = properties_;
    return DumpJson(question);
  }

  Status Take(const Result<HttpReply>& reply, HttpRequest& request) const {
    CAULK_TRY(reply);
    const json answer = ParseJson(reply->body);
    std::string url = TextMember(answer, "uri");
    if (!reply->succeeded() || url.empty() || !Member(answer, "headers").is_object()) {
      // The endpoint's path may hold a signature of its own.
      const std::string server = url_.substr(0, url_.find('/', url_.find("://") + 3));
      return Fail(
          ErrorKind::kUnavailable,
          "the catalog's signer at {} did not sign a {} of {}: {}{}. To use your own keys, "
          "pass --property {}=false",
          WithoutSecrets(server), request.method,
          WithoutSecrets(request.url.substr(0, request.url.find('?'))), client_->Explain(*reply),
          reply->succeeded() ? ", but its reply holds no signature" : "", kRemoteSigningKey);
    }
    request.url = std::move(url);
    request.headers.merge(ReadHeaders(Member(answer, "headers")));
    request.headers.erase("cache-control");
    return {};
  }

  const std::shared_ptr<RestClient> client_;
  const std::string url_;
  const Properties headers_;
  const Properties properties_;
  const std::string table_token_;
};

}  // namespace

std::shared_ptr<storage::RemoteSigner> MakeRestSigner(std::shared_ptr<RestClient> client,
                                                      std::string_view table_path,
                                                      const Properties& settings,
                                                      const json& extras, std::string table_token) {
  std::string url = SignerUrl(*client, table_path, settings);
  return std::make_shared<RestSigner>(std::move(client), std::move(url), extras,
                                      std::move(table_token));
}

}  // namespace caulk::catalog
