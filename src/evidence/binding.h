#pragma once

#include <memory>
#include <vector>

#include "formats/evidence.h"
#include "iceberg/table_model.h"

namespace caulk::evidence {

/// Where a file holds one of the table's columns.
struct Source {
  int index = -1;     ///< In the file's schema; -1 if the file lacks the column.
  bool fits = false;  ///< Its type is one that readers take for the table's.
  Int128 factor = 0;  ///< From the file's units to the table's; 0 if readers disagree on that.
  bool is_misnamed = false;  ///< The file calls it by a name that only another column has had.
  bool is_mistyped = false;  ///< Its type is one that cannot be promoted to the table's.

  /// A value of the file in the table's units.
  Scalar Convert(const Scalar& stored) const {
    const auto* integer = std::get_if<Int128>(&stored);
    if (factor == 0) return {};
    return integer == nullptr || factor == 1 ? stored : Scalar(*integer * factor);
  }
};

/// A file's columns matched to the table's, as readers match them.
struct Binding {
  std::shared_ptr<const formats::FileSchema> schema;
  bool for_position_deletes = false;
  bool identified = false;      ///< The file has field ids, or a name mapping gives it some.
  std::vector<Source> sources;  ///< Parallel to TableModel::columns.
  bool has_own_ids = false;
  std::vector<int> unbound;  ///< The file's columns that no schema has, but for those within them.
  bool is_plain = false;     ///< It has every current column by its name and type, and no unbound.
};

/// Makes bindings, and remembers the latest. For one thread.
class Binder {
 public:
  explicit Binder(const iceberg::TableModel& table) : table_(table) {}

  std::shared_ptr<const Binding> Bind(const std::shared_ptr<const formats::FileSchema>& schema,
                                      bool position_deletes);

 private:
  const iceberg::TableModel& table_;
  std::vector<std::shared_ptr<const Binding>> recent_;
};

}  // namespace caulk::evidence
