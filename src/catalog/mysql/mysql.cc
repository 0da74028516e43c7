// MySQL and MariaDB, through MariaDB's connector, which speaks to both.

#include <dlfcn.h>
#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <unistd.h>

#include "base/certificates.h"
#include "base/error.h"
#include "base/module.h"
#include "base/text.h"
#include "catalog/sql.h"

namespace caulk::catalog {
namespace {

constexpr unsigned kReplyTimeoutSeconds = 60;

ErrorKind KindOfError(unsigned code, std::string_view state) {
  if (code == ER_NO_SUCH_TABLE) return ErrorKind::kConfig;
  if (code == ER_LOCK_DEADLOCK || code == ER_LOCK_WAIT_TIMEOUT) return ErrorKind::kConflict;
  if (code == ER_OPTION_PREVENTS_STATEMENT) return ErrorKind::kUnavailable;
  // Bad data, a broken constraint, a read-only transaction, no access, a trigger's refusal.
  for (const char* start : {"22", "23", "25", "28", "42", "45"}) {
    if (state.starts_with(start)) return ErrorKind::kUnavailable;
  }
  // Servers, clusters and proxies give the general state to all else, a failed commit included.
  return ErrorKind::kCommitUnknown;
}

/// The connector's messages give the system's reason only as a number.
const char* Hint(unsigned code) {
  if (code == CR_CONNECTION_ERROR || code == CR_CONN_HOST_ERROR) return ". Is the server up?";
  const bool is_foreign = code == CR_SERVER_LOST || code == CR_VERSION_ERROR;
  return is_foreign ? ". Is that the port of a MySQL server?" : "";
}

const char* OrNull(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

/// The folder in which a wheel has the connector's ways to log in; empty if this is no wheel.
std::string BundledPlugins() {
  Dl_info module;
  if (dladdr(&kReplyTimeoutSeconds, &module) == 0) return {};
  const std::string_view file = module.dli_fname;
  const std::string folder = fmt::format("{}/mariadb", file.substr(0, file.rfind('/')));
  return access(folder.c_str(), F_OK) == 0 ? folder : "";
}

class Mysql final : public Database {
 public:
  explicit Mysql(MysqlAddress address) : address_(std::move(address)) {}

  Status Connect() {
    connection_.reset(mysql_init(nullptr));
    MYSQL* mysql = connection_.get();
    if (mysql == nullptr) return Failure(ErrorKind::kUnavailable, "out of memory");
    SetOptions();
    if (mysql_real_connect(mysql, OrNull(address_.server.host), OrNull(address_.user),
                           OrNull(address_.password), address_.database.c_str(),
                           address_.server.port, OrNull(address_.socket),
                           CLIENT_FOUND_ROWS) == nullptr) {
      const std::string_view state = mysql_sqlstate(mysql);
      const bool is_refused = state.starts_with("28") || state.starts_with("42");
      return Broken(is_refused ? ErrorKind::kConfig : ErrorKind::kUnavailable,
                    fmt::format("{}{}", mysql_error(mysql), Hint(mysql_errno(mysql))));
    }
    if (address_.tls >= MysqlAddress::Tls::kRequired && mysql_get_ssl_cipher(mysql) == nullptr) {
      return Broken(ErrorKind::kConfig, "the uri asks for TLS, which the server does not offer");
    }
    // Where the server's default is otherwise, an update would be reported and then rolled back.
    if (mysql_autocommit(mysql, 1) != 0) return Broken(ErrorKind::kUnavailable, mysql_error(mysql));
    return {};
  }

  Result<SqlResult> Run(const std::string& sql, const std::vector<std::string>& values) override {
    // A connection may have been dropped while it was idle. Finding that out with the statement
    // itself would leave its outcome unknown.
    if (!connection_ || mysql_ping(connection_.get()) != 0) CAULK_TRY(Connect());
    MYSQL* mysql = connection_.get();
    const std::string statement = Bind(sql, values);
    if (mysql_real_query(mysql, statement.data(), statement.size()) != 0) return LastError();
    if (mysql_field_count(mysql) == 0) {
      return SqlResult{.changed_rows = static_cast<int64_t>(mysql_affected_rows(mysql))};
    }
    const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> reply(mysql_store_result(mysql),
                                                                 mysql_free_result);
    if (!reply) return LastError();
    SqlResult result;
    while (const MYSQL_FIELD* field = mysql_fetch_field(reply.get())) {
      result.columns.emplace_back(field->name);
    }
    while (MYSQL_ROW cells = mysql_fetch_row(reply.get())) {
      std::vector<std::string>& row = result.rows.emplace_back();
      for (size_t i = 0; i < result.columns.size(); ++i) {
        row.emplace_back(cells[i] == nullptr ? "" : cells[i]);
      }
    }
    return result;
  }

  bool IsReadOnly() override {
    // An administrator may write in spite of this, but on a replica that would be a fork.
    const Result<SqlResult> shown = Run("SELECT @@global.read_only", {});
    return shown.ok() && !shown->rows.empty() && shown->rows[0][0] != "0" &&
           shown->rows[0][0] != "OFF";
  }

 private:
  void SetOptions() {
    using enum MysqlAddress::Tls;
    MYSQL* mysql = connection_.get();
    // Left to itself, the connector takes "localhost" for its own default socket.
    const unsigned protocol = address_.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
    const unsigned sends_files = 0;
    const auto offers_tls = static_cast<my_bool>(address_.tls != kOff);
    const auto verifies = static_cast<my_bool>(address_.tls == kVerified);
    mysql_options(mysql, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &sends_files);
    mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &address_.connect_seconds);
    mysql_options(mysql, MYSQL_OPT_READ_TIMEOUT, &kReplyTimeoutSeconds);
    mysql_options(mysql, MYSQL_OPT_WRITE_TIMEOUT, &kReplyTimeoutSeconds);
    mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &offers_tls);
    mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
    if (const std::string plugins = BundledPlugins(); !plugins.empty()) {
      mysql_options(mysql, MYSQL_PLUGIN_DIR, plugins.c_str());
    }
    if (address_.tls == kOff) return;
    const std::string trusted = address_.ca_file.empty() ? HostCertificates() : address_.ca_file;
    mysql_ssl_set(mysql, OrNull(address_.key_file), OrNull(address_.certificate_file),
                  address_.tls == kVerified ? OrNull(trusted) : nullptr, nullptr, nullptr);
  }

  /// The connector escapes as the connection's character set and SQL mode demand.
  std::string Bind(std::string_view sql, const std::vector<std::string>& values) {
    std::string statement(TakeUntil(sql, '$'));
    while (!sql.empty()) {
      const std::string_view part = TakeUntil(sql, '$');
      const std::string_view digits = part.substr(0, part.find_first_not_of("0123456789"));
      const std::string& value = values.at(ParseInt(digits).value_or(0) - 1);
      std::string escaped(2 * value.size() + 1, '\0');
      escaped.resize(
          mysql_real_escape_string(connection_.get(), escaped.data(), value.data(), value.size()));
      statement += fmt::format("'{}'{}", escaped, part.substr(digits.size()));
    }
    return statement;
  }

  Error Failure(ErrorKind kind, std::string_view cause) const {
    return Fail(kind, "MySQL at {}: {}",
                address_.socket.empty() ? address_.server.ToString() : address_.socket, cause);
  }

  Error Broken(ErrorKind kind, std::string_view cause) {
    Error error = Failure(kind, cause);
    connection_.reset();
    return error;
  }

  Error LastError() {
    MYSQL* mysql = connection_.get();
    const ErrorKind kind = KindOfError(mysql_errno(mysql), mysql_sqlstate(mysql));
    return kind == ErrorKind::kCommitUnknown ? Broken(kind, mysql_error(mysql))
                                             : Failure(kind, mysql_error(mysql));
  }

  MysqlAddress address_;
  std::unique_ptr<MYSQL, void (*)(MYSQL*)> connection_{nullptr, mysql_close};
};

Result<std::unique_ptr<Database>> Open(const MysqlAddress& address) {
  auto database = std::make_unique<Mysql>(address);
  CAULK_TRY(database->Connect());
  return database;
}

}  // namespace

CAULK_MODULE(MysqlApi, {.open = &Open});

}  // namespace caulk::catalog
