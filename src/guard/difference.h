#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace caulk::guard {

struct Objection {
  uint64_t path_key = 0;  ///< 0 if it is about no one path.
  std::string reason;
  std::string path;  ///< Known for the first objection alone.
};

struct Basis;

/// What a commit does to readers.
struct Difference {
  uint64_t digest = 0;  ///< Of every change, in no order.
  int64_t paths = 0;    ///< Those that change.

  int64_t row_change = 0;     ///< Recorded data rows after, less those before.
  int64_t rows_at_stake = 0;  ///< Of the data files that come or go.
  bool rows_leave = false;
  bool rows_come_or_change = false;
  bool revives_rows = false;  ///< A data file loses a delete.
  int64_t data_files_leaving = 0;
  int64_t data_files_remaining = 0;  ///< Counted only if some leave.
  bool is_mass_loss = false;         ///< That is among the objections.

  /// A digest for each path that changes in more than its counts. Sorted.
  std::vector<uint64_t> shapes;
  std::vector<uint64_t> files_added;  ///< Sorted.
  std::vector<Objection> objections;
  std::shared_ptr<const Basis> basis;  ///< What it was worked out from.
};

/// So much loss is less likely than a wrong prefix, or a bucket that is seen through the wrong key.
inline bool IsMassLoss(int64_t lost, int64_t of) {
  return lost > 0 && (lost >= of || (lost >= 3 && lost > of / 2));
}

}  // namespace caulk::guard
