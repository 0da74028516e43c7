#pragma once

#include <memory>
#include <string_view>

#include "catalog/json_access.h"
#include "catalog/rest_client.h"
#include "storage/remote_signer.h"

namespace caulk::catalog {

inline constexpr const char* kRemoteSigningKey = "s3.remote-signing-enabled";

/// The signer that a table's `settings` name, else the table's own endpoint. `extras` is the
/// `remote-signing-config` of a load.
std::shared_ptr<storage::RemoteSigner> MakeRestSigner(std::shared_ptr<RestClient> client,
                                                      std::string_view table_path,
                                                      const Properties& settings,
                                                      const nlohmann::json& extras,
                                                      std::string table_token);

}  // namespace caulk::catalog
