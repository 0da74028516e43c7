#pragma once

#include <mutex>
#include <optional>

#include "caulk/storage.h"

namespace caulk::audit {

struct Limits {
  std::optional<int64_t> requests;
  std::optional<int64_t> bytes;
  std::optional<int64_t> deadline_ms;

  bool any() const { return requests || bytes || deadline_ms; }
};

/// What all the tables of a run may spend together. Thread-safe.
class Budget {
 public:
  explicit Budget(const Limits& limits) : limits_(limits) {}

  /// Spends `cost` if it fits. Once anything has not, nothing does, so that the run ends; unless it
  /// could never have fitted.
  bool Take(Traffic cost);

  /// For what is spent already.
  void Charge(Traffic cost);

 private:
  const Limits limits_;
  std::mutex mutex_;
  Traffic spent_;
  bool ran_out_ = false;
};

/// One table's share. It pays for reads before they are made, and for whatever else the store has
/// counted, such as retries, when it next hears. Thread-safe.
class Account {
 public:
  explicit Account(Budget& budget) : budget_(budget) {}

  /// The store must outlive the calls that follow.
  void Watch(const Storage& storage) { storage_ = &storage; }

  bool Take(Traffic cost);

  /// All that it has spent.
  Traffic Settle();

 private:
  void CatchUp();

  Budget& budget_;
  const Storage* storage_ = nullptr;
  std::mutex mutex_;
  Traffic spent_;
};

void Add(Traffic& sum, Traffic more);

}  // namespace caulk::audit
