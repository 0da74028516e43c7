#include "catalog/sql_address.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "catalog/endpoint.h"
#include "storage/settings.h"

namespace caulk::catalog {
namespace {

using storage::Setting;
using storage::UrlDecode;

/// Parameters that only tune a driver, in lower case and without underscores.
constexpr std::string_view kIdlePostgresParameters =
    " assumeminserverversion binarytransfer cancelsignaltimeout defaultrowfetchsize"
    " hostrecheckseconds loadbalancehosts loggerlevel preferquerymode"
    " preparedstatementcachequeries preparedstatementcachesizemib preparethreshold"
    " rewritebatchedinserts sockettimeout stringtype tcpkeepalive ";
constexpr std::string_view kIdleMysqlParameters =
    " allowmultiqueries allowpublickeyretrieval autocommit autoreconnect binaryprefix"
    " cacheprepstmts characterencoding charset collation connectiontimezone"
    " createdatabaseifnotexist enabledtlsprotocols permitmysqlscheme prepstmtcachesize"
    " prepstmtcachesqllimit readtimeout rewritebatchedstatements servertimezone sockettimeout"
    " tcpkeepalive tlsversions useserverprepstmts useunicode writetimeout zerodatetimebehavior ";

/// Drivers differ in case, underscores and dashes: `sslMode`, `ssl_mode`, `ssl-mode`.
std::string Plain(std::string_view word) {
  std::string plain = ToLower(word);
  std::erase_if(plain, [](char c) { return c == '_' || c == '-'; });
  return plain;
}

bool IsListed(std::string_view list, std::string_view name) {
  return list.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

/// Leaves `rest` at the host.
void TakeLogin(std::string_view& rest, const Properties& properties, std::string& user,
               std::string& password) {
  user = Setting(properties, {"jdbc.user"});
  password = Setting(properties, {"jdbc.password"});
  if (rest.starts_with("//")) rest.remove_prefix(2);
  const size_t at = storage::FindLoginEnd(rest);
  if (at == std::string_view::npos) return;
  const size_t colon = std::min(rest.find(':'), at);
  user = UrlDecode(rest.substr(0, colon));
  if (colon < at) password = UrlDecode(rest.substr(colon + 1, at - colon - 1));
  rest.remove_prefix(at + 1);
}

/// JDBC's drivers read a plus sign as a space.
std::string JdbcValue(std::string_view value) {
  return UrlDecode(ReplaceAll(std::string(value), "+", " "));
}

/// One of the JDBC driver's parameters as libpq spells it; empty if libpq has no need of it.
std::string ForLibpq(std::string_view parameter) {
  std::string_view value = parameter;
  const std::string name = ToLower(TakeUntil(value, '='));
  if (name == "applicationname") return "application_name=" + storage::UrlEncode(JdbcValue(value));
  if (name == "connecttimeout" || name == "logintimeout") {
    return fmt::format("connect_timeout={}", value);
  }
  if (name == "targetservertype") {
    return value == "primary" || value == "master" ? "target_session_attrs=read-write" : "";
  }
  return IsListed(kIdlePostgresParameters, name) ? "" : std::string(parameter);
}

/// What the parameters ask of TLS. Where they disagree, the strictest counts.
Result<MysqlAddress::Tls> MysqlTls(const Properties& given) {
  using enum MysqlAddress::Tls;
  const auto is = [&](std::string_view key, bool value) -> Result<bool> {
    CAULK_ASSIGN(const bool found, storage::BoolSetting(given, key, !value));
    return found == value;
  };
  const std::string mode = Plain(Setting(given, {"sslmode"}));
  if (!mode.empty() && !IsListed(" disable disabled preferred required trust verifyca verifyfull"
                                 " verifyidentity ",
                                 mode)) {
    return Fail(ErrorKind::kConfig, "'{}' is no TLS mode of MySQL's", Setting(given, {"sslmode"}));
  }
  bool verify = mode.starts_with("verify");
  bool trust = mode == "trust";
  for (const char* key :
       {"sslverifycert", "sslverifyidentity", "sslcheckhostname", "verifyservercertificate"}) {
    CAULK_ASSIGN(const bool on, is(key, true));
    verify |= on;
    trust |= !on && given.contains(key) && std::string_view(key).ends_with("cert");
  }
  if (verify || (!Setting(given, {"sslca", "serversslcert"}).empty() && !trust)) return kVerified;
  CAULK_ASSIGN(const bool use, is("usessl", true));
  CAULK_ASSIGN(const bool require, is("requiressl", true));
  if (use || require || trust || mode == "required" || given.contains("sslcert")) return kRequired;
  CAULK_ASSIGN(const bool unused, is("usessl", false));
  CAULK_ASSIGN(const bool disabled, is("ssldisabled", true));
  return unused || disabled || mode.starts_with("disable") ? kOff : kPreferred;
}

}  // namespace

PostgresAddress ParsePostgres(std::string_view rest, const Properties& properties) {
  PostgresAddress address{.search_path = Setting(properties, {"jdbc.currentschema"})};
  TakeLogin(rest, properties, address.user, address.password);
  address.uri = fmt::format("postgresql://{}", TakeUntil(rest, '?'));
  for (char separator = '?'; !rest.empty();) {
    const std::string_view parameter = TakeUntil(rest, '&');
    std::string_view value = parameter;
    if (EqualsIgnoreCase(TakeUntil(value, '='), "currentSchema")) {
      address.search_path = JdbcValue(value);
    } else if (const std::string kept = ForLibpq(parameter); !kept.empty()) {
      address.uri.append(1, std::exchange(separator, '&')).append(kept);
    }
  }
  return address;
}

Result<MysqlAddress> ParseMysql(std::string_view rest, const Properties& properties,
                                std::vector<std::string>& warnings) {
  MysqlAddress address;
  TakeLogin(rest, properties, address.user, address.password);
  std::string_view path = TakeUntil(rest, '?');
  const std::string_view host = TakeUntil(path, '/');
  const std::optional<Endpoint> server = ParseEndpoint(host.empty() ? "localhost" : host, 3306);
  // The message quotes nothing, since any part of a malformed URL may be the password.
  if (!server || path.empty()) {
    return Fail(ErrorKind::kConfig,
                "the catalog's uri must name one server and a database. Its form is "
                "mysql://user:password@host:port/database");
  }
  address.server = *server;
  address.database = UrlDecode(path);

  Properties given;
  for (const char* key : {"usessl", "requiressl", "verifyservercertificate", "sslmode"}) {
    const std::string value = Setting(properties, {fmt::format("jdbc.{}", key)});
    if (!value.empty()) given[key] = value;
  }
  while (!rest.empty()) {
    std::string_view value = TakeUntil(rest, '&');
    const std::string_view key = TakeUntil(value, '=');
    const std::string name = Plain(key);
    given[name] = UrlDecode(value);
    if (name == "connecttimeout") {  // JDBC counts milliseconds, and the others seconds.
      CAULK_ASSIGN(const double number, storage::NumberSetting(given, name, 0));
      const double seconds = std::ceil(key == "connectTimeout" ? number / 1000 : number);
      if (seconds > 0) address.connect_seconds = static_cast<unsigned>(std::min(seconds, 3600.0));
    }
    if (name.empty() || IsListed(kIdleMysqlParameters, name) ||
        IsListed(" user password unixsocket localsocket sslca serversslcert sslcert sslkey sslmode"
                 " usessl requiressl ssldisabled sslverifycert sslverifyidentity sslcheckhostname"
                 " verifyservercertificate connecttimeout ",
                 name)) {
      continue;
    }
    for (const char* sign : {"ssl", "tls", "keystore", "truststore"}) {
      if (name.find(sign) == std::string::npos) continue;
      return Fail(ErrorKind::kConfig,
                  "the uri's parameter {} is not supported. Set up TLS with ssl_mode, and with PEM "
                  "files as ssl_ca, ssl_cert and ssl_key",
                  key);
    }
    // What has no value may be the rest of a password with an '&' in it.
    warnings.push_back(value.empty() ? "a parameter of the uri has no value, and is ignored"
                                     : fmt::format("the uri's parameter {} is ignored", key));
  }
  if (given.contains("user")) address.user = given["user"];
  if (given.contains("password")) address.password = given["password"];
  address.socket = Setting(given, {"unixsocket", "localsocket"});
  address.ca_file = Setting(given, {"sslca", "serversslcert"});
  address.certificate_file = Setting(given, {"sslcert"});
  address.key_file = Setting(given, {"sslkey"});
  CAULK_ASSIGN(address.tls, MysqlTls(given));
  return address;
}

}  // namespace caulk::catalog
