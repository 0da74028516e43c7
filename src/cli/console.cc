#include "cli/console.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"

namespace caulk::cli {
namespace {

using namespace std::chrono_literals;

constexpr int kBarWidth = 20;
constexpr size_t kMaxAnswerBytes = 4096;

std::atomic<int64_t> interrupted_at_ms = 0;
int stdout_errno = 0;

/// The first signal asks the run to stop cleanly. One a second or more later ends it at once, which
/// is safe because a commit is atomic. Sooner ones are echoes: `timeout` sends each twice.
void OnSignal(int /*signal*/) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000 + 1;
  int64_t first_ms = 0;
  if (!interrupted_at_ms.compare_exchange_strong(first_ms, now_ms) && now_ms - first_ms >= 1000) {
    _exit(130);
  }
}

/// Returns errno, or 0.
int WriteAll(int fd, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(fd, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd ready{.fd = fd, .events = POLLOUT};
      poll(&ready, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

void Tell(std::string_view text) { WriteAll(STDERR_FILENO, text); }

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool IsCapableTerminal(int fd) { return isatty(fd) != 0 && Variable("TERM") != "dumb"; }

/// Cuts a line so that it cannot wrap, which would defeat redrawing.
std::string FitToTerminal(std::string line) {
  winsize window{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
  size_t length = std::min<size_t>(line.size(), (known ? window.ws_col : 80) - 1);
  while (length > 0 && (line[length] & 0xC0) == 0x80) --length;
  line.resize(length);
  return line;
}

std::string TimeLeft(int64_t seconds) {
  if (seconds < 100) return fmt::format("{} s", seconds);
  return seconds < 6000 ? fmt::format("{} min", (seconds + 30) / 60)
                        : fmt::format("{} h", (seconds + 1800) / 3600);
}

}  // namespace

void Print(std::string_view text) {
  if (stdout_errno == 0) stdout_errno = WriteAll(STDOUT_FILENO, text);
}

Status OutputStatus() {
  if (stdout_errno == 0 || stdout_errno == EPIPE) return {};
  return Fail(ErrorKind::kUnavailable, "writing the report: {}", std::strerror(stdout_errno));
}

void PrintError(const Error& error) {
  // Steps and lists of files are indented lines. No other control character gets through.
  constexpr std::string_view kNextLine = "\n  ";
  std::string text = "caulk: ";
  std::string_view rest = error.message;
  for (size_t end = 0; (end = rest.find(kNextLine)) != std::string_view::npos;) {
    text.append(ForTerminal(rest.substr(0, end))).append(kNextLine);
    rest.remove_prefix(end + kNextLine.size());
  }
  Tell(text + ForTerminal(rest) + "\n");
}

bool UseColor(std::string_view choice) {
  if (choice != "auto") return choice == "always";
  if (!Variable("NO_COLOR").empty()) return false;
  return !Variable("FORCE_COLOR").empty() || IsCapableTerminal(STDOUT_FILENO);
}

Console::Console(const options::Request& request)
    : options_(request),
      text_options_{.color = UseColor(request.color),
                    .echo = {request.echo.connection, request.echo.selection, request.echo.fixes}},
      redraws_(IsCapableTerminal(STDERR_FILENO)) {
  struct sigaction action = {};
  action.sa_handler = OnSignal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A closed pipe must not end a repair half-way.
  std::signal(SIGPIPE, SIG_IGN);
}

bool Console::Cancelled() { return interrupted_at_ms != 0; }

void Console::OnProgress(std::string_view phase, int64_t done, int64_t total) {
  if (!redraws_ && !options_.progress) return;
  const Clock::time_point now = Clock::now();
  if (phase != phase_ || done == 0) {
    phase_ = phase;
    phase_start_ = now;
  }
  if (now < next_draw_) return;
  next_draw_ = now + (redraws_ ? 100ms : 1000ms);
  const std::string line = ForTerminal(ProgressLine(done, total, now));
  Tell(redraws_ ? "\r" + FitToTerminal(line) + "\x1b[K" : line + "\n");
  drawn_ = redraws_;
}

std::string Console::ProgressLine(int64_t done, int64_t total, Clock::time_point now) const {
  std::string line = subject_ + phase_;
  if (total <= 0) return done > 0 ? line + " " + WithCommas(done) : line;
  const double share = std::clamp(static_cast<double>(done) / static_cast<double>(total), 0.0, 1.0);
  line += fmt::format(" [{:<{}}] {}/{}", std::string(static_cast<size_t>(share * kBarWidth), '='),
                      kBarWidth, WithCommas(done), WithCommas(total));
  const double spent = std::chrono::duration<double>(now - phase_start_).count();
  if (spent >= 0.5 && share > 0) {
    line += fmt::format(", {} left", TimeLeft(static_cast<int64_t>(spent / share - spent) + 1));
  }
  return line;
}

void Console::ClearProgress() {
  if (std::exchange(drawn_, false)) Tell("\r\x1b[K");
}

Status Console::Approve(const Report& plan) {
  if (options_.yes) return {};
  if (options_.json() || isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) {
    return Fail(ErrorKind::kUsage, "{}, so nobody can be asked: add --yes to commit this plan",
                options_.json() ? "the output is JSON" : "there is no terminal");
  }
  ClearProgress();
  // Whoever is asked must see the plan, also when the report goes to a file.
  printed_plan_ = isatty(STDOUT_FILENO) != 0;
  report::WritePlan(plan, text_options_, printed_plan_ ? Print : Tell);
  Tell(report::ApprovalQuestion(plan));
  Status approval = ReadApproval();
  Tell("\n");
  return approval;
}

Status Console::ReadApproval() {
  std::string answer;
  while (!answer.ends_with('\n') && answer.size() < kMaxAnswerBytes) {
    if (Cancelled()) return Error{ErrorKind::kInterrupted, "interrupted"};
    // Another thread may be the one that a signal wakes.
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&input, 1, 100) <= 0) continue;
    char c = 0;
    if (read(STDIN_FILENO, &c, 1) != 1) break;
    answer += c;
  }
  if (Trim(answer) == "yes") return {};
  return Error{ErrorKind::kDeclined, "the plan was not approved"};
}

}  // namespace caulk::cli
