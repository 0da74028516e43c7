#pragma once

#include <mutex>
#include <unordered_map>

#include "findings/record.h"
#include "rules/entry/entry.h"

namespace caulk::scan {

/// What one entry and its file came to.
struct Examination {
  findings::Faults faults;
  rules::Remarks remarks;
  findings::Sighting sighting = findings::Sighting::kNotLooked;
  FileInfo info;
  std::optional<int64_t> true_rows;
  std::vector<std::string> row_paths;  ///< Data files that a position delete's rows name.
  bool all_row_paths = false;
};

/// Remembers examinations, so that a file that many snapshots list alike is read once. Thread-safe.
class ExaminationMemo {
 public:
  /// A digest of all that an examination depends on.
  static uint64_t KeyOf(const iceberg::ContentFile& file);

  bool Recall(uint64_t key, Examination& out) const;
  void Remember(uint64_t key, const Examination& examination);

 private:
  mutable std::mutex mutex_;
  std::unordered_map<uint64_t, Examination> known_;
};

}  // namespace caulk::scan
