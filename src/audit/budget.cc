#include "audit/budget.h"

#include <algorithm>

#include "base/scalar.h"
#include "base/system.h"

namespace caulk::audit {

void Add(Traffic& sum, Traffic more) {
  sum = {WrappingAdd(sum.requests, more.requests), WrappingAdd(sum.bytes_read, more.bytes_read)};
}

bool Budget::Take(Traffic cost) {
  if (!limits_.any()) return true;
  if (limits_.bytes && cost.bytes_read > *limits_.bytes) return false;
  const std::scoped_lock lock(mutex_);
  ran_out_ = ran_out_ ||
             (limits_.requests && cost.requests > *limits_.requests - spent_.requests) ||
             (limits_.bytes && cost.bytes_read > *limits_.bytes - spent_.bytes_read) ||
             (limits_.deadline_ms && NowMs() >= *limits_.deadline_ms);
  if (!ran_out_) Add(spent_, cost);
  return !ran_out_;
}

void Budget::Charge(Traffic cost) {
  const std::scoped_lock lock(mutex_);
  Add(spent_, cost);
}

bool Account::Take(Traffic cost) {
  const std::scoped_lock lock(mutex_);
  CatchUp();
  if (!budget_.Take(cost)) return false;
  Add(spent_, cost);
  return true;
}

Traffic Account::Settle() {
  const std::scoped_lock lock(mutex_);
  CatchUp();
  return spent_;
}

void Account::CatchUp() {
  const Traffic counted = storage_ != nullptr ? storage_->traffic() : Traffic();
  const Traffic more = {std::max<int64_t>(counted.requests - spent_.requests, 0),
                        std::max<int64_t>(counted.bytes_read - spent_.bytes_read, 0)};
  if (more.requests == 0 && more.bytes_read == 0) return;
  budget_.Charge(more);
  Add(spent_, more);
}

}  // namespace caulk::audit
