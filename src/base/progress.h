#pragma once

#include <mutex>
#include <string>

#include "caulk/options.h"

namespace caulk {

/// Serialises the calls to a Monitor, which may be null.
class Progress {
 public:
  explicit Progress(Monitor* monitor) : monitor_(monitor) {}

  void Begin(std::string_view phase, int64_t total);

  /// kInterrupted once the run is cancelled.
  Status Advance(int64_t done);

  bool Cancelled() const { return monitor_ != nullptr && monitor_->Cancelled(); }

 private:
  Monitor* monitor_;
  std::mutex mutex_;
  std::string phase_;
  int64_t done_ = 0;
  int64_t total_ = 0;
};

}  // namespace caulk
