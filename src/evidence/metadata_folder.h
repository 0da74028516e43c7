#pragma once

// The metadata files of one folder, and how they descend from each other.

#include <map>
#include <set>

#include "catalog/catalog.h"
#include "catalog/next_metadata.h"

namespace caulk::evidence {

using Metadata = std::shared_ptr<const iceberg::TableMetadata>;

/// A metadata file that has been read.
struct MetadataFile {
  std::string path;
  Metadata metadata;  ///< Null if the file is lost.

  std::string name() const;
  catalog::MetadataName numbering() const;

  /// The name of the file that it was made from; empty if it does not say.
  std::string parent_name() const;
};

/// What the name at the end of a path says. A version of -1 for a name that says nothing.
catalog::MetadataName NumberingOf(std::string_view path);

/// Lists by version prefix, reads each file once, and stops reading when its budget is spent.
class MetadataFolder {
 public:
  MetadataFolder(Storage& storage, std::string_view path, int max_reads)
      : storage_(storage), path_(path), reads_left_(max_reads) {}

  /// Adds the metadata files whose names start with `prefix`, unless it has them already.
  Status List(const std::string& prefix);

  /// Null if the file is lost or unreadable, or the budget is spent.
  Result<Metadata> Read(const std::string& name);

  /// The names in a file's log, and in the logs of those, until they go back to `version` or no
  /// more can be read.
  Result<std::set<std::string>> Ancestors(const MetadataFile& file, int64_t version);

  const std::string& path() const { return path_; }
  std::string PathOf(std::string_view name) const;
  const std::map<std::string, catalog::MetadataName>& files() const { return files_; }
  bool is_spent() const { return reads_left_ <= 0; }

  /// Among the files that are listed; -1 if there are none.
  int64_t HighestVersion(catalog::MetadataName::Style style) const;

 private:
  Storage& storage_;
  std::string path_;
  int reads_left_;
  std::vector<std::string> prefixes_;
  std::map<std::string, catalog::MetadataName> files_;
  std::map<std::string, Metadata> read_;
};

}  // namespace caulk::evidence
