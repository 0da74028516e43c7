#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace caulk {
namespace {

using Job = std::packaged_task<void()>;

/// Threads that wait a moment for more work before they end. No job waits for another's thread, so
/// jobs may start jobs and wait for them.
class Pool {
 public:
  /// It is never destroyed, since its threads may outlive `main`.
  static Pool& Get() {
    // The child of a fork has none of the threads.
    static Pool* pool = (pthread_atfork(nullptr, nullptr, [] { pool = new Pool; }), new Pool);
    return *pool;
  }

  /// False if the system allows no more threads.
  bool Start(Job job) {
    const std::scoped_lock lock(mutex_);
    if (idle_ == jobs_.size()) {
      try {
        std::thread([this] { Serve(); }).detach();
      } catch (const std::system_error&) {
        return false;
      }
      ++idle_;
    }
    jobs_.push_back(std::move(job));
    has_jobs_.notify_one();
    return true;
  }

 private:
  void Serve() {
    constexpr std::chrono::milliseconds kPatience(200);
    std::unique_lock lock(mutex_);
    while (has_jobs_.wait_for(lock, kPatience, [&] { return !jobs_.empty(); })) {
      Job job = std::move(jobs_.front());
      jobs_.pop_front();
      --idle_;
      lock.unlock();
      job();
      lock.lock();
      ++idle_;
    }
    --idle_;
  }

  std::mutex mutex_;
  std::condition_variable has_jobs_;
  std::deque<Job> jobs_;
  size_t idle_ = 0;  ///< Never fewer than the jobs.
};

}  // namespace

int AvailableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

Status ParallelFor(size_t count, int threads,
                   const std::function<Status(size_t index, int worker)>& task) {
  std::atomic<size_t> next = 0;
  std::atomic<bool> failed = false;
  Status first_error;
  const auto work = [&](int worker) {
    for (size_t index = next++; index < count && !failed; index = next++) {
      const Status status = task(index, worker);
      if (!status.ok() && !failed.exchange(true)) first_error = status;
    }
  };
  std::vector<std::future<void>> ends;
  ends.reserve(std::max(threads, 1));
  Job own([&] { work(0); });
  ends.push_back(own.get_future());
  for (int worker = 1; worker < threads && static_cast<size_t>(worker) < count; ++worker) {
    Job job([&work, worker] { work(worker); });
    std::future<void> end = job.get_future();
    if (!Pool::Get().Start(std::move(job))) break;
    ends.push_back(std::move(end));
  }
  own();
  // An exception leaves only when no thread uses this frame.
  for (const std::future<void>& end : ends) end.wait();
  for (std::future<void>& end : ends) end.get();
  return first_error;
}

}  // namespace caulk
