#pragma once

// The data files that a position delete's rows name.

#include <set>
#include <string>
#include <vector>

#include "evidence/binding.h"
#include "formats/row_scan.h"

namespace caulk::evidence {

/// Sets `paths` to those that the footer proves, and says whether the rows hold no other. `column`
/// may be null.
bool PathsFromFooter(const formats::ColumnEvidence* column, std::vector<std::string>& paths);

/// Collects the distinct paths of a scan.
class PathCollector {
 public:
  std::vector<int> Choose(const iceberg::TableModel& table, const Binding& binding);
  void Add(formats::RowBatch batch);

  /// Sets `paths`, and says whether they are all.
  bool Take(std::vector<std::string>& paths) const;

  /// Whether some row came before one with a lower path or position.
  bool is_unsorted() const { return is_unsorted_; }

 private:
  std::string last_path_;
  Scalar last_position_;
  bool is_unsorted_ = false;
  std::set<std::string, std::less<>> paths_;
  bool complete_ = false;
};

}  // namespace caulk::evidence
