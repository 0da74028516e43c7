// Each batch runs on its caller's thread, with a transport of its own. Batches share a window of
// requests in flight, as TCP does: it grows with each answer, halves when the server throttles,
// and from then on grows slowly. A request that waits for a retry keeps its place in the window.

#include "storage/http.h"

#include <sys/resource.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/escape.h"
#include "base/module.h"
#include "base/text.h"
#include "storage/settings.h"
#include "storage/wait.h"

namespace caulk::storage {
namespace {

using Failure = HttpReply::Failure;

constexpr int kFirstWindow = 64;
constexpr int kMaxWindow = 512;
constexpr int64_t kMaxBytesInFlight = 256 << 20;
constexpr int64_t kPollMs = 50;
constexpr int64_t kGraceMs = 2000;
constexpr int64_t kStallMs = 1000;
constexpr int64_t kFirstRetryMs = 50;
constexpr int64_t kLongestRetryMs = 3000;
constexpr int64_t kLongestRetryAfterS = 60;

/// Once a server is down, a batch gives up after this many more failures.
constexpr int kFailuresWhileDown = 32;

int MaxWindow() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return kFirstWindow;
  return static_cast<int>(std::clamp<rlim_t>(files.rlim_cur / 4, 4, kMaxWindow));
}

Status Validate(const HttpRequest& request) {
  const std::string scheme = ToLower(request.url.substr(0, 8));
  if (!scheme.starts_with("http://") && !scheme.starts_with("https://")) {
    return Fail(ErrorKind::kConfig, "{} must start with http:// or https://",
                WithoutSecrets(request.url));
  }
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t'; };
  for (const auto& [name, value] : request.headers) {
    if (std::ranges::any_of(name, is_control) || std::ranges::any_of(value, is_control)) {
      return Fail(ErrorKind::kConfig, "the setting for the HTTP header {} holds a line break",
                  name);
    }
  }
  return {};
}

}  // namespace

class HttpClient::Run {
 public:
  Run(HttpClient& client, const Batch& batch, std::unique_ptr<HttpTransport> transport)
      : client_(client), batch_(batch), transport_(std::move(transport)) {
    if (batch_.count > 1) ++client_.batches_;
  }
  ~Run() {
    if (batch_.count > 1) --client_.batches_;
    if (transport_) client_.Return(std::move(transport_));
  }

  void Finish() {
    while (next_ < batch_.count || !jobs_.empty()) {
      if (IsCancelled()) return Abandon({ErrorKind::kInterrupted, "interrupted"});
      if (failures_while_down_ >= kFailuresWhileDown) {
        return Abandon({ErrorKind::kUnavailable, "the server is not answering: " + last_cause_});
      }
      const int64_t wait_ms = StartWhatIsDue();
      if (next_ == batch_.count && jobs_.empty()) return;
      // The share wavers as other batches come and go, and a new connection is dear.
      for (auto& [index, reply] : transport_->Poll(wait_ms, std::max(Share() * 3 / 2, 4))) {
        Receive(index, std::move(reply));
      }
    }
  }

 private:
  struct Job {
    int retries = 0;
    int corrections = 0;
    int64_t answers_at_start = 0;
    int64_t reply_bytes = 0;
    int64_t busy_ms_at_start = 0;
    bool in_flight = false;
  };

  int Share() const {
    return std::max(1, static_cast<int>(client_.window_) / std::max(1, client_.batches_.load()));
  }

  bool IsCancelled() {
    return client_.gate_->Cancelled() && (batch_.count > 1 || SteadyMs() > start_ms_ + kGraceMs);
  }

  /// Returns how long to wait before there may be more to start.
  int64_t StartWhatIsDue() {
    while (true) {
      const int64_t retry_in_ms = waiting_.empty() ? kPollMs : waiting_.begin()->first - SteadyMs();
      const bool has_room = next_ < batch_.count && std::ssize(jobs_) < Share() &&
                            bytes_in_flight_ < kMaxBytesInFlight;
      if (in_flight_ >= Share()) return kPollMs;
      if (retry_in_ms > 0 && !has_room) return std::min(retry_in_ms, kPollMs);
      if (const int64_t wait_ms = client_.gate_->TryPass()) return std::min(wait_ms, kPollMs);
      if (retry_in_ms <= 0) {
        Start(waiting_.extract(waiting_.begin()).mapped());
      } else {
        jobs_[next_].answers_at_start = client_.answers_;
        Start(next_++);
      }
    }
  }

  void Start(size_t index) {
    const Result<HttpRequest> request = batch_.make(index);
    const Status valid = request.ok() ? Validate(*request) : request.status();
    if (!valid.ok()) return Done(index, valid.error());
    Job& job = jobs_[index];
    job.in_flight = true;
    job.busy_ms_at_start = busy_ms_;
    job.reply_bytes = request->max_reply_bytes;
    ++in_flight_;
    bytes_in_flight_ += job.reply_bytes;
    transport_->Start(index, *request);
  }

  void Receive(size_t index, HttpReply reply) {
    Job& job = jobs_[index];
    job.in_flight = false;
    --in_flight_;
    bytes_in_flight_ -= job.reply_bytes;
    client_.gate_->CountBytes(std::ssize(reply.body));
    const Retry retry = batch_.judge(index, reply);
    // While callbacks run nothing is sent or read, so connections time out and signatures age.
    const bool was_stalled =
        busy_ms_ - job.busy_ms_at_start >= kStallMs && (reply.status == 0 || reply.status == 403);
    if (was_stalled || (retry == Retry::kNow && job.corrections++ < 2)) {
      waiting_.emplace(0, index);
    } else if (retry == Retry::kNo || retry == Retry::kNow) {
      client_.OnAnswer();
      failures_while_down_ = 0;
      Done(index, std::move(reply));
    } else if (!Reschedule(index, retry, reply)) {
      if (client_.answers_ == job.answers_at_start) client_.is_down_ = true;
      if (client_.is_down_) ++failures_while_down_;
      last_cause_ = Describe(reply);
      Done(index, std::move(reply));
    }
  }

  bool Reschedule(size_t index, Retry retry, const HttpReply& reply) {
    Job& job = jobs_[index];
    int most = client_.options_.max_retries;
    if (retry == Retry::kThrottled) {
      client_.OnThrottle();
      most += most / 2;
    }
    if (job.retries >= most || (client_.is_down_ && batch_.count > 1)) return false;
    const int64_t asked_s = ParseInt(Setting(reply.headers, {"retry-after"})).value_or(0);
    const int64_t wait_ms = std::max(BackoffMs(job.retries, kFirstRetryMs, kLongestRetryMs),
                                     std::clamp<int64_t>(asked_s, 0, kLongestRetryAfterS) * 1000);
    job.retries += reply.failure == Failure::kTimedOut ? 3 : 1;
    waiting_.emplace(SteadyMs() + wait_ms, index);
    return true;
  }

  void Done(size_t index, Result<HttpReply> reply) {
    jobs_.erase(index);
    const int64_t before_ms = SteadyMs();
    batch_.done(index, std::move(reply));
    busy_ms_ += SteadyMs() - before_ms;
  }

  void Abandon(const Error& error) {
    transport_.reset();
    for (const auto& [index, job] : jobs_) {
      if (job.in_flight && batch_.count == 1) {
        batch_.done(index, HttpReply{.failure = Failure::kLost, .cause = error.message});
      } else {
        batch_.done(index, error);
      }
    }
    while (next_ < batch_.count) batch_.done(next_++, error);
  }

  HttpClient& client_;
  const Batch& batch_;
  std::unique_ptr<HttpTransport> transport_;
  const int64_t start_ms_ = SteadyMs();
  size_t next_ = 0;
  std::map<size_t, Job> jobs_;              ///< Begun and not done.
  std::multimap<int64_t, size_t> waiting_;  ///< By the time of their next try.
  int in_flight_ = 0;
  int64_t bytes_in_flight_ = 0;
  int64_t busy_ms_ = 0;  ///< Spent in callbacks.
  int failures_while_down_ = 0;
  std::string last_cause_;
};

HttpClient::HttpClient(HttpOptions options, std::shared_ptr<Gate> gate)
    : options_(std::move(options)),
      gate_(std::move(gate)),
      max_window_(MaxWindow()),
      window_(std::min(kFirstWindow, max_window_)) {}

void HttpClient::SendAll(const Batch& batch) {
  if (batch.count == 0) return;
  Result<std::unique_ptr<HttpTransport>> transport = TakeTransport();
  if (transport.ok()) return Run(*this, batch, *std::move(transport)).Finish();
  for (size_t i = 0; i < batch.count; ++i) batch.done(i, transport.error());
}

Result<HttpReply> HttpClient::Send(const std::function<Result<HttpRequest>()>& make,
                                   const std::function<Retry(const HttpReply&)>& judge) {
  Result<HttpReply> result = HttpReply();
  SendAll({.count = 1,
           .make = [&](size_t) { return make(); },
           .judge = [&](size_t, const HttpReply& reply) { return judge(reply); },
           .done = [&](size_t, Result<HttpReply> reply) { result = std::move(reply); }});
  return result;
}

Result<std::unique_ptr<HttpTransport>> HttpClient::TakeTransport() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) {
    CAULK_ASSIGN(const HttpApi* api, LoadModule<HttpApi>("http"));
    return api->open(options_);
  }
  std::unique_ptr<HttpTransport> transport = std::move(idle_.back());
  idle_.pop_back();
  return transport;
}

void HttpClient::Return(std::unique_ptr<HttpTransport> transport) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(transport));
}

void HttpClient::OnAnswer() {
  ++answers_;
  is_down_ = false;
  const std::scoped_lock lock(mutex_);
  window_ = std::min<double>(window_ + growth_, max_window_);
}

void HttpClient::OnThrottle() {
  // Requests that were already in flight bring the same news.
  constexpr int64_t kQuietMs = 100;
  const std::scoped_lock lock(mutex_);
  if (SteadyMs() < throttled_ms_ + kQuietMs) return;
  throttled_ms_ = SteadyMs();
  window_ = std::max(4.0, window_ / 2);
  growth_ = 0.1;
}

Retry RetryIfPassing(const HttpReply& reply) {
  if (reply.status == 429 || reply.status == 503) return Retry::kThrottled;
  if (reply.failure == Failure::kRefused || reply.failure == Failure::kTooLong) return Retry::kNo;
  const bool passing =
      reply.status == 0 || reply.status == 408 || (reply.status >= 500 && reply.status != 501);
  return passing ? Retry::kLater : Retry::kNo;
}

Retry RetryIfUnheard(const HttpReply& reply) {
  if (reply.status == 429) return Retry::kThrottled;
  return reply.failure == Failure::kNotSent ? Retry::kLater : Retry::kNo;
}

bool MayHaveActed(const HttpReply& reply) {
  // 499 is a proxy's word for a request that it gave up on.
  const bool is_refusal = reply.status >= 400 && reply.status < 499 && reply.status != 408;
  const bool is_redirect = reply.status == 301 || reply.status == 307 || reply.status == 308;
  return reply.was_sent() && !is_refusal && !is_redirect;
}

std::string Describe(const HttpReply& reply) {
  return reply.status == 0 ? reply.cause : fmt::format("HTTP {}", reply.status);
}

}  // namespace caulk::storage
