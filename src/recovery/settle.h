#pragma once

// Makes one metadata file the table's, and gives up or replays the lines that are not its history.

#include "evidence/neighbours.h"
#include "recovery/recovery.h"

namespace caulk::recovery {

/// Changes `recovery.source` to what the new file starts from, and says what that costs.
/// `given_up` are the newest files of the lines that are lost whole.
Status Settle(const Site& site, std::span<const evidence::MetadataFile> given_up,
              std::span<const evidence::Neighbour> replayed, Recovery& recovery);

}  // namespace caulk::recovery
