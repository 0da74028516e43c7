#include "catalog/hive_lock.h"

#include <unistd.h>

#include <array>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "base/error.h"
#include "base/system.h"
#include "storage/settings.h"
#include "storage/wait.h"

namespace caulk::catalog {
namespace {

using thrift::I32;
using thrift::I64;
using thrift::Struct;
using thrift::Text;

// Numbers from hive_metastore.thrift.
constexpr int kExclusive = 3;
constexpr int kTableLevel = 2;
constexpr int kNoTransaction = 6;
constexpr int kAcquired = 1;
constexpr int kWaiting = 2;
constexpr int16_t kLockId = 1;  // Of LockResponse and ShowLocksResponseElement.
constexpr int16_t kState = 2;
constexpr int16_t kHolderUser = 10;
constexpr int16_t kHolderHost = 11;
constexpr int16_t kHolderAgent = 13;

/// The arguments of check_lock, heartbeat and unlock.
ThriftValue Naming(int64_t lock_id) { return Struct({{1, Struct({{1, I64(lock_id)}})}}); }

std::string HostName() {
  std::array<char, 128> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

std::vector<ThriftValue> ShowLocks(HiveClient& client, const Identifier& id) {
  const Result<ThriftValue> shown = client.Get(
      "show_locks", Struct({{1, Struct({{1, Text(id.name_space)}, {2, Text(id.table)}})}}));
  return shown.ok() ? (*shown)[1].items : std::vector<ThriftValue>();
}

/// The oldest request is the one that holds the lock, or that waits for its database's.
std::string Holder(const std::vector<ThriftValue>& locks, int64_t own_id) {
  const ThriftValue* oldest = nullptr;
  for (const ThriftValue& lock : locks) {
    if (lock[kLockId].number < (oldest == nullptr ? own_id : (*oldest)[kLockId].number)) {
      oldest = &lock;
    }
  }
  if (oldest == nullptr) return {};
  return fmt::format(". Lock {} is held by {} on {}", (*oldest)[kLockId].number,
                     (*oldest)[kHolderUser].text, (*oldest)[kHolderHost].text);
}

}  // namespace

Result<HiveLockOptions> HiveLockOptions::Read(const Properties& properties) {
  const auto read = [&](std::string_view key, double fallback, double unit_ms) -> Result<int64_t> {
    CAULK_ASSIGN(const double value, storage::NumberSetting(properties, key, fallback));
    return std::max<int64_t>(1, static_cast<int64_t>(value * unit_ms));
  };
  HiveLockOptions options;
  CAULK_ASSIGN(options.timeout_ms, read("iceberg.hive.lock-timeout-ms", 180'000, 1));
  CAULK_ASSIGN(options.first_wait_ms, read("lock-check-min-wait-time", 0.02, 1000));
  CAULK_ASSIGN(options.longest_wait_ms, read("lock-check-max-wait-time", 2, 1000));
  CAULK_ASSIGN(options.heartbeat_ms, read("iceberg.hive.lock-heartbeat-interval-ms", 30'000, 1));
  return options;
}

HiveLock::HiveLock(HiveClient& client, Identifier id, const HiveLockOptions& options)
    : client_(client), id_(std::move(id)), options_(options), agent_("caulk-" + RandomUuid()) {}

HiveLock::~HiveLock() {
  heartbeats_.request_stop();
  if (lock_id_) Unlock(*lock_id_);
  if (may_have_strays_) ReleaseStrays();
}

Status HiveLock::Acquire(const std::function<bool()>& cancelled) {
  const int64_t deadline_ms = storage::SteadyMs() + options_.timeout_ms;
  CAULK_ASSIGN(ThriftValue response, Enqueue());
  const int64_t lock_id = response[kLockId].number;
  lock_id_ = lock_id;
  // Asking counts as a heartbeat.
  const int64_t longest_ms = std::min(options_.longest_wait_ms, options_.heartbeat_ms);
  for (int retry = 0; response[kState].number == kWaiting; ++retry) {
    if (storage::SteadyMs() > deadline_ms) {
      return Fail(ErrorKind::kCommitFailed, "the metastore's lock of {} was not free in {} ms{}",
                  id_.ToString(), options_.timeout_ms, Holder(ShowLocks(client_, id_), lock_id));
    }
    if (!storage::Sleep(storage::BackoffMs(retry, options_.first_wait_ms, longest_ms), cancelled)) {
      return Fail(ErrorKind::kInterrupted, "interrupted while waiting for the lock of {}",
                  id_.ToString());
    }
    CAULK_ASSIGN(ThriftReply reply, client_.Call("check_lock", Naming(lock_id), cancelled));
    if (reply.exception != 0) {
      return client_.Refusal(reply.exception > 0 ? ErrorKind::kConflict : ErrorKind::kUnavailable,
                             "check_lock", reply);
    }
    response = std::move(reply.value);
  }
  if (response[kState].number != kAcquired) {
    return Fail(ErrorKind::kConflict, "the metastore did not grant the lock of {}", id_.ToString());
  }
  heartbeats_ = std::jthread([client = client_.Clone(), lock_id,
                              interval = std::chrono::milliseconds(options_.heartbeat_ms)](
                                 const std::stop_token& stop) mutable {
    const auto is_stopped = [&] { return stop.stop_requested(); };
    std::mutex mutex;
    std::unique_lock lock(mutex);
    while (!std::condition_variable_any().wait_for(lock, stop, interval, is_stopped)) {
      std::ignore = client.Call("heartbeat", Naming(lock_id), is_stopped);
    }
  });
  return {};
}

Status HiveLock::Confirm() {
  CAULK_ASSIGN(const ThriftReply reply, client_.Call("heartbeat", Naming(lock_id_.value_or(0))));
  if (reply.exception == 0) return {};
  return client_.Refusal(reply.exception > 0 ? ErrorKind::kConflict : ErrorKind::kUnavailable,
                         "heartbeat", reply);
}

Result<ThriftValue> HiveLock::Enqueue() {
  constexpr int kRetries = 2;
  const ThriftValue component = Struct({{1, I32(kExclusive)},
                                        {2, I32(kTableLevel)},
                                        {3, Text(id_.name_space)},
                                        {4, Text(id_.table)},
                                        {6, I32(kNoTransaction)}});
  const ThriftValue request = Struct({{1, thrift::List(ThriftValue::Type::kStruct, {component})},
                                      {3, Text(client_.user())},
                                      {4, Text(HostName())},
                                      {5, Text(agent_)}});
  for (int retry = 0;; ++retry) {
    Result<ThriftReply> reply = client_.CallOnce("lock", Struct({{1, request}}));
    if (reply.ok() && reply->exception == 0) return std::move(reply->value);
    may_have_strays_ |= reply.ok() || reply.Is(ErrorKind::kCommitUnknown);
    if (reply.ok()) return client_.Refusal(ErrorKind::kUnavailable, "lock", *reply);
    if (!reply.Is(ErrorKind::kCommitUnknown)) return reply.error();
    if (retry == kRetries) return Error{ErrorKind::kUnavailable, reply.error().message};
    ReleaseStrays();  // Or the next request would wait behind this one.
  }
}

/// Releases the requests whose replies were lost.
void HiveLock::ReleaseStrays() {
  for (const ThriftValue& lock : ShowLocks(client_, id_)) {
    if (lock[kHolderAgent].text == agent_) Unlock(lock[kLockId].number);
  }
}

void HiveLock::Unlock(int64_t lock_id) { std::ignore = client_.Call("unlock", Naming(lock_id)); }

}  // namespace caulk::catalog
