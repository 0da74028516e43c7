#pragma once

// Credentials and signatures for S3, Glue and REST catalogs behind AWS.

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "storage/http.h"

namespace caulk::storage {

/// All empty for anonymous access.
struct AwsKeys {
  std::string access_key_id;
  std::string secret_access_key;
  std::string session_token;
};

/// The module "aws": the SDK's default chain, for web identities, SSO, containers and instances.
struct AwsChainApi {
  Result<AwsKeys> (*resolve)();
};

/// Finds keys in settings, then a named profile, then variables, then the default profile, and
/// last in the SDK's chain. Assumes a role with them, if one is set. Thread-safe.
class AwsCredentials {
 public:
  /// `service` starts the settings' names, as in `s3.access-key-id`; `client.` serves for all.
  AwsCredentials(const Properties& properties, std::string_view service,
                 std::shared_ptr<HttpClient> http);

  Result<AwsKeys> Get();

  /// Says that the keys were refused as expired. True if the next Get may give others.
  bool Renew();

  /// From settings, variables or the profile; empty if none says.
  const std::string& region() const { return region_; }

 private:
  Result<AwsKeys> Resolve();
  Result<AwsKeys> FromProfile(const std::string& name, int depth);
  Result<AwsKeys> FromProcess(const std::string& profile, const std::string& command);
  Result<AwsKeys> AssumeRole(const AwsKeys& keys, const Properties& role);

  AwsKeys given_;
  std::string profile_;
  Properties role_;  ///< With the keys of a profile: `role_arn`, `role_session_name`.
  std::string region_;
  std::shared_ptr<HttpClient> http_;

  std::mutex mutex_;
  Result<AwsKeys> keys_ = AwsKeys();
  int64_t resolved_ms_ = 0;
  int64_t expires_ms_ = 0;
};

/// Where a service is, by `AWS_ENDPOINT_URL_<SERVICE>` or `AWS_ENDPOINT_URL`; else empty.
std::string AwsEndpointVariable(const char* service_variable);

/// Such as "glue.eu-west-1.amazonaws.com".
std::string AwsHost(std::string_view service, std::string_view region);

/// Adds Signature Version 4 to a request whose URL is fully percent-encoded.
void SignAwsRequest(HttpRequest& request, const AwsKeys& keys, std::string_view region,
                    std::string_view service, int64_t now_ms);

std::string Base64(std::string_view bytes);
std::string HmacSha256(std::string_view key, std::string_view text);
std::string Md5(std::string_view bytes);

}  // namespace caulk::storage
