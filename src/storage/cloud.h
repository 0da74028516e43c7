#pragma once

#include <memory>
#include <string_view>

#include "caulk/storage.h"
#include "storage/azure_account.h"
#include "storage/gate.h"

namespace caulk::storage {

/// Ends the error for a file that is not found, where Arrow may not look at the bucket to be sure.
inline constexpr std::string_view kSeemsMissing = "it is not found, and its bucket gives no answer";

/// The module "cloud": GCS and Azure, through Arrow's file systems.
struct CloudApi {
  using Opened = Result<std::shared_ptr<Storage>>;
  Opened (*open_gcs)(std::string_view bucket, const Properties& properties,
                     std::shared_ptr<Gate> gate);
  Opened (*open_azure)(const AzureAccount& account, std::shared_ptr<Gate> gate);
};

}  // namespace caulk::storage
