#pragma once

// Whether the levels of a row group's columns describe lists that a reader can put together.

#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace parquet {
class ColumnDescriptor;
}

namespace caulk::formats {

/// For each repeated group or column, a digest of which of its lists have which elements.
using ListShapes = std::map<const void*, uint64_t>;

/// Follows the levels of one column chunk.
class NestingCheck {
 public:
  explicit NestingCheck(const parquet::ColumnDescriptor& column);

  /// False if an entry goes on with a list that has no element, or has levels out of range.
  bool Add(std::span<const int16_t> repetitions, std::span<const int16_t> definitions);

  /// Whether its lists are those of the earlier columns that lie in the same ones.
  bool AgreesWith(ListShapes& shapes) const;

 private:
  struct List {
    const void* node;
    int16_t element_level;  ///< The definition level from which it has an element.
    uint64_t shape = 0;
  };

  std::vector<List> lists_;  ///< The outermost first.
  int16_t max_definition_;
  int16_t last_definition_ = 0;
};

}  // namespace caulk::formats
