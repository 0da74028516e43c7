#pragma once

// An audit's look at one table. It uses the cache, and knows nothing of other tables or the ledger.

#include "audit/history.h"
#include "audit/ledger.h"
#include "audit/prover.h"
#include "catalog/selection.h"

namespace caulk::commands {

struct Examined {
  Report report;  ///< Its findings are apart.
  audit::Pack<audit::Entry> findings;
  std::string uuid;
  std::string location;  ///< Canonical.
  std::string cache_id;  ///< Empty if the table did not load.
  std::vector<uint64_t> paths;
  audit::Backlog backlog;
  Traffic spent;
  bool was_reached = false;
  bool is_whole = false;       ///< Nothing kept the check from its list, or from a file in it.
  bool lacks_entries = false;  ///< Some manifest could not be read.
  std::vector<std::string> warnings;  ///< About the state.
  std::vector<Error> failures;
};

/// What the tables of a run share.
struct Workshop {
  const AuditOptions& options;
  catalog::Catalog* catalog;  ///< Null if every table is named by its path.
  const audit::State& state;
  audit::Budget& budget;
  audit::Schedule schedule;
};

Examined Examine(const catalog::Target& target, const Workshop& shop);

std::string CacheName(std::string_view cache_id, Depth depth);

}  // namespace caulk::commands
