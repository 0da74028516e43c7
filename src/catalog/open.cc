// From the name that the user typed to a table.

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "catalog/backend.h"
#include "caulk/caulk.h"
#include "storage/path.h"
#include "storage/settings.h"

namespace caulk {
namespace catalog {
namespace {

using storage::Setting;

/// Tables that are folders below the warehouse.
class Warehouse final : public Catalog {
 public:
  explicit Warehouse(CatalogConfig config) : config_(std::move(config)) {}

  Result<std::unique_ptr<TableHandle>> Open(const Identifier& id, bool detached) override {
    return OpenPathTable(id.ToString(), FolderOf(id.ToString()), config_, {}, detached);
  }

  Result<Listing> List(std::string_view name_space) override {
    CAULK_ASSIGN(const auto storage, OpenStorage(config_.ForStorage()));
    Listing listing;
    CAULK_TRY(Walk(*storage, std::string(name_space), listing));
    return listing;
  }

  const CatalogConfig& config() const override { return config_; }

 private:
  std::string FolderOf(std::string name) const {
    std::ranges::replace(name, '.', '/');
    return storage::JoinPath(Setting(config_.properties, {"warehouse"}), name);
  }

  Status Walk(Storage& storage, const std::string& name, Listing& listing) const {
    constexpr int kMaxLevels = 16;
    CAULK_ASSIGN(const auto children, storage.List(FolderOf(name)));
    const auto levels = std::ranges::count(name, '.');
    if (levels > 0 && std::ranges::count(children, "metadata", &ListedFile::name) > 0) {
      const size_t dot = name.rfind('.');
      listing.tables.push_back({name.substr(0, dot), name.substr(dot + 1)});
      return {};
    }
    for (const ListedFile& child : children) {
      if (!child.is_folder || child.name.find('.') != std::string::npos || levels > kMaxLevels) {
        continue;
      }
      const std::string below = name.empty() ? child.name : name + "." + child.name;
      CAULK_TRY(listing.Absorb(Walk(storage, below, listing), below));
    }
    return {};
  }

  CatalogConfig config_;
};

Error Unconfigured(const CatalogConfig& config) {
  std::string known;
  for (const std::string& name : config.known_catalogs) known += (known.empty() ? "" : ", ") + name;
  Error error = Fail(ErrorKind::kConfig, "the catalog '{}' has no uri: ", config.name);
  error.message +=
      config.file.empty()
          ? "there is no .pyiceberg.yaml in $PYICEBERG_HOME, ~ or the working directory"
          : config.file + " gives none";
  error.message += ". Pass --uri";
  if (!known.empty()) error.message += ", or --catalog with one of: " + known;
  for (const std::string& warning : config.warnings) error.message += "\n  note: " + warning;
  return error;
}

Result<std::string> TypeOf(const CatalogConfig& config) {
  std::string type = ToLower(Trim(Setting(config.properties, {"type"})));
  if (!type.empty()) return type;
  const std::string uri = ToLower(Setting(config.properties, {"uri"}));
  if (uri.starts_with("http")) return "rest";
  if (uri.starts_with("thrift")) return "hive";
  for (const char* start : {"sqlite", "postgres", "jdbc:", "mysql", "mariadb"}) {
    if (uri.starts_with(start)) return "sql";
  }
  if (uri.empty() && config.properties.contains("warehouse")) return "hadoop";
  if (uri.empty()) return Unconfigured(config);
  return Fail(ErrorKind::kConfig,
              "the uri of the catalog '{}' must start with http://, https://, sqlite:///, "
              "postgresql://, mysql:// or thrift://",
              config.name);
}

bool NamesCatalog(const TableOptions& options) {
  return !options.catalog.empty() || !options.uri.empty();
}

bool ExistsLocally(std::string_view path) {
  struct stat status;
  return stat(std::string(storage::LocalPath(path)).c_str(), &status) == 0 || errno == EACCES;
}

bool IsPath(std::string_view name, const TableOptions& options) {
  if (!storage::RemoteScheme(name).empty() || name.starts_with("file:") || name.starts_with('/') ||
      name.starts_with('.') || name.ends_with(".metadata.json") ||
      name.find('.') == std::string_view::npos) {
    return true;
  }
  const bool has_slash = name.find('/') != std::string_view::npos;
  if (NamesCatalog(options)) return has_slash && ExistsLocally(name);
  return has_slash || ExistsLocally(storage::JoinPath(name, "metadata"));
}

Result<std::unique_ptr<TableHandle>> OpenPath(std::string_view path, const TableOptions& options,
                                              bool detached) {
  const bool is_remote = !storage::RemoteScheme(path).empty();
  if (!is_remote && !ExistsLocally(path)) {
    return Fail(ErrorKind::kUsage,
                "there is no folder or file {}. A table is named by its folder, by a metadata "
                "file, or as namespace.table",
                path);
  }
  if (NamesCatalog(options) && !options.map_prefix.empty()) return OpenCatalog(options).error();
  // A path borrows the storage settings of a catalog, where it is likely to need some.
  Result<CatalogConfig> config =
      is_remote || NamesCatalog(options) ? ReadConfig(options) : ConfigFromOptions(options);
  CAULK_TRY(config);
  if (!options.catalog.empty() && config->properties.empty()) return Unconfigured(*config);
  return OpenPathTable(std::string(path), path, *config, options.map_prefix, detached);
}

}  // namespace

Result<std::shared_ptr<Catalog>> OpenCatalog(const TableOptions& options) {
  if (!options.map_prefix.empty()) {
    return Fail(ErrorKind::kUsage,
                "--map-prefix cannot be used with a catalog, whose readers would not see the "
                "mapped files. Name the copy's folder or metadata file instead");
  }
  CAULK_ASSIGN(CatalogConfig config, ReadConfig(options));
  CAULK_ASSIGN(const std::string type, TypeOf(config));
  if (type == "glue") return OpenGlueCatalog(std::move(config));
  if (type == "hadoop") {
    if (!Setting(config.properties, {"warehouse"}).empty()) {
      return std::make_shared<Warehouse>(std::move(config));
    }
    return Fail(ErrorKind::kConfig, "the catalog '{}' has no warehouse", config.name);
  }
  if (type != "rest" && type != "sql" && type != "jdbc" && type != "hive") {
    return Fail(ErrorKind::kUnsupported,
                "'{}' catalogs are not supported; caulk knows rest, sql, hive, glue and hadoop. "
                "Name the table's current metadata file instead, repair it with --detached, and "
                "register the location that is printed",
                type);
  }
  if (Setting(config.properties, {"uri"}).empty()) return Unconfigured(config);
  if (type == "hive") return OpenHiveCatalog(std::move(config));
  return type == "rest" ? OpenRestCatalog(std::move(config)) : OpenSqlCatalog(std::move(config));
}

Status Listing::Absorb(const Status& listed, std::string_view name_space) {
  if (listed.ok() || listed.Is(ErrorKind::kInterrupted)) return listed;
  failures.emplace_back(name_space, Fail(ErrorKind::kUnavailable, "looking in {}.*: {}", name_space,
                                         listed.error().message));
  return {};
}

std::string AbsolutePath(std::string_view path) {
  if (!storage::RemoteScheme(path).empty()) return std::string(path);
  path = storage::LocalPath(path);
  if (path.starts_with('/')) return storage::CanonicalPath(path);
  const std::unique_ptr<char, void (*)(void*)> here(getcwd(nullptr, 0), std::free);
  return storage::CanonicalPath(storage::JoinPath(here ? here.get() : ".", path));
}

TableDescription Describe(std::string table, const CatalogConfig& config) {
  TableDescription description{.table = std::move(table), .catalog = config.name};
  for (const auto& [key, value] : config.properties) {
    std::string safe = storage::StorableUrl(value);
    if (key == "uri") {
      description.uri = std::move(safe);
    } else if (key == "warehouse") {
      description.warehouse = std::move(safe);
    } else if (!storage::IsSecret(key) && safe == value && IsUsedSetting(key)) {
      description.properties[key] = value;
    }
  }
  return description;
}

Result<std::unique_ptr<TableHandle>> OpenTable(std::string_view name, const TableOptions& options,
                                               bool detached) {
  if (name.empty() || name.find('\0') != std::string_view::npos) {
    return Fail(ErrorKind::kUsage, "a table's name cannot be empty or hold a NUL byte");
  }
  if (IsPath(name, options)) return OpenPath(name, options, detached);
  const size_t dot = name.rfind('.');
  const Identifier id{std::string(name.substr(0, dot)), std::string(name.substr(dot + 1))};
  if (id.table.empty()) return Fail(ErrorKind::kUsage, "{} lacks a table after the dot", name);
  CAULK_ASSIGN(const auto catalog, OpenCatalog(options));
  return catalog->Open(id, detached);
}

}  // namespace catalog

Result<std::vector<std::string>> ListTables(std::string_view name_space,
                                            const TableOptions& options) {
  CAULK_ASSIGN(const auto catalog, catalog::OpenCatalog(options));
  CAULK_ASSIGN(const catalog::Listing listing, catalog->List(name_space));
  if (!listing.failures.empty()) return listing.failures[0].second;
  std::vector<std::string> tables;
  tables.reserve(listing.tables.size());
  for (const catalog::Identifier& id : listing.tables) tables.push_back(id.ToString());
  std::ranges::sort(tables);
  tables.erase(std::ranges::unique(tables).begin(), tables.end());
  return tables;
}

}  // namespace caulk
