#pragma once

// Which row ids are in use, as readers resolve them: from the recorded counts, right or wrong.

#include <cstdint>
#include <vector>

#include "iceberg/manifest.h"

namespace caulk::findings {

/// The ids of files that follow one another without a gap.
struct RowIdRange {
  bool inherited = false;  ///< The numbers then count from the manifest's first row id.
  int64_t first = 0;
  int64_t end = 0;           ///< By the files' true rows.
  int64_t recorded_end = 0;  ///< By the last file's record count.

  /// With inherited numbers counted from `base`.
  RowIdRange From(int64_t base) const;
};

struct RowIdRanges {
  std::vector<RowIdRange> ranges;
  int64_t inherited_rows = 0;

  /// Call it for every live data entry. Without `true_rows`, the entry takes up no ids.
  void Add(const iceberg::ManifestEntry& entry, std::optional<int64_t> true_rows);
  void Append(const RowIdRanges& next_slice);

 private:
  void Add(const RowIdRange& range);
};

}  // namespace caulk::findings
