#include "storage/bearer.h"

#include <openssl/evp.h>
#include <openssl/pem.h>

#include <mutex>

#include "base/error.h"
#include "base/escape.h"
#include "base/system.h"
#include "base/text.h"
#include "storage/aws.h"
#include "storage/json_reply.h"
#include "storage/path.h"
#include "storage/settings.h"
#include "storage/wait.h"

namespace caulk::storage {
namespace {

constexpr int64_t kMaxFileBytes = 1 << 20;

/// Posts the form to `url` whenever the last token has had half its time.
Bearer Exchange(std::shared_ptr<HttpClient> http, std::string url,
                std::function<Result<Properties>()> make_form) {
  struct State {
    std::mutex mutex;
    std::string token;
    int64_t renew_ms = 0;
  };
  return [state = std::make_shared<State>(), http = std::move(http), url = std::move(url),
          make_form = std::move(make_form)]() -> Result<std::string> {
    const std::scoped_lock lock(state->mutex);
    if (SteadyMs() < state->renew_ms) return state->token;
    CAULK_ASSIGN(const Properties form, make_form());
    std::string body;
    for (const auto& [name, value] : form) {
      body += fmt::format("{}{}={}", body.empty() ? "" : "&", name, UrlEncode(value));
    }
    CAULK_ASSIGN(const HttpReply reply, http->Send([&] {
      return HttpRequest{.method = "POST",
                         .url = url,
                         .headers = {{"content-type", "application/x-www-form-urlencoded"}},
                         .body = body};
    }));
    const nlohmann::json answer = ParseReply(reply.body);
    state->token = Member(answer, "access_token");
    if (!reply.succeeded() || state->token.empty()) {
      return Fail(ErrorKind::kUnavailable, "cannot get a token from {}: {} {:.100}",
                  WithoutSecrets(url), Describe(reply), Member(answer, "error"));
    }
    const int64_t life_s = ParseInt(Member(answer, "expires_in")).value_or(600);
    state->renew_ms = SteadyMs() + std::clamp<int64_t>(life_s, 0, 3600) * 500;
    return state->token;
  };
}

std::string Base64Url(std::string_view bytes) {
  return ReplaceAll(ReplaceAll(ReplaceAll(Base64(bytes), "+", "-"), "/", "_"), "=", "");
}

/// The signed claim with which a service account asks for a token.
Result<std::string> Assertion(const std::string& email, const std::string& pem,
                              const std::string& url) {
  const int64_t now_s = NowMs() / 1000;
  const nlohmann::json claims = {{"iss", email},
                                 {"scope", "https://www.googleapis.com/auth/cloud-platform"},
                                 {"aud", url},
                                 {"iat", now_s},
                                 {"exp", now_s + 3600}};
  const std::string text =
      Base64Url(R"({"alg":"RS256","typ":"JWT"})") + "." + Base64Url(claims.dump());
  const std::unique_ptr<BIO, int (*)(BIO*)> source(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
  const auto no_password = [](char*, int, int, void*) { return 0; };
  const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(
      PEM_read_bio_PrivateKey(source.get(), nullptr, no_password, nullptr), EVP_PKEY_free);
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> signer(EVP_MD_CTX_new(),
                                                                  EVP_MD_CTX_free);
  std::string signature(key ? EVP_PKEY_size(key.get()) : 0, '\0');
  size_t size = signature.size();
  if (!key || EVP_DigestSignInit(signer.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(signer.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     reinterpret_cast<const unsigned char*>(text.data()), text.size()) != 1) {
    return Fail(ErrorKind::kUnavailable, "the private key of {} cannot sign", email);
  }
  return text + "." + Base64Url(signature.substr(0, size));
}

}  // namespace

Result<Bearer> GcsBearer(const Properties& properties, std::shared_ptr<HttpClient> http) {
  if (std::string token = Setting(properties, {"gcs.oauth2.token"}); !token.empty()) {
    return Bearer([token = std::move(token)] { return token; });
  }
  CAULK_ASSIGN(const bool is_anonymous, BoolSetting(properties, "gcs.no-auth", false));
  if (is_anonymous) return Bearer();
  std::string path = Variable({"GOOGLE_APPLICATION_CREDENTIALS"});
  if (path.empty()) {
    path = Variable({"HOME"}) + "/.config/gcloud/application_default_credentials.json";
  }
  const Result<std::string> text = MakeLocalStorage()->ReadAll(path, kMaxFileBytes);
  const nlohmann::json file = ParseReply(text.ok() ? *text : "");
  const std::string type = Member(file, "type");
  std::string url = Member(file, "token_uri");
  if (url.empty()) url = "https://oauth2.googleapis.com/token";
  if (type == "authorized_user") {
    Properties form = {{"grant_type", "refresh_token"}};
    for (const char* name : {"client_id", "client_secret", "refresh_token"}) {
      form[name] = Member(file, name);
    }
    return Exchange(std::move(http), url, [form] { return form; });
  }
  if (type == "service_account") {
    return Exchange(std::move(http), url,
                    [email = Member(file, "client_email"), pem = Member(file, "private_key"),
                     url]() -> Result<Properties> {
                      CAULK_ASSIGN(const std::string assertion, Assertion(email, pem, url));
                      return Properties{
                          {"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
                          {"assertion", assertion}};
                    });
  }
  return Fail(ErrorKind::kUnsupported,
              "caulk cannot do this with {}. Set gcs.oauth2.token to what `gcloud auth "
              "print-access-token` prints",
              type.empty() ? "the machine's own Google identity"
                           : fmt::format("Google credentials of the type {:.50}", type));
}

Result<Bearer> AzureBearer(AzureAccount account, std::shared_ptr<HttpClient> http) {
  std::string token_file;
  if (account.client_secret.empty()) {
    account.tenant_id = Variable({"AZURE_TENANT_ID"});
    account.client_id = Variable({"AZURE_CLIENT_ID"});
    account.client_secret = Variable({"AZURE_CLIENT_SECRET"});
    token_file = Variable({"AZURE_FEDERATED_TOKEN_FILE"});
  }
  if (account.client_secret.empty() && token_file.empty()) {
    return Fail(ErrorKind::kUnsupported,
                "caulk cannot do this with a managed identity or the login of Azure's CLI. Set "
                "adls.sas-token, adls.account-key or adls.client-secret");
  }
  const std::string login = Variable({"AZURE_AUTHORITY_HOST"});
  std::string url = JoinPath(login.empty() ? account.login_url : login,
                             UrlEncode(account.tenant_id) + "/oauth2/v2.0/token");
  return Exchange(std::move(http), std::move(url), [account, token_file]() -> Result<Properties> {
    Properties form = {{"grant_type", "client_credentials"},
                       {"client_id", account.client_id},
                       {"scope", "https://storage.azure.com/.default"}};
    if (!account.client_secret.empty()) {
      form["client_secret"] = account.client_secret;
      return form;
    }
    const Result<std::string> token = MakeLocalStorage()->ReadAll(token_file, kMaxFileBytes);
    if (!token.ok()) return Error{ErrorKind::kUnavailable, token.error().message};
    form["client_assertion_type"] = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
    form["client_assertion"] = Trim(*token);
    return form;
  });
}

}  // namespace caulk::storage
