#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "catalog/config.h"
#include "storage/aws.h"
#include "storage/http.h"

namespace caulk::catalog {

/// An authenticated session with a REST catalog. Thread-safe.
class RestClient {
 public:
  /// Asks the server for its configuration, and merges it with ours.
  static Result<std::shared_ptr<RestClient>> Connect(const CatalogConfig& config);

  /// Goes on with another process's Session, and sends nothing yet.
  static Result<std::shared_ptr<RestClient>> Resume(const CatalogConfig& config);

  /// The settings as merged, and the token of the moment.
  Properties Session();

  /// `path` follows `/v1/{prefix}/`.
  std::string Url(std::string_view path) const;

  /// `table_token`, if any, stands in for the session's. `delegation` names the kinds of access
  /// to a table's files that are asked for.
  Result<storage::HttpReply> Get(std::string_view path, std::string_view table_token = {},
                                 std::string_view delegation = {});

  /// Never sends again what the server may have acted on.
  Result<storage::HttpReply> Post(std::string_view path, std::string_view body,
                                  std::string_view table_token);

  /// Sends requests at once, and calls back for each on this thread.
  void SendAll(std::span<const storage::HttpRequest> requests, std::string_view table_token,
               const std::function<void(size_t, Result<storage::HttpReply>)>& done);

  /// The status, and what the server says of it, without any secret that it quotes.
  std::string Explain(const storage::HttpReply& reply);

  /// kConfig if the server does not know us, and else kUnavailable.
  Error ErrorOf(std::string_view action, const storage::HttpReply& reply);

  /// The server's, for a message.
  std::string Address() const;

  const Properties& properties() const { return properties_; }

  bool is_nessie() const { return properties_.contains("nessie.is-nessie-catalog"); }

  /// Whether the server lists this endpoint, or lists none.
  bool Supports(std::string_view endpoint) const;

 private:
  Status Configure(const CatalogConfig& config);
  Status ReadAuthentication();
  Status FetchConfig(const CatalogConfig& config);
  Properties CustomHeaders() const;
  Result<storage::HttpReply> Send(storage::HttpRequest request, std::string_view table_token);
  Result<storage::HttpRequest> Complete(storage::HttpRequest request, std::string authorization);
  Result<std::string> Authorization();
  Status FetchToken();
  bool DropToken(std::string_view refused);

  Properties properties_;
  std::vector<std::string> endpoints_;
  std::shared_ptr<storage::HttpClient> http_;
  std::optional<storage::AwsCredentials> signer_;
  std::string token_url_;
  std::string token_form_;   ///< Empty if there are no client credentials to get a token with.
  std::string token_login_;  ///< The client's id and secret, as a part of that form.

  std::mutex mutex_;
  std::string token_basic_;  ///< The login as a header, while that is to be tried first.
  std::string authorization_;
  int64_t renew_at_ms_ = INT64_MAX;
};

}  // namespace caulk::catalog
