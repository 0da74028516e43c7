#pragma once

#include <string>
#include <string_view>

#include "caulk/storage.h"

namespace caulk::storage {

/// Where a container is, and the credentials for it. The first of those that is set counts.
struct AzureAccount {
  std::string container;
  std::string name;
  std::string blob_scheme = "https";
  std::string dfs_scheme = "https";
  /// One that starts with '.' follows the account's name. Any other has it in the path.
  std::string blob_authority = ".blob.core.windows.net";
  std::string dfs_authority = ".dfs.core.windows.net";
  std::string login_url = "https://login.microsoftonline.com";

  std::string sas;  ///< Without its '?'.
  std::string key;
  std::string client_secret;
  std::string tenant_id;
  std::string client_id;
  bool is_anonymous = false;
};

/// `authority` is `container@account.dfs.core.windows.net`, or the container alone.
Result<AzureAccount> ReadAzureAccount(std::string_view authority, const Properties& given);

}  // namespace caulk::storage
