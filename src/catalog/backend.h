#pragma once

// What the kinds of catalog have in common.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "catalog/config.h"

namespace caulk::catalog {

/// `a.b.c` is the table `c` in the namespace `a.b`.
struct Identifier {
  std::string name_space;
  std::string table;

  std::string ToString() const { return name_space + "." + table; }
};

struct Listing {
  std::vector<Identifier> tables;
  std::vector<std::pair<std::string, Error>> failures;  ///< By namespace.

  /// Notes a namespace's failure, so that the others are still listed. Only an interrupt is not.
  Status Absorb(const Status& listed, std::string_view name_space);
};

/// Thread-safe.
class Catalog : public std::enable_shared_from_this<Catalog> {
 public:
  virtual ~Catalog() = default;
  virtual Result<std::unique_ptr<TableHandle>> Open(const Identifier& id, bool detached) = 0;

  /// The tables in a namespace and below it; all if it is empty.
  virtual Result<Listing> List(std::string_view name_space) = 0;

  virtual const CatalogConfig& config() const = 0;
};

/// A catalog that only keeps each table's metadata location. Its clients write the files.
class PointerCatalog : public Catalog {
 public:
  explicit PointerCatalog(CatalogConfig config) : config_(std::move(config)) {}

  Result<std::unique_ptr<TableHandle>> Open(const Identifier& id, bool detached) final;

  /// Thread-safe. kUsage if there is no such table.
  virtual Result<Pointer> Get(const Identifier& id) = 0;

  /// Moves the pointer if it is still at `expected`. Fails as an Attempt does.
  virtual Status Swap(const Identifier& id, std::string_view expected, std::string_view next) = 0;

  /// Enters a table, and its namespace if need be. kConflict if the name is taken; otherwise it
  /// fails as an Attempt does.
  virtual Status Insert(const Identifier& id, const LoadedTable& file) = 0;
  virtual Status CheckInsertable(const LoadedTable& /*file*/) { return {}; }

  virtual Status CheckWritable() { return {}; }
  const CatalogConfig& config() const final { return config_; }

 private:
  CatalogConfig config_;
};

Result<std::shared_ptr<Catalog>> OpenCatalog(const TableOptions& options);
Result<std::shared_ptr<Catalog>> OpenSqlCatalog(CatalogConfig config);
Result<std::shared_ptr<Catalog>> OpenRestCatalog(CatalogConfig config);
Result<std::shared_ptr<Catalog>> OpenGlueCatalog(CatalogConfig config);
Result<std::shared_ptr<Catalog>> OpenHiveCatalog(CatalogConfig config);

/// Opens a table's folder or a metadata file.
Result<std::unique_ptr<TableHandle>> OpenPathTable(std::string name, std::string_view path,
                                                   const CatalogConfig& config,
                                                   std::vector<PrefixMapping> map_prefix,
                                                   bool detached);

TableDescription Describe(std::string table, const CatalogConfig& config);

/// A local path from the root, without `file:`. A URL is left as it is.
std::string AbsolutePath(std::string_view path);

Result<LoadedTable> LoadFile(Storage& storage, std::string_view metadata_location);

/// Writes the metadata file after `base` into `folder`, under a new name. Commits nothing.
Attempt StageMetadata(Storage& storage, const LoadedTable& base, std::string_view base_location,
                      std::string_view folder, const TableUpdate& update);

/// Refuses a table whose times lie so far ahead that one of the two clocks must be wrong.
Status CheckClock(const LoadedTable& head);

}  // namespace caulk::catalog
