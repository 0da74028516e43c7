#pragma once

// What a commit put in the place of data files that it removed.

#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/progress.h"
#include "evidence/table_access.h"
#include "iceberg/manifest.h"

namespace caulk::evidence {

struct DataFileName {
  std::string path;
  std::string format;
};

/// A data file that a commit added, with the statistics of some columns.
struct AddedFile {
  struct Column {
    int32_t id = 0;
    std::optional<std::string> lower;
    std::optional<std::string> upper;
    int64_t nulls = 0;
    int64_t nans = 0;
  };

  DataFileName name;
  int64_t rows = 0;
  std::vector<Column> columns;
};

/// Visits the live entries of those manifests that hold data files.
Status ForEachDataFile(const TableAccess& access, Progress& progress,
                       std::span<const iceberg::ManifestFile> manifests,
                       const std::function<void(const iceberg::ManifestEntry&)>& visit);

AddedFile DescribeAdded(const iceberg::ContentFile& file, const std::set<int32_t>& column_ids);

/// For each removed file, whether one of its rows is in an added file too, by the columns that all
/// of them have. Past some millions of rows it goes by a sample.
Result<std::vector<bool>> FindSharedRows(const TableAccess& access, Progress& progress,
                                         std::span<const DataFileName> removed,
                                         std::span<const AddedFile> added);

}  // namespace caulk::evidence
