#pragma once

// GetField and SetField go through a statistic's whole list each time. These are for many edits of
// one entry, which may have thousands of columns.

#include <array>
#include <span>
#include <unordered_map>

#include "findings/edit.h"

namespace caulk::findings {

/// Whether the field is kept for each column.
inline bool IsStatistic(EntryField field) {
  return field >= EntryField::kColumnSize && field <= EntryField::kUpperBound;
}

/// Calls `visit` with the file's list of that statistic.
template <typename File, typename Visit>
auto WithStatistic(File& file, EntryField field, Visit visit) {
  switch (field) {
    case EntryField::kColumnSize:
      return visit(file.column_sizes);
    case EntryField::kValueCount:
      return visit(file.value_counts);
    case EntryField::kNullCount:
      return visit(file.null_counts);
    case EntryField::kNanCount:
      return visit(file.nan_counts);
    case EntryField::kLowerBound:
      return visit(file.lower_bounds);
    default:
      return visit(file.upper_bounds);
  }
}

/// Reads a file that does not change meanwhile.
class FieldReader {
 public:
  explicit FieldReader(const iceberg::ContentFile& file) : file_(file) {}

  /// As GetField.
  std::optional<std::string> Get(EntryField field, int32_t field_id);

  /// Whether every edit's old value is what the file has.
  bool StillStands(const Edits& edits);

  /// Whether every edit's new value is.
  bool HasApplied(const Edits& edits);

 private:
  const iceberg::ContentFile& file_;
  size_t lookups_ = 0;
  std::array<std::unordered_map<int32_t, size_t>, 6> places_;  ///< For each statistic, on demand.
};

/// As SetField with each edit in turn. They must all be of statistics.
bool SetStatistics(iceberg::ContentFile& file, std::span<const Edit* const> edits);

}  // namespace caulk::findings
