#include "base/progress.h"

#include "base/error.h"

namespace caulk {

void Progress::Begin(std::string_view phase, int64_t total) {
  const std::scoped_lock lock(mutex_);
  phase_ = phase;
  done_ = 0;
  total_ = std::max<int64_t>(total, 0);
  if (monitor_ != nullptr) monitor_->OnProgress(phase_, done_, total_);
}

Status Progress::Advance(int64_t done) {
  if (monitor_ == nullptr) return {};
  if (monitor_->Cancelled())
    return Fail(ErrorKind::kInterrupted, "interrupted; the table is unchanged");
  if (done == 0) return {};
  const std::scoped_lock lock(mutex_);
  done_ += done;
  monitor_->OnProgress(phase_, done_, total_ > 0 ? std::max(total_, done_) : 0);
  return {};
}

}  // namespace caulk
