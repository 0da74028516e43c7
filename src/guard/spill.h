#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "guard/tuple.h"
#include "storage/posix.h"

namespace caulk::guard {

/// Groups any number of tuples by key, in memory up to a budget and then through a temporary file.
class Spill {
 public:
  Status Add(const Tuple& tuple);

  /// Visits the tuples of each key. Equal entries are next to each other.
  Status ForEachKey(const std::function<void(std::span<const Tuple>)>& visit) const;

 private:
  struct Bucket {
    std::vector<Tuple> held;
    std::vector<std::pair<int64_t, size_t>> written;  ///< Offsets, and numbers of tuples.
  };

  Status Flush();

  std::array<Bucket, 256> buckets_;  ///< By the key's first byte.
  size_t held_ = 0;
  storage::Descriptor file_;
  int64_t size_bytes_ = 0;
};

}  // namespace caulk::guard
