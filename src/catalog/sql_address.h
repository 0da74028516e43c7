#pragma once

// Reads the URLs of database servers, as SQLAlchemy and JDBC drivers spell them.

#include <string>
#include <string_view>
#include <vector>

#include "catalog/sql.h"
#include "caulk/storage.h"

namespace caulk::catalog {

/// `rest` follows the scheme and its colon. `properties` may hold the `jdbc.` settings.
PostgresAddress ParsePostgres(std::string_view rest, const Properties& properties);

/// Likewise. A parameter that means nothing to caulk is added to `warnings`.
Result<MysqlAddress> ParseMysql(std::string_view rest, const Properties& properties,
                                std::vector<std::string>& warnings);

}  // namespace caulk::catalog
