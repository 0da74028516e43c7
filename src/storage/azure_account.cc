#include "storage/azure_account.h"

#include "base/error.h"
#include "base/text.h"
#include "storage/path.h"
#include "storage/settings.h"

namespace caulk::storage {
namespace {

/// Spells `adls.connection-string` as the separate settings, which beat it.
Properties WithConnectionString(Properties properties) {
  const std::string text = Setting(properties, {"adls.connection-string"});
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view part = TakeUntil(rest, ';');
    const std::string name = ToLower(part.substr(0, part.find('=')));
    const std::string_view value = part.substr(part.find('=') + 1);
    if (name == "accountname") properties.emplace("adls.account-name", value);
    if (name == "accountkey") properties.emplace("adls.account-key", value);
    if (name == "sharedaccesssignature") properties.emplace("adls.sas-token", value);
    const size_t slashes = value.find("://");
    if (name != "blobendpoint" || slashes == std::string_view::npos) continue;
    // http://host:port/account, as an emulator has it, or https://account.blob.<cloud>
    const std::string_view address = WithoutFinalSlash(value.substr(slashes + 3));
    const size_t slash = address.find('/');
    const std::string_view authority =
        slash != std::string_view::npos
            ? address.substr(0, slash)
            : address.substr(std::min(address.find('.'), address.size()));
    properties.emplace("adls.blob-storage-scheme", value.substr(0, slashes));
    properties.emplace("adls.blob-storage-authority", authority);
    if (slash == std::string_view::npos) continue;
    properties.emplace("adls.dfs-storage-scheme", value.substr(0, slashes));
    properties.emplace("adls.dfs-storage-authority", authority);
  }
  return properties;
}

}  // namespace

Result<AzureAccount> ReadAzureAccount(std::string_view authority, const Properties& given) {
  const Properties properties = WithConnectionString(given);
  AzureAccount account{.container = std::string(TakeUntil(authority, '@'))};
  const std::string host(authority);
  account.name =
      host.empty() ? Setting(properties, {"adls.account-name"}) : host.substr(0, host.find('.'));
  if (account.name.empty() || UrlEncode(account.name) != account.name) {
    return Fail(ErrorKind::kConfig, "set adls.account-name to reach the container {}",
                account.container);
  }
  // A table's paths choose among Azure's own clouds, and can send credentials nowhere else.
  for (const auto& [cloud, login] :
       {std::pair<std::string, std::string>(".core.chinacloudapi.cn", "login.chinacloudapi.cn"),
        {".core.usgovcloudapi.net", "login.microsoftonline.us"},
        {".fabric.microsoft.com", "login.microsoftonline.com"}}) {
    if (!host.ends_with(cloud)) continue;
    account.blob_authority = ".blob" + cloud;
    account.dfs_authority = ".dfs" + cloud;
    account.login_url = "https://" + login;
  }
  const auto take = [&](std::string& member, std::string_view key) {
    if (std::string value = Setting(properties, {key}); !value.empty()) member = std::move(value);
  };
  take(account.blob_authority, "adls.blob-storage-authority");
  take(account.dfs_authority, "adls.dfs-storage-authority");
  take(account.blob_scheme, "adls.blob-storage-scheme");
  take(account.dfs_scheme, "adls.dfs-storage-scheme");
  take(account.key, "adls.account-key");
  take(account.tenant_id, "adls.tenant-id");
  take(account.client_id, "adls.client-id");
  take(account.client_secret, "adls.client-secret");
  account.sas = Setting(
      properties, {"adls.sas-token." + host, "adls.sas-token." + account.name, "adls.sas-token"});
  if (account.sas.starts_with('?')) account.sas.erase(0, 1);
  CAULK_ASSIGN(account.is_anonymous, BoolSetting(properties, "adls.anon", false));
  return account;
}

}  // namespace caulk::storage
