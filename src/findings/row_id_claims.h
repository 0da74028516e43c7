#pragma once

// A snapshot's ranges of row ids, in order. Once its manifests have been rewritten, each entry may
// have a range of its own, so they are sorted through $TMPDIR if they are many.

#include <functional>

#include "caulk/engine.h"
#include "findings/row_ids.h"

namespace caulk::findings {

/// A RowIdRange in absolute numbers, with the manifest that has it.
struct RowIdClaim {
  int64_t first = 0;
  int64_t end = 0;
  int64_t recorded_end = 0;
  int64_t sequence_number = 0;
  size_t manifest = 0;

  bool operator==(const RowIdClaim&) const = default;
};

class RowIdClaims {
 public:
  explicit RowIdClaims(size_t max_held = 1 << 17) : max_held_(max_held) {}

  /// Takes the slices of one manifest after another, in order. `index` is its place in the list.
  Status Add(size_t index, const iceberg::ManifestFile& manifest, const RowIdRanges& slice);

  /// By first id. Of two that start together, that of the older manifest comes first, and then
  /// the one that was added first. Call it once.
  Status ForEach(const std::function<void(const RowIdClaim&)>& visit);

 private:
  /// Makes claims of the open manifest's ranges, but for the last `kept`.
  Status Claim(size_t kept);
  Status StoreRun();
  Status MergeRuns(const std::function<void(const RowIdClaim&)>& visit) const;

  size_t max_held_;
  struct {
    size_t index = 0;
    int64_t first_row_id = 0;
    int64_t sequence_number = 0;
    RowIdRanges row_ids;  ///< Its last range, which the next slice may go on with.
  } open_;
  std::vector<RowIdClaim> held_;
  TaskBlocks blocks_;
  std::vector<checkpoint::Receipt> runs_;  ///< Each is sorted.
};

}  // namespace caulk::findings
