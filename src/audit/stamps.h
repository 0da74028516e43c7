#pragma once

#include <optional>
#include <vector>

#include "audit/budget.h"

namespace caulk::audit {

/// A digest of a file's size, and of its ETag or else its time. A write changes it.
uint64_t StampOf(const FileInfo& info);

/// The stamps of the files in a table's folders, by the hashes of their paths.
class Stamps {
 public:
  /// Stops where the budget ends, or where the folders hold many times more than `expected` files.
  /// What was seen before that, or before an error, is kept.
  Status Gather(Storage& storage, std::span<const std::string> folders, int64_t expected,
                Account& account);

  std::optional<uint64_t> Find(uint64_t path) const;

 private:
  std::vector<std::pair<uint64_t, uint64_t>> sorted_;
};

}  // namespace caulk::audit
