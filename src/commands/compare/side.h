#pragma once

// The two sides of a comparison, and how a path of one becomes a path of the other.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"

namespace caulk::commands::compare {

/// A table, or a copy of one, whose files are read where it is and not where it says it is.
class Side {
 public:
  static Result<Side> Open(std::string_view name, TableOptions options);

  Status Load();

  const catalog::TableHandle& handle() const { return *handle_; }
  Storage& storage() const { return *storage_; }
  const catalog::LoadedTable& table() const { return table_; }
  const iceberg::TableMetadata& metadata() const { return *table_.metadata; }

  /// Whether its metadata says that it is somewhere else.
  bool is_moved() const { return is_moved_; }

  /// Where this side keeps the file that it records by this path.
  std::string Locate(std::string_view recorded) const;

  /// Whether a located path of this side and one of another lead to one file or folder.
  bool IsSamePlace(std::string_view path, const Side& other, std::string_view other_path) const;

 private:
  std::string RemotePlace(std::string_view path) const;

  std::unique_ptr<catalog::TableHandle> handle_;
  std::shared_ptr<Storage> storage_;
  catalog::LoadedTable table_;
  Properties settings_;
  std::vector<PrefixMapping> given_mappings_;
  std::vector<PrefixMapping> mappings_;
  bool is_moved_ = false;
};

/// What `rewrite_table_path` did to the recorded paths, as the two locations show it.
class Renaming {
 public:
  Renaming(std::string_view table_location, std::string_view copy_location);

  /// False for a copy of the bytes.
  bool changes_paths() const { return from_ != to_; }

  /// How the copy should record a path that the table records.
  std::string operator()(std::string_view path) const;

 private:
  std::string from_;
  std::string to_;
};

struct Sides {
  const Side& table;
  const Side& copy;
  Renaming rename;
};

}  // namespace caulk::commands::compare
