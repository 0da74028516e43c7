#include "catalog/sql_address.h"

#include "storage/settings.h"
#include "support/testing.h"

namespace caulk::catalog {
namespace {

using test::FailsWith;
using testing::ElementsAre;
using Tls = MysqlAddress::Tls;

Result<MysqlAddress> Mysql(std::string_view rest, const Properties& properties = {}) {
  std::vector<std::string> warnings;
  return ParseMysql(rest, properties, warnings);
}

TEST(SqlAddress, JdbcParametersBecomeThoseOfLibpq) {
  const PostgresAddress address = ParsePostgres(
      "//db:5432/x?currentSchema=ice%2Cpublic&ApplicationName=my+job&sslmode=require"
      "&tcpKeepAlive=true&loginTimeout=5&targetServerType=primary&unheard=1",
      {});
  EXPECT_EQ(address.uri,
            "postgresql://db:5432/x?application_name=my%20job&sslmode=require&connect_timeout=5"
            "&target_session_attrs=read-write&unheard=1");
  EXPECT_EQ(address.search_path, "ice,public");
  EXPECT_EQ(ParsePostgres("//db/x", {{"jdbc.currentschema", "ice"}}).search_path, "ice");
}

TEST(SqlAddress, TheLoginComesFromTheUrlOrItsParametersOrSettings) {
  const auto login = [](std::string_view rest) {
    const MysqlAddress found = *Mysql(rest, {{"jdbc.user", "set"}, {"jdbc.password", "ting"}});
    return found.user + " " + found.password + " " + found.server.ToString() + " " + found.database;
  };
  EXPECT_EQ(login("//db/x"), "set ting db:3306 x");
  EXPECT_EQ(login("//me:p%40ss@[::1]:1/x"), "me p@ss [::1]:1 x");
  EXPECT_EQ(login("//me:p@s/s?a=b@db/x"), "me p@s/s?a=b db:3306 x");
  EXPECT_EQ(login("//db:1/x?user=me@corp&password=p@ss"), "me@corp p@ss db:1 x");
  EXPECT_EQ(storage::StorableUrl("jdbc:mysql://db:1/x?user=me@corp&password=p@ss"),
            "jdbc:mysql://db:1/x?user=me@corp");
}

TEST(SqlAddress, TlsIsNeverWeakerThanAskedFor) {
  for (const auto& [query, tls] : std::vector<std::pair<std::string, Tls>>{
           {"", Tls::kPreferred},
           {"useSSL=false", Tls::kOff},
           {"ssl_disabled=true", Tls::kOff},
           {"sslMode=DISABLED", Tls::kOff},
           {"useSSL=true&verifyServerCertificate=false", Tls::kRequired},
           {"sslMode=REQUIRED&useSSL=false", Tls::kRequired},
           {"ssl_ca=/ca.pem&ssl_verify_cert=false", Tls::kRequired},
           {"ssl_ca=/ca.pem", Tls::kVerified},
           {"ssl_mode=VERIFY_CA", Tls::kVerified},
           {"sslMode=verify-full", Tls::kVerified}}) {
    EXPECT_EQ(Mysql("//db/x?" + query)->tls, tls) << query;
  }
  EXPECT_EQ(Mysql("//db/x", {{"jdbc.verifyservercertificate", "true"}})->tls, Tls::kVerified);
  EXPECT_THAT(Mysql("//db/x?sslMode=requierd"), FailsWith(ErrorKind::kConfig, "requierd"));
  EXPECT_THAT(Mysql("//db/x?trustCertificateKeyStoreUrl=a"), FailsWith(ErrorKind::kConfig, "PEM"));
}

TEST(SqlAddress, WhatIsMalformedIsRefusedAndWhatIsUnknownIsNamed) {
  for (const char* rest : {"//db", "//db:port/x", "//db:70000/x", "//a,b/x", "//[::1/x"}) {
    EXPECT_THAT(Mysql(rest), FailsWith(ErrorKind::kConfig, "host:port/database")) << rest;
  }
  std::vector<std::string> warnings;
  ASSERT_OK(ParseMysql("//db/x?charset=utf8mb4&serverTimezone=UTC&novel=1", {}, warnings));
  EXPECT_THAT(warnings, ElementsAre("the uri's parameter novel is ignored"));
}

}  // namespace
}  // namespace caulk::catalog
