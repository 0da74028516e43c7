#include <libpq-fe.h>
#include <poll.h>

#include <array>
#include <cerrno>

#include "base/error.h"
#include "base/module.h"
#include "base/text.h"
#include "catalog/sql.h"

namespace caulk::catalog {
namespace {

constexpr int kReplyTimeoutMs = 60'000;

using Reply = std::unique_ptr<PGresult, void (*)(PGresult*)>;

ErrorKind KindOfState(std::string_view state) {
  // With no state, or one of a broken connection or server, the statement may have committed.
  if (state.empty() || state == "40003") return ErrorKind::kCommitUnknown;
  for (const char* start : {"08", "57", "58", "XX"}) {
    if (state.starts_with(start)) return ErrorKind::kCommitUnknown;
  }
  if (state.starts_with("40")) return ErrorKind::kConflict;
  return state == "42P01" ? ErrorKind::kConfig : ErrorKind::kUnavailable;
}

class Postgres final : public Database {
 public:
  explicit Postgres(PostgresAddress address) : address_(std::move(address)) {}

  Status Connect() {
    // Later keys beat earlier ones, so the URI may change the time-out.
    constexpr std::array<const char*, 7> kKeys = {
        "connect_timeout", "fallback_application_name", "client_encoding", "dbname", "user",
        "password"};
    const std::array<const char*, 7> values = {"15",
                                               "caulk",
                                               "UTF8",
                                               address_.uri.c_str(),
                                               address_.user.c_str(),
                                               address_.password.c_str()};
    connection_.reset(PQconnectdbParams(kKeys.data(), values.data(), 1));
    if (PQstatus(connection_.get()) == CONNECTION_OK) return SetSearchPath();
    return Broken(PQconnectionUsedPassword(connection_.get()) != 0 ? ErrorKind::kConfig
                                                                   : ErrorKind::kUnavailable);
  }

  Result<SqlResult> Run(const std::string& sql, const std::vector<std::string>& values) override {
    // A connection may have been dropped while it was idle. Finding that out with the statement
    // itself would leave its outcome unknown.
    if (!connection_ || !Exchange("SELECT 1", {}).ok()) CAULK_TRY(Connect());
    return Exchange(sql, values);
  }

  bool IsReadOnly() override {
    const Result<SqlResult> shown = Run("SHOW transaction_read_only", {});
    return shown.ok() && !shown->rows.empty() && shown->rows[0][0] == "on";
  }

 private:
  Status SetSearchPath() {
    if (address_.search_path.empty()) return {};
    const Result<SqlResult> set =
        Exchange("SELECT set_config('search_path', $1, false)", {address_.search_path});
    if (set.ok()) return {};
    connection_.reset();
    return Error{ErrorKind::kUnavailable, set.error().message};
  }

  Error Broken(ErrorKind kind) {
    std::string_view cause = Trim(PQerrorMessage(connection_.get()));
    if (cause.empty()) cause = "no reply in time";
    Error error = Fail(kind, "PostgreSQL: {}", cause.substr(0, cause.find('\n')));
    connection_.reset();
    return error;
  }

  bool AwaitReply() {
    while (PQisBusy(connection_.get()) != 0) {
      pollfd socket{.fd = PQsocket(connection_.get()), .events = POLLIN};
      const int ready = poll(&socket, 1, kReplyTimeoutMs);
      if (ready < 0 && errno == EINTR) continue;
      if (ready <= 0 || PQconsumeInput(connection_.get()) == 0) return false;
    }
    return true;
  }

  Result<SqlResult> Exchange(const std::string& sql, const std::vector<std::string>& values) {
    std::vector<const char*> texts;
    texts.reserve(values.size());
    for (const std::string& value : values) texts.push_back(value.c_str());
    if (PQsendQueryParams(connection_.get(), sql.c_str(), static_cast<int>(texts.size()), nullptr,
                          texts.data(), nullptr, nullptr, 0) == 0) {
      return Broken(ErrorKind::kCommitUnknown);
    }
    // The commit comes after the first reply, and may fail on its own: the last reply counts.
    Reply last(nullptr, PQclear);
    while (true) {
      if (!AwaitReply()) return Broken(ErrorKind::kCommitUnknown);
      Reply next(PQgetResult(connection_.get()), PQclear);
      if (!next) return Read(last.get());
      last = std::move(next);
    }
  }

  static Result<SqlResult> Read(PGresult* reply) {
    if (PQresultStatus(reply) != PGRES_TUPLES_OK && PQresultStatus(reply) != PGRES_COMMAND_OK) {
      const char* state = PQresultErrorField(reply, PG_DIAG_SQLSTATE);
      const std::string_view message = PQresultErrorMessage(reply);
      return Fail(KindOfState(state == nullptr ? "" : state), "PostgreSQL: {}",
                  message.substr(0, message.find('\n')));
    }
    SqlResult result{.changed_rows = ParseInt(PQcmdTuples(reply)).value_or(0)};
    result.rows.resize(PQntuples(reply));
    for (int column = 0; column < PQnfields(reply); ++column) {
      result.columns.emplace_back(PQfname(reply, column));
      for (int row = 0; row < PQntuples(reply); ++row) {
        result.rows[row].emplace_back(PQgetvalue(reply, row, column));
      }
    }
    return result;
  }

  PostgresAddress address_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{nullptr, PQfinish};
};

Result<std::unique_ptr<Database>> Open(const PostgresAddress& address) {
  // libpq's own message would quote the URI, whose parameters may hold a password.
  PQconninfoOption* parsed = PQconninfoParse(address.uri.c_str(), nullptr);
  if (parsed == nullptr) {
    return Fail(ErrorKind::kConfig,
                "the catalog's uri is malformed or has an unknown parameter. Its form is "
                "postgresql://user:password@host:port/database?sslmode=require");
  }
  PQconninfoFree(parsed);
  auto database = std::make_unique<Postgres>(address);
  CAULK_TRY(database->Connect());
  return database;
}

}  // namespace

CAULK_MODULE(PostgresApi, {.open = &Open});

}  // namespace caulk::catalog
