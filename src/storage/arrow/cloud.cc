// From PyIceberg's settings to Arrow's file systems for GCS and Azure.

#include "storage/cloud.h"

#include <arrow/filesystem/azurefs.h>
#include <arrow/filesystem/gcsfs.h>

#include "base/error.h"
#include "base/module.h"
#include "storage/arrow/cloud_storage.h"
#include "storage/path.h"
#include "storage/settings.h"

namespace caulk::storage {
namespace {

namespace fs = arrow::fs;

Result<std::shared_ptr<Storage>> OpenGcs(std::string_view bucket, const Properties& properties,
                                         std::shared_ptr<Gate> gate) {
  const std::string token = Setting(properties, {"gcs.oauth2.token"});
  CAULK_ASSIGN(const bool is_anonymous, BoolSetting(properties, "gcs.no-auth", false));
  const auto system = Guarded([&] {
    fs::GcsOptions options;
    if (!token.empty()) {  // Whether it has expired is for the server to say.
      options = fs::GcsOptions::FromAccessToken(
          token, std::chrono::system_clock::now() + std::chrono::days(365));
    } else {
      options = is_anonymous ? fs::GcsOptions::Anonymous() : fs::GcsOptions::Defaults();
    }
    const std::string host = Setting(properties, {"gcs.service.host"});
    const size_t slashes = host.find("://");
    if (slashes != std::string::npos) options.scheme = host.substr(0, slashes);
    options.endpoint_override =
        WithoutFinalSlash(host.substr(slashes == std::string::npos ? 0 : slashes + 3));
    options.retry_limit_seconds = 15;
    const std::string project = Setting(properties, {"gcs.project-id"});
    if (!project.empty()) options.project_id = project;
    return fs::GcsFileSystem::Make(options);
  });
  if (!system.ok()) return Unavailable("reach the bucket", bucket, system.status());
  return MakeCloudStorage(*system, bucket, std::move(gate));
}

arrow::Status SetAzureCredential(fs::AzureOptions& options, const AzureAccount& account) {
  if (!account.sas.empty()) return options.ConfigureSASCredential("?" + account.sas);
  if (!account.key.empty()) return options.ConfigureAccountKeyCredential(account.key);
  if (!account.client_secret.empty()) {
    return options.ConfigureClientSecretCredential(account.tenant_id, account.client_id,
                                                   account.client_secret);
  }
  return account.is_anonymous ? options.ConfigureAnonymousCredential()
                              : options.ConfigureDefaultCredential();
}

Result<std::shared_ptr<Storage>> OpenAzure(const AzureAccount& account,
                                           std::shared_ptr<Gate> gate) {
  fs::AzureOptions options;
  options.account_name = account.name;
  options.blob_storage_authority = account.blob_authority;
  options.dfs_storage_authority = account.dfs_authority;
  options.blob_storage_scheme = account.blob_scheme;
  options.dfs_storage_scheme = account.dfs_scheme;
  options.background_writes = false;
  const auto system = Guarded([&]() -> arrow::Result<std::shared_ptr<fs::AzureFileSystem>> {
    ARROW_RETURN_NOT_OK(SetAzureCredential(options, account));
    return fs::AzureFileSystem::Make(options);
  });
  if (!system.ok()) return Unavailable("reach the container", account.container, system.status());
  return MakeCloudStorage(*system, account.container, std::move(gate));
}

}  // namespace

CAULK_MODULE(CloudApi, {.open_gcs = &OpenGcs, .open_azure = &OpenAzure});

}  // namespace caulk::storage
