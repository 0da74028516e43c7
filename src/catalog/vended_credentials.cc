#include "catalog/vended_credentials.h"

#include <algorithm>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "catalog/rest_signer.h"
#include "storage/settings.h"
#include "storage/wait.h"

namespace caulk::catalog {
namespace {

using nlohmann::json;
using storage::HttpReply;
using storage::Setting;

constexpr int64_t kQuietMs = 1000;
constexpr const char* kExportKey = "rest.vended-credentials";

bool IsOn(const Properties& properties, std::string_view key, bool fallback) {
  const Result<bool> value = storage::BoolSetting(properties, key, fallback);
  return value.ok() ? *value : fallback;
}

bool NamesS3Keys(const Properties& settings) {
  return IsOn(settings, "s3.anonymous", false) ||
         !Setting(settings,
                  {"s3.access-key-id", "client.access-key-id", "s3.profile-name", "s3.role-arn"})
              .empty();
}

bool HoldsCredentials(const Properties& properties) {
  return std::ranges::any_of(StorageSettings(properties),
                             [](const auto& setting) { return storage::IsSecret(setting.first); });
}

/// Some servers refuse a load that asks for signing, and Nessie signs only if it is asked to.
Properties WithSigningWish(Properties own, const RestClient& client) {
  if (client.is_nessie() && !NamesS3Keys(own) &&
      storage::Variable({"AWS_ACCESS_KEY_ID", "AWS_PROFILE"}).empty()) {
    own.emplace(kRemoteSigningKey, "true");
  }
  return own;
}

std::string_view Delegation(const Properties& own) {
  return IsOn(own, kRemoteSigningKey, false) ? "vended-credentials,remote-signing"
                                             : "vended-credentials";
}

json VendedPart(const json& loaded) {
  json vended = json::object();
  for (const char* key : {"config", "storage-credentials", "remote-signing-config"})
    vended[key] = Member(loaded, key);
  return vended;
}

}  // namespace

VendedCredentials::VendedCredentials(std::shared_ptr<RestClient> client, std::string table_path,
                                     Properties own)
    : client_(std::move(client)),
      table_path_(std::move(table_path)),
      own_(WithSigningWish(std::move(own), *client_)) {}

Result<HttpReply> VendedCredentials::Load() { return Load(Token()); }

Result<HttpReply> VendedCredentials::Load(std::string_view token) {
  if (!asks_for_access_) return client_->Get(table_path_, token);
  CAULK_ASSIGN(HttpReply reply, client_->Get(table_path_, token, Delegation(own_)));
  if (reply.status != 400) return reply;
  // Polaris answers so where it has no STS to get keys from.
  CAULK_ASSIGN(reply, client_->Get(table_path_, token));
  if (reply.succeeded()) asks_for_access_ = false;
  return reply;
}

void VendedCredentials::Take(const json& loaded) {
  const std::scoped_lock lock(mutex_);
  table_folder_ = TextMember(Member(loaded, "metadata"), "location") + "/";
  SetVended(VendedPart(loaded));
}

std::string VendedCredentials::Token() {
  const std::scoped_lock lock(mutex_);
  return Setting(config_, {"token"});
}

std::shared_ptr<Storage> VendedCredentials::Open(StorageOptions options) {
  options.properties = own_;
  return storage::OpenVendedStorage(options, [self = shared_from_this()](bool after_failure) {
    return self->Current(after_failure);
  });
}

Properties VendedCredentials::Export() {
  const Grants grants = Current(false);
  const std::scoped_lock lock(mutex_);
  Properties settings = StorageSettings(storage::GrantedFor(table_folder_, own_, *grants));
  if (!can_expire_) return settings;
  settings[kExportKey] = DumpJson(
      {{"session", client_->Session()}, {"path", table_path_}, {"own", own_}, {"vended", vended_}});
  return settings;
}

Result<std::shared_ptr<VendedCredentials>> VendedCredentials::Import(
    const StorageOptions& options) {
  const json state = ParseJson(Setting(options.properties, {kExportKey}));
  if (!state.is_object()) return std::shared_ptr<VendedCredentials>();
  CAULK_ASSIGN(auto client, RestClient::Resume({.properties = PropertiesMember(state, "session"),
                                                .max_rate = options.max_rate,
                                                .cancelled = options.cancelled}));
  auto credentials = std::make_shared<VendedCredentials>(
      std::move(client), TextMember(state, "path"), PropertiesMember(state, "own"));
  credentials->Take(Member(state, "vended"));
  return credentials;
}

VendedCredentials::Grants VendedCredentials::Current(bool after_failure) {
  const std::scoped_lock lock(mutex_);
  const bool is_due = NowMs() >= renew_at_ms_ || (after_failure && can_expire_);
  if (is_due && storage::SteadyMs() >= quiet_until_ms_) {
    Refresh();
    quiet_until_ms_ = storage::SteadyMs() + kQuietMs;
  }
  return grants_;
}

void VendedCredentials::Refresh() {
  const std::string token = Setting(config_, {"token"});
  const auto body = [](const Result<HttpReply>& reply) {
    return reply.ok() && reply->succeeded() ? ParseJson(reply->body) : json();
  };
  // Only a load renews what `config` holds, which serves the paths that no prefix covers.
  if (!HoldsCredentials(config_) && !Member(vended_, "storage-credentials").empty()) {
    const json own = body(client_->Get(table_path_ + "/credentials", token, Delegation(own_)));
    if (const json& renewed = Member(own, "storage-credentials"); !renewed.empty()) {
      json vended = vended_;
      vended["storage-credentials"] = renewed;
      return SetVended(std::move(vended));
    }
  }
  if (const json loaded = body(Load(token)); loaded.is_object()) SetVended(VendedPart(loaded));
}

void VendedCredentials::SetVended(json vended) {
  if (vended == vended_) return;
  vended_ = std::move(vended);
  config_ = PropertiesMember(vended_, "config");
  std::vector<storage::Grant> grants = {{"", config_}};
  for (const json& item : Member(vended_, "storage-credentials")) {
    grants.push_back({TextMember(item, "prefix"), config_});
    storage::Override(grants.back().properties, PropertiesMember(item, "config"));
  }
  renew_at_ms_ = INT64_MAX;
  can_expire_ = false;
  const int64_t now_ms = NowMs();
  for (storage::Grant& grant : grants) {
    grant.signer = SignerFor(grant.properties);
    can_expire_ |= grant.signer != nullptr || HoldsCredentials(grant.properties);
    for (const auto& [key, value] : grant.properties) {
      const std::optional<int64_t> expires_ms = ParseInt(value);
      if (key.find("token-expires-at") == std::string::npos || expires_ms < 0) continue;
      renew_at_ms_ = std::min(renew_at_ms_, now_ms + (*expires_ms - now_ms) / 4 * 3);
    }
  }
  grants_ = std::make_shared<const std::vector<storage::Grant>>(std::move(grants));
}

std::shared_ptr<storage::RemoteSigner> VendedCredentials::SignerFor(
    const Properties& granted) const {
  Properties settings = client_->properties();
  storage::Override(settings, granted);
  const bool is_offered = IsOn(settings, kRemoteSigningKey, settings.contains("s3.signer"));
  if (!is_offered || !IsOn(own_, kRemoteSigningKey, true) || NamesS3Keys(settings)) return nullptr;
  return MakeRestSigner(client_, table_path_, settings, Member(vended_, "remote-signing-config"),
                        Setting(config_, {"token"}));
}

Result<std::shared_ptr<Storage>> ReopenStorage(const StorageOptions& options) {
  CAULK_ASSIGN(const auto credentials, VendedCredentials::Import(options));
  if (credentials == nullptr) return OpenStorage(options);
  return credentials->Open(options);
}

}  // namespace caulk::catalog
