// The table `iceberg_tables`, as PyIceberg's SqlCatalog and Java's JdbcCatalog lay it out, with or
// without the column `iceberg_type`. A commit is one UPDATE, and registering is an INSERT.

#include "catalog/sql.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "base/module.h"
#include "base/text.h"
#include "catalog/backend.h"
#include "catalog/sql_address.h"
#include "storage/path.h"
#include "storage/settings.h"

namespace caulk::catalog {
namespace {

using storage::Setting;

/// A query that fails has changed nothing, whatever became of it.
Result<SqlResult> Query(Database& database, const std::string& sql,
                        const std::vector<std::string>& values = {}) {
  Result<SqlResult> result = database.Run(sql, values);
  if (result.ok() || result.Is(ErrorKind::kConfig) || result.Is(ErrorKind::kInterrupted))
    return result;
  return Error{ErrorKind::kUnavailable, result.error().message};
}

class SqlCatalog final : public PointerCatalog {
 public:
  SqlCatalog(CatalogConfig config, std::unique_ptr<Database> database, bool has_type,
             std::vector<std::string> catalogs)
      : PointerCatalog(std::move(config)),
        database_(std::move(database)),
        tables_(has_type ? "catalog_name = $1 AND (iceberg_type = 'TABLE' OR iceberg_type IS NULL)"
                         : "catalog_name = $1"),
        catalogs_(std::move(catalogs)),
        has_type_(has_type) {}

  Result<Pointer> Get(const Identifier& id) override {
    const std::scoped_lock lock(mutex_);
    CAULK_ASSIGN(const SqlResult found,
                 Query(*database_,
                       "SELECT metadata_location, previous_metadata_location FROM iceberg_tables "
                       "WHERE table_namespace = $2 AND table_name = $3 AND " +
                           tables_,
                       {config().name, id.name_space, id.table}));
    if (found.rows.empty() || found.rows[0][0].empty()) {
      return Fail(ErrorKind::kUsage, "there is no table {} in the catalog '{}'{}", id.ToString(),
                  config().name, OtherCatalogs());
    }
    return Pointer{found.rows[0][0], found.rows[0][1]};
  }

  Status Swap(const Identifier& id, std::string_view expected, std::string_view next) override {
    const std::scoped_lock lock(mutex_);
    CAULK_ASSIGN(
        const SqlResult updated,
        database_->Run(
            "UPDATE iceberg_tables SET metadata_location = $4, previous_metadata_location = $5 "
            "WHERE table_namespace = $2 AND table_name = $3 AND metadata_location = $6 AND " +
                tables_,
            {config().name, id.name_space, id.table, std::string(next), std::string(expected),
             std::string(expected)}));
    if (updated.changed_rows > 0) return {};
    return Fail(ErrorKind::kConflict, "another writer changed {}", id.ToString());
  }

  Status CheckInsertable(const LoadedTable& file) override {
    if (!config().is_named && !OtherCatalogs().empty())
      return Fail(ErrorKind::kUsage, "there is no catalog '{}'{}", config().name, OtherCatalogs());
    const std::scoped_lock lock(mutex_);
    CAULK_ASSIGN(
        const SqlResult others,
        Query(*database_,
              "SELECT table_namespace, table_name, metadata_location FROM iceberg_tables "
              "WHERE metadata_location LIKE $2 AND " +
                  tables_,
              {config().name, fmt::format("%/{}", storage::BaseName(file.metadata_location))}));
    for (const std::vector<std::string>& row : others.rows) {
      if (storage::CanonicalPath(row[2]) != storage::CanonicalPath(file.metadata_location))
        continue;
      return Fail(ErrorKind::kUsage,
                  "the catalog has this table already, as {}.{}. A second name would fork it",
                  row[0], row[1]);
    }
    return {};
  }

  Status Insert(const Identifier& id, const LoadedTable& file) override {
    const std::scoped_lock lock(mutex_);
    const std::vector<std::string> name_space = {config().name, id.name_space};
    CAULK_ASSIGN(const SqlResult known, Query(*database_,
                                              "SELECT 1 FROM iceberg_namespace_properties WHERE "
                                              "catalog_name = $1 AND namespace = $2",
                                              name_space));
    // A namespace with a table exists even without this row, so losing a race for it is harmless.
    if (known.rows.empty()) {
      std::ignore = database_->Run(
          "INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, "
          "property_value) VALUES ($1, $2, 'exists', 'true')",
          name_space);
    }
    return database_
        ->Run(fmt::format("INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, "
                          "metadata_location{}) VALUES ($1, $2, $3, $4{})",
                          has_type_ ? ", iceberg_type" : "", has_type_ ? ", 'TABLE'" : ""),
              {config().name, id.name_space, id.table, file.metadata_location})
        .status();
  }

  Status CheckWritable() override {
    const std::scoped_lock lock(mutex_);
    // It is asked before every attempt, when time counts.
    if (is_writable_ || !database_->IsReadOnly()) {
      is_writable_ = true;
      return {};
    }
    return Fail(ErrorKind::kConfig, "the database of the catalog '{}' is read-only", config().name);
  }

  Result<Listing> List(std::string_view name_space) override {
    const std::scoped_lock lock(mutex_);
    CAULK_ASSIGN(
        const SqlResult found,
        Query(*database_, "SELECT table_namespace, table_name FROM iceberg_tables WHERE " + tables_,
              {config().name}));
    if (found.rows.empty() && !OtherCatalogs().empty()) {
      return Fail(ErrorKind::kUsage, "there is no catalog '{}'{}", config().name, OtherCatalogs());
    }
    Listing listing;
    for (const std::vector<std::string>& row : found.rows) {
      if (name_space.empty() || (row[0] + ".").starts_with(std::string(name_space) + ".")) {
        listing.tables.push_back({row[0], row[1]});
      }
    }
    return listing;
  }

 private:
  std::string OtherCatalogs() const {
    if (std::ranges::count(catalogs_, config().name) > 0) return {};
    std::string text;
    for (const std::string& name : catalogs_) {
      text += (text.empty() ? ". Pass --catalog with a name that the database has: " : ", ") + name;
    }
    return text;
  }

  std::mutex mutex_;
  std::unique_ptr<Database> database_;
  std::string tables_;  ///< The condition that picks this catalog's tables, and no views.
  std::vector<std::string> catalogs_;
  bool has_type_;
  bool is_writable_ = false;
};

/// `rest` follows the scheme and its colon: `///relative` or `////absolute`, or a path for JDBC.
std::string SqlitePath(std::string_view rest, bool is_jdbc) {
  rest = rest.substr(0, rest.find('?'));
  if (!is_jdbc && rest.starts_with("///")) rest.remove_prefix(3);
  std::string path = AbsolutePath(rest);
  // Whether a '%' is an escape depends on the version of SQLAlchemy that made the file.
  return MakeLocalStorage()->Stat(path).ok() ? path : storage::UrlDecode(path);
}

/// Also makes the uri of a SQLite file independent of the working directory.
Result<std::unique_ptr<Database>> Connect(CatalogConfig& config) {
  Properties& properties = config.properties;
  const std::string uri = Setting(properties, {"uri"});
  const bool is_jdbc = uri.starts_with("jdbc:");
  std::string_view rest = std::string_view(uri).substr(is_jdbc ? 5 : 0);
  const std::string dialect = ToLower(rest.substr(0, rest.find_first_of("+:")));
  rest.remove_prefix(rest.find(':') + 1);
  if (dialect == "sqlite") {
    const std::string path = SqlitePath(rest, is_jdbc);
    properties["uri"] = "sqlite:///" + path;
    return OpenSqlite(path, config.cancelled);
  }
  if (dialect == "postgresql" || dialect == "postgres") {
    CAULK_ASSIGN(const PostgresApi* api, LoadModule<PostgresApi>("postgres"));
    return api->open(ParsePostgres(rest, properties));
  }
  if (dialect == "mysql" || dialect == "mariadb") {
    CAULK_ASSIGN(const MysqlAddress address, ParseMysql(rest, properties, config.warnings));
    CAULK_ASSIGN(const MysqlApi* api, LoadModule<MysqlApi>("mysql"));
    return api->open(address);
  }
  return Fail(ErrorKind::kUnsupported,
              "a SQL catalog must be in SQLite, PostgreSQL, MySQL or MariaDB, not {}. Name the "
              "table's current metadata file instead, and repair it with --detached",
              dialect);
}

}  // namespace

Result<std::shared_ptr<Catalog>> OpenSqlCatalog(CatalogConfig config) {
  CAULK_ASSIGN(auto database, Connect(config));
  const Result<SqlResult> layout = Query(*database, "SELECT * FROM iceberg_tables WHERE 1 = 0");
  if (!layout.ok()) return layout.error().While("looking for", "an Iceberg catalog");
  const bool has_type = std::ranges::any_of(layout->columns, [](const std::string& column) {
    return EqualsIgnoreCase(column, "iceberg_type");
  });
  CAULK_ASSIGN(const SqlResult names,
               Query(*database, "SELECT DISTINCT catalog_name FROM iceberg_tables ORDER BY 1"));
  std::vector<std::string> catalogs;
  catalogs.reserve(names.rows.size());
  for (const std::vector<std::string>& row : names.rows) catalogs.push_back(row[0]);
  if (catalogs.empty()) {  // Its last table may have been dropped.
    const Result<SqlResult> others = Query(
        *database, "SELECT DISTINCT catalog_name FROM iceberg_namespace_properties ORDER BY 1");
    for (size_t i = 0; others.ok() && i < others->rows.size(); ++i)
      catalogs.push_back(others->rows[i][0]);
  }
  if (!config.is_named && catalogs.size() == 1) config.name = catalogs[0];
  return std::make_shared<SqlCatalog>(std::move(config), std::move(database), has_type,
                                      std::move(catalogs));
}

}  // namespace caulk::catalog
