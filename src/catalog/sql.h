#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/endpoint.h"
#include "caulk/result.h"

namespace caulk::catalog {

struct SqlResult {
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;  ///< A null is empty.
  int64_t changed_rows = 0;
};

/// A database that exists already. Not thread-safe.
class Database {
 public:
  virtual ~Database() = default;

  /// Runs one statement in a transaction of its own, with `$1`, `$2`, ... bound to `values`.
  /// kCommitUnknown if it may have taken effect; kConfig if it names what does not exist.
  virtual Result<SqlResult> Run(const std::string& sql, const std::vector<std::string>& values) = 0;

  virtual bool IsReadOnly() = 0;
};

Result<std::unique_ptr<Database>> OpenSqlite(const std::string& path,
                                             std::function<bool()> cancelled);

struct PostgresAddress {
  std::string uri;  ///< In libpq's form, without the user and password.
  std::string user;
  std::string password;
  std::string search_path;  ///< Empty for the server's own.
};

/// The module "postgres". libpq brings in Kerberos, LDAP and two TLS libraries.
struct PostgresApi {
  Result<std::unique_ptr<Database>> (*open)(const PostgresAddress& address);
};

struct MysqlAddress {
  enum class Tls { kOff, kPreferred, kRequired, kVerified };

  Endpoint server;
  std::string socket;  ///< A Unix socket to use instead.
  std::string database;
  std::string user;
  std::string password;
  unsigned connect_seconds = 15;
  Tls tls = Tls::kPreferred;
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;
};

/// The module "mysql".
struct MysqlApi {
  Result<std::unique_ptr<Database>> (*open)(const MysqlAddress& address);
};

}  // namespace caulk::catalog
