#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "catalog/backend.h"
#include "catalog/hive_client.h"

namespace caulk::catalog {

struct HiveLockOptions {
  int64_t timeout_ms = 0;
  int64_t first_wait_ms = 0;
  int64_t longest_wait_ms = 0;
  int64_t heartbeat_ms = 0;

  static Result<HiveLockOptions> Read(const Properties& properties);
};

/// The exclusive lock of a table that Iceberg's writers take. It belongs to no transaction, so the
/// metastore drops it once its heartbeats stop. Destroying it releases it, or leaves the queue.
class HiveLock {
 public:
  HiveLock(HiveClient& client, Identifier id, const HiveLockOptions& options);
  HiveLock(const HiveLock&) = delete;
  HiveLock& operator=(const HiveLock&) = delete;
  ~HiveLock();

  Status Acquire(const std::function<bool()>& cancelled);

  /// Sends a heartbeat. kConflict if the lock has timed out.
  Status Confirm();

 private:
  Result<ThriftValue> Enqueue();
  void ReleaseStrays();
  void Unlock(int64_t lock_id);

  HiveClient& client_;
  Identifier id_;
  HiveLockOptions options_;
  std::string agent_;  ///< Tells our requests from others in the metastore's list.
  std::optional<int64_t> lock_id_;
  bool may_have_strays_ = false;
  std::jthread heartbeats_;
};

}  // namespace caulk::catalog
