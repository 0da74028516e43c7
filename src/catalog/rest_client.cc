#include "catalog/rest_client.h"

#include <algorithm>

#include "base/error.h"
#include "base/escape.h"
#include "base/system.h"
#include "base/text.h"
#include "catalog/json_access.h"
#include "storage/path.h"
#include "storage/settings.h"
#include "storage/wait.h"

namespace caulk::catalog {
namespace {

using storage::HttpReply;
using storage::HttpRequest;
using storage::NumberSetting;
using storage::Retry;
using storage::Setting;
using storage::UrlEncode;

constexpr int64_t kMaxReplyBytes = int64_t{1} << 30;

bool IsUnauthorized(const HttpReply& reply) { return reply.status == 401 || reply.status == 419; }

std::string BaseUrl(const Properties& properties) {
  return std::string(storage::WithoutFinalSlash(Trim(Setting(properties, {"uri"})))) + "/v1/";
}

Result<storage::HttpOptions> ReadHttpOptions(const Properties& properties) {
  CAULK_ASSIGN(const double connect_ms,
               NumberSetting(properties, "rest.client.connection-timeout-ms", 10'000));
  CAULK_ASSIGN(const double silence_ms,
               NumberSetting(properties, "rest.client.socket-timeout-ms", 120'000));
  CAULK_ASSIGN(const double retries, NumberSetting(properties, "rest.client.max-retries", 5));
  storage::HttpOptions options{.connect_timeout_ms = static_cast<int64_t>(connect_ms),
                               .silence_timeout_ms = static_cast<int64_t>(silence_ms),
                               .max_retries = static_cast<int>(retries),
                               .ca_bundle = Setting(properties, {"ssl.cabundle"}),
                               .client_certificate = Setting(properties, {"ssl.client.cert"}),
                               .client_key = Setting(properties, {"ssl.client.key"})};
  if (options.ca_bundle.empty()) {
    options.ca_bundle =
        storage::Variable({"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"});
  }
  return options;
}

std::string FormField(std::string_view name, std::string_view value) {
  return value.empty() ? "" : fmt::format("&{}={}", name, UrlEncode(value));
}

struct OAuthClient {
  std::string id;
  std::string secret;  ///< Empty if there are no client credentials.
  std::string scope;
  bool prefers_basic = true;  ///< As PyIceberg does with `auth.oauth2`, and not with `credential`.
};

OAuthClient ReadOAuthClient(const Properties& properties) {
  OAuthClient client{
      Setting(properties, {"auth.oauth2.client_id", "auth.oauth2.client-id"}),
      Setting(properties, {"auth.oauth2.client_secret", "auth.oauth2.client-secret"}),
      Setting(properties, {"auth.oauth2.scope", "scope"})};
  if (!client.secret.empty()) return client;
  const std::string credential(Trim(Setting(properties, {"credential"})));
  const size_t colon = credential.find(':');
  return {colon == std::string::npos ? "" : credential.substr(0, colon),
          credential.substr(colon + 1), client.scope.empty() ? "catalog" : client.scope, false};
}

void Redact(std::string& text, std::string_view secret) {
  // So short a value is as likely to be a part of an ordinary word.
  constexpr size_t kMinSecretBytes = 6;
  if (secret.size() >= kMinSecretBytes) text = ReplaceAll(std::move(text), secret, "***");
}

/// What a server said, without the secrets of ours that it quotes.
std::string Redacted(std::string text, const Properties& properties, std::string_view token) {
  Redact(text, token.substr(token.find(' ') + 1));
  for (const auto& [key, value] : properties) {
    if (!storage::IsSecret(key)) continue;
    const std::string_view last_part = std::string_view(value).substr(value.find_last_of(": ") + 1);
    Redact(text, last_part);
    Redact(text, UrlEncode(last_part));
  }
  return text;
}

}  // namespace

Result<std::shared_ptr<RestClient>> RestClient::Connect(const CatalogConfig& config) {
  auto client = std::make_shared<RestClient>();
  CAULK_TRY(client->Configure(config));
  CAULK_TRY(client->FetchConfig(config));
  return client;
}

Result<std::shared_ptr<RestClient>> RestClient::Resume(const CatalogConfig& config) {
  auto client = std::make_shared<RestClient>();
  CAULK_TRY(client->Configure(config));
  return client;
}

Properties RestClient::Session() {
  Properties session = properties_;
  session["oauth2-server-uri"] = token_url_;
  constexpr std::string_view kBearer = "Bearer ";
  const std::scoped_lock lock(mutex_);
  if (authorization_.starts_with(kBearer)) session["token"] = authorization_.substr(kBearer.size());
  return session;
}

Status RestClient::Configure(const CatalogConfig& config) {
  properties_ = config.properties;
  CAULK_ASSIGN(storage::HttpOptions options, ReadHttpOptions(properties_));
  http_ = std::make_shared<storage::HttpClient>(
      std::move(options), std::make_shared<storage::Gate>(config.max_rate, config.cancelled));
  return ReadAuthentication();
}

Status RestClient::ReadAuthentication() {
  const std::string type = ToLower(Setting(properties_, {"auth.type", "rest.auth.type"}));
  CAULK_ASSIGN(const bool signs, storage::BoolSetting(properties_, "rest.sigv4-enabled", false));
  if (signs || type == "sigv4") signer_.emplace(properties_, "rest", http_);
  if (type == "noop" || type == "none") return {};
  if (type == "basic") {
    authorization_ =
        "Basic " + storage::Base64(Setting(properties_, {"auth.basic.username"}) + ":" +
                                   Setting(properties_, {"auth.basic.password"}));
    return {};
  }
  if (!type.empty() && type != "oauth2" && type != "legacyoauth2" && type != "sigv4") {
    return Fail(ErrorKind::kUnsupported,
                "the authentication type '{}' is not supported. Get a bearer token with the "
                "provider's own tool, and set it as `token` with auth.type=oauth2",
                type);
  }
  const std::string token(Trim(Setting(properties_, {"token"})));
  if (!token.empty()) authorization_ = "Bearer " + token;
  if (const OAuthClient client = ReadOAuthClient(properties_); !client.secret.empty()) {
    token_form_ = "grant_type=client_credentials" + FormField("scope", client.scope) +
                  FormField("audience", Setting(properties_, {"audience"})) +
                  FormField("resource", Setting(properties_, {"resource"}));
    token_login_ = FormField("client_id", client.id) + FormField("client_secret", client.secret);
    if (client.prefers_basic)
      token_basic_ = "Basic " + storage::Base64(client.id + ":" + client.secret);
  }
  token_url_ =
      Setting(properties_, {"auth.oauth2.token_url", "auth.oauth2.token-url", "oauth2-server-uri"});
  if (token_url_.empty()) token_url_ = BaseUrl(properties_) + "oauth/tokens";
  return {};
}

Status RestClient::FetchConfig(const CatalogConfig& config) {
  const std::string warehouse = Setting(properties_, {"warehouse"});
  const std::string url = BaseUrl(properties_) + "config" +
                          (warehouse.empty() ? "" : "?warehouse=" + UrlEncode(warehouse));
  CAULK_ASSIGN(const HttpReply reply, Send({.url = url}, {}));
  const nlohmann::json body = ParseJson(reply.body);
  if (!reply.succeeded() || !body.is_object()) {
    Error error = ErrorOf("reach the REST catalog", reply);
    if (reply.status > 0 && storage::RetryIfPassing(reply) == Retry::kNo)
      error.kind = ErrorKind::kConfig;
    if (reply.succeeded()) error.message += ", but its reply is not JSON";
    return error;
  }
  properties_ = PropertiesMember(body, "defaults");
  storage::Override(properties_, config.properties);
  storage::Override(properties_, PropertiesMember(body, "overrides"));
  for (const nlohmann::json& endpoint : Member(body, "endpoints")) {
    if (endpoint.is_string()) endpoints_.push_back(endpoint.get<std::string>());
  }
  // The server may have named a way to sign, or a token.
  const auto changed = [&](std::string_view key) {
    return Setting(properties_, {key}) != Setting(config.properties, {key});
  };
  return changed("token") || changed("rest.sigv4-enabled") ? ReadAuthentication() : Status();
}

bool RestClient::Supports(std::string_view endpoint) const {
  return endpoints_.empty() || std::ranges::count(endpoints_, endpoint) > 0;
}

std::string RestClient::Url(std::string_view path) const {
  // Servers send the prefix already encoded, or as a raw ARN.
  const std::string prefix = UrlEncode(Setting(properties_, {"prefix"}), "/%:");
  return storage::JoinPath(BaseUrl(properties_) + prefix, path);
}

Result<HttpReply> RestClient::Get(std::string_view path, std::string_view table_token,
                                  std::string_view delegation) {
  HttpRequest request{.url = Url(path)};
  if (!delegation.empty()) request.headers["x-iceberg-access-delegation"] = delegation;
  return Send(std::move(request), table_token);
}

Result<HttpReply> RestClient::Post(std::string_view path, std::string_view body,
                                   std::string_view table_token) {
  return Send({.method = "POST", .url = Url(path), .body = body, .at_most_once = true},
              table_token);
}

Properties RestClient::CustomHeaders() const {
  constexpr std::string_view kPrefix = "header.";
  Properties headers;
  for (const auto& [key, value] : properties_) {
    if (key.starts_with(kPrefix)) headers[ToLower(key.substr(kPrefix.size()))] = Trim(value);
  }
  return headers;
}

Result<HttpRequest> RestClient::Complete(HttpRequest request, std::string authorization) {
  request.accept_gzip = true;
  storage::Override(request.headers, CustomHeaders());
  request.headers["content-type"] = "application/json";
  if (!authorization.empty()) request.headers["authorization"] = std::move(authorization);
  if (!signer_) return request;
  if (auto original = request.headers.extract("authorization")) {
    request.headers["original-authorization"] = original.mapped();
  }
  CAULK_ASSIGN(const storage::AwsKeys keys, signer_->Get());
  const std::string region = Setting(properties_, {"rest.signing-region"});
  const std::string service = Setting(properties_, {"rest.signing-name"});
  if (keys.access_key_id.empty() || (region.empty() && signer_->region().empty())) {
    return Fail(ErrorKind::kConfig, "SigV4 needs AWS credentials and rest.signing-region");
  }
  storage::SignAwsRequest(request, keys, region.empty() ? signer_->region() : region,
                          service.empty() ? "execute-api" : service, NowMs());
  return request;
}

void RestClient::SendAll(std::span<const HttpRequest> requests, std::string_view table_token,
                         const std::function<void(size_t, Result<HttpReply>)>& done) {
  const std::string own = table_token.empty() ? "" : fmt::format("Bearer {}", table_token);
  bool uses_own = !own.empty();
  std::vector<std::string> sent(requests.size());
  const auto make = [&](size_t i) -> Result<HttpRequest> {
    CAULK_ASSIGN(sent[i], uses_own ? own : Authorization());
    return Complete(requests[i], sent[i]);
  };
  const auto judge = [&](size_t i, const HttpReply& reply) {
    if (IsUnauthorized(reply)) {
      const bool had_own = !own.empty() && sent[i] == own;
      if (had_own) uses_own = false;
      return DropToken(sent[i]) || had_own ? Retry::kNow : Retry::kNo;
    }
    return requests[i].at_most_once ? storage::RetryIfUnheard(reply)
                                    : storage::RetryIfPassing(reply);
  };
  http_->SendAll({.count = requests.size(), .make = make, .judge = judge, .done = done});
}

Result<HttpReply> RestClient::Send(HttpRequest request, std::string_view table_token) {
  request.max_reply_bytes = kMaxReplyBytes;
  Result<HttpReply> result = HttpReply();
  SendAll({&request, 1}, table_token,
          [&](size_t, Result<HttpReply> reply) { result = std::move(reply); });
  return result;
}

Result<std::string> RestClient::Authorization() {
  const std::scoped_lock lock(mutex_);
  if (!token_form_.empty() && (authorization_.empty() || storage::SteadyMs() >= renew_at_ms_)) {
    CAULK_TRY(FetchToken());
  }
  return authorization_;
}

bool RestClient::DropToken(std::string_view refused) {
  const std::scoped_lock lock(mutex_);
  if (token_form_.empty()) return false;
  if (authorization_ == refused) authorization_.clear();
  return true;
}

Status RestClient::FetchToken() {
  const auto ask = [&](const std::string& form, const std::string& basic) {
    HttpRequest request{
        .method = "POST", .url = token_url_, .headers = CustomHeaders(), .body = form};
    request.headers["content-type"] = "application/x-www-form-urlencoded";
    if (!basic.empty()) request.headers["authorization"] = basic;
    return http_->Send([&] { return request; });
  };
  const int64_t asked_ms = storage::SteadyMs();
  HttpReply reply;
  if (!token_basic_.empty()) {
    CAULK_ASSIGN(reply, ask(token_form_, token_basic_));
  }
  // A provider may register a client for either way of giving its secret.
  if (token_basic_.empty() || reply.status == 400 || reply.status == 401) {
    CAULK_ASSIGN(reply, ask(token_form_ + token_login_, ""));
    if (reply.succeeded()) token_basic_.clear();
  }
  const nlohmann::json body = ParseJson(reply.body);
  const std::string token = TextMember(body, "access_token");
  if (!reply.succeeded() || token.empty()) {
    std::string said = TextMember(body, "error") + " " + TextMember(body, "error_description");
    Redact(said, token_basic_.substr(token_basic_.find(' ') + 1));
    return Fail(storage::MayHaveActed(reply) || reply.status == 0 ? ErrorKind::kUnavailable
                                                                  : ErrorKind::kConfig,
                "cannot get a token from {}: {} {:.300}", WithoutSecrets(token_url_),
                storage::Describe(reply), Trim(Redacted(said, properties_, authorization_)));
  }
  authorization_ = "Bearer " + token;
  const int64_t life_s = ParseInt(TextMember(body, "expires_in")).value_or(3600);
  renew_at_ms_ = asked_ms + std::clamp<int64_t>(life_s, 0, INT32_MAX) * 900;  // Nine tenths.
  return {};
}

std::string RestClient::Explain(const HttpReply& reply) {
  const nlohmann::json body = ParseJson(reply.body);
  const nlohmann::json& error = body.contains("error") ? Member(body, "error") : body;
  std::string text = storage::Describe(reply);
  if (const std::string type = TextMember(error, "type"); !type.empty()) text += " " + type;
  if (const std::string said = TextMember(error, "message"); !said.empty()) text += ": " + said;
  if (const std::string to = Setting(reply.headers, {"location"}); !to.empty()) {
    text += ", which redirects to " + to.substr(0, to.find('?'));
  }
  const std::scoped_lock lock(mutex_);
  return fmt::format("{:.1000}", Redacted(text, properties_, authorization_));
}

std::string RestClient::Address() const { return WithoutSecrets(Setting(properties_, {"uri"})); }

Error RestClient::ErrorOf(std::string_view action, const HttpReply& reply) {
  Error error =
      Fail(ErrorKind::kUnavailable, "cannot {} at {}: {}", action, Address(), Explain(reply));
  if (IsUnauthorized(reply)) {
    error.kind = ErrorKind::kConfig;
    error.message += ". Check the catalog's `token` or `credential`";
  } else if (reply.failure == HttpReply::Failure::kRefused) {
    error.kind = ErrorKind::kConfig;
    error.message += ". Check the catalog's `uri` and `ssl.cabundle`";
  }
  return error;
}

}  // namespace caulk::catalog
