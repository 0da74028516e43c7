#pragma once

#include <atomic>

#include "caulk/options.h"

namespace caulk::python {

class Canceller final : public Monitor {
 public:
  void Cancel() { cancelled_ = true; }
  bool Cancelled() override { return cancelled_; }

 private:
  std::atomic<bool> cancelled_ = false;
};

}  // namespace caulk::python
