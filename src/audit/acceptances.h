#pragma once

// What people have accepted. Each decision is a JSON file of its own that nothing rewrites, apart
// from the cache and the ledgers.

#include <map>
#include <unordered_set>

#include "audit/state.h"

namespace caulk::audit {

struct Decision {
  std::string table;
  std::string uuid;  ///< If the table has one, it counts and the name does not.
  std::string branch;
  std::vector<uint64_t> keys;
  bool ends = false;  ///< The findings were resolved, so they are new if they come back.
  std::vector<std::string> kinds;
  std::string reason;
  std::optional<int64_t> until_ms;
};

/// Gives the file's name in the state.
Result<std::string> Record(const State& state, const Decision& decision);

/// kCorrupt, with the cause, for text that is no decision.
Result<Decision> ParseDecision(std::string_view text);

class Acceptances {
 public:
  /// A file that cannot be read accepts nothing, and gets a warning.
  static Acceptances Read(const State& state, int64_t now_ms, std::vector<std::string>& warnings);

  const std::unordered_set<uint64_t>& Of(std::string_view table, std::string_view uuid,
                                         std::string_view branch) const;

 private:
  std::map<std::string, std::unordered_set<uint64_t>> by_table_;
};

}  // namespace caulk::audit
