#pragma once

// OAuth 2 access tokens for GCS and Azure.

#include <functional>
#include <memory>
#include <string>

#include "storage/azure_account.h"
#include "storage/http.h"

namespace caulk::storage {

/// Gives a token that is good for some minutes more. Thread-safe.
using Bearer = std::function<Result<std::string>()>;

/// From `gcs.oauth2.token`, or the file of Application Default Credentials. Empty under
/// `gcs.no-auth`. kUnsupported for other kinds of credential.
Result<Bearer> GcsBearer(const Properties& properties, std::shared_ptr<HttpClient> http);

/// From a client secret or a workload identity. kUnsupported for other kinds of credential.
Result<Bearer> AzureBearer(AzureAccount account, std::shared_ptr<HttpClient> http);

}  // namespace caulk::storage
