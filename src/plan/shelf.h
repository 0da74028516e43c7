#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>

#include "caulk/checkpoint_store.h"
#include "findings/record.h"

namespace caulk::plan {

/// Items that are looked up by the keys of entries, and each taken at most once. They are in memory
/// up to a budget and then in a temporary file, with 8 bytes of index for each. For one thread.
class Shelf {
 public:
  struct Item {
    uint64_t slot = 0;       ///< Tells it from the others.
    std::string_view bytes;  ///< Valid during the visit.
  };

  explicit Shelf(int64_t memory_bytes = int64_t{8} << 20);

  Status Put(const findings::EntryKey& key, std::string_view bytes);

  /// Call it once, after the last Put and before any of the functions below.
  Status Close();

  /// Visits the items that are left under `key`, the latest first, while `visit` gives true. Keys
  /// meet by their hashes, so an item may be another's.
  Status Search(const findings::EntryKey& key,
                const std::function<Result<bool>(const Item&)>& visit);

  /// Visits the items that are left, in the order in which they were put.
  Status ForEach(const std::function<Status(const Item&)>& visit);

  void Take(uint64_t slot);
  bool empty() const { return taken_ == slots_.size(); }

 private:
  Status Flush();
  Result<std::string_view> Read(int64_t offset, int64_t length);
  Result<std::pair<uint64_t, std::string_view>> HashAndBytesAt(int64_t offset);

  std::shared_ptr<checkpoint::BlockStore> store_;
  std::string block_;
  Result<std::unique_ptr<FileWriter>> writer_;
  std::string pending_;
  int64_t size_bytes_ = 0;
  std::deque<uint64_t> slots_;  ///< Sorted by Close.
  size_t taken_ = 0;
  checkpoint::Bytes window_;  ///< What was read last.
  int64_t window_offset_ = 0;
};

}  // namespace caulk::plan
