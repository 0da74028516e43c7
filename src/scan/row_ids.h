#pragma once

// A slice's ranges of row ids come to the driver with its task's result if they are few. Otherwise
// they are set aside in a block.

#include <map>

#include "findings/stored_form.h"
#include "scan/runtime.h"

namespace caulk::scan {

struct StoredRowIds {
  checkpoint::Receipt block;
  int64_t frame = 0;
};

/// By the slice's place in its unit.
using RowIdsAside = std::map<uint32_t, StoredRowIds>;

/// Empties those of a unit's `slices` that have many ranges, into one block. Some may be null.
Result<RowIdsAside> SetAside(const TaskBlocks& blocks, int64_t partition,
                             std::span<findings::RowIdRanges* const> slices);

Result<findings::RowIdRanges> ReadRowIds(const TaskBlocks& blocks, const StoredRowIds& stored);

inline auto Members(StoredRowIds& v) { return std::tie(v.block, v.frame); }

}  // namespace caulk::scan
