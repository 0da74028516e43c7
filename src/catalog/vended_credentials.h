#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "catalog/json_access.h"
#include "catalog/rest_client.h"
#include "storage/router.h"

namespace caulk::catalog {

/// The storage credentials or the signer that the server hands out for one table, kept fresh.
/// Thread-safe.
class VendedCredentials : public std::enable_shared_from_this<VendedCredentials> {
 public:
  /// `own` has the storage settings that hold before the server's for this table.
  VendedCredentials(std::shared_ptr<RestClient> client, std::string table_path, Properties own);

  /// Asks the server for the table, and for access to its files.
  Result<storage::HttpReply> Load();

  /// Takes them from the reply to a load.
  void Take(const nlohmann::json& loaded);

  /// The table's own token for the catalog, if it has one.
  std::string Token();

  /// A Storage that uses them. The properties of `options` are not used.
  std::shared_ptr<Storage> Open(StorageOptions options);

  /// The settings of the moment for the table's folder, with all that Import needs.
  Properties Export();

  /// Goes on in another process, which asks the catalog nothing until it must. Null if the
  /// properties hold nothing that a catalog vended.
  static Result<std::shared_ptr<VendedCredentials>> Import(const StorageOptions& options);

 private:
  using Grants = std::shared_ptr<const std::vector<storage::Grant>>;

  Grants Current(bool after_failure);
  Result<storage::HttpReply> Load(std::string_view token);
  void Refresh();
  void SetVended(nlohmann::json vended);
  std::shared_ptr<storage::RemoteSigner> SignerFor(const Properties& granted) const;

  const std::shared_ptr<RestClient> client_;
  const std::string table_path_;
  const Properties own_;
  std::atomic<bool> asks_for_access_ = true;

  std::mutex mutex_;
  nlohmann::json vended_;  ///< The members of a load's reply that bear on storage.
  Properties config_;
  std::string table_folder_;
  Grants grants_ = std::make_shared<std::vector<storage::Grant>>();
  bool can_expire_ = false;
  int64_t renew_at_ms_ = INT64_MAX;
  int64_t quiet_until_ms_ = 0;
};

}  // namespace caulk::catalog
