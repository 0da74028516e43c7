#include "catalog/hive/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <system_error>

#include "base/error.h"
#include "storage/wait.h"

namespace caulk::catalog {
namespace {

Error SystemError(int number) {
  return {ErrorKind::kUnavailable, std::generic_category().message(number)};
}

bool MustWait() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

void Socket::LimitWaits(int64_t timeout_ms, std::function<bool()> cancelled) {
  timeout_ms_ = timeout_ms;
  cancelled_ = std::move(cancelled);
}

Status Socket::Connect(const Endpoint& server) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const std::string port = std::to_string(server.port);
  if (const int code = getaddrinfo(server.host.c_str(), port.c_str(), &hints, &first); code != 0) {
    return Error{ErrorKind::kUnavailable, gai_strerror(code)};
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  const auto connect_to = [&](const addrinfo& address) -> Status {
    Close();
    descriptor_ = socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor_ < 0) return SystemError(errno);
    const int on = 1;
    setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (connect(descriptor_, address.ai_addr, address.ai_addrlen) == 0) return {};
    if (errno != EINPROGRESS) return SystemError(errno);
    CAULK_TRY(Await(POLLOUT));
    int number = 0;
    socklen_t size = sizeof number;
    getsockopt(descriptor_, SOL_SOCKET, SO_ERROR, &number, &size);
    return number == 0 ? Status() : SystemError(number);
  };
  for (const addrinfo* address = first;; address = address->ai_next) {
    Status connected = connect_to(*address);
    if (!connected.Is(ErrorKind::kUnavailable) || address->ai_next == nullptr) return connected;
  }
}

Status Socket::Send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes.remove_prefix(sent);
      continue;
    }
    if (!MustWait()) return SystemError(errno);
    CAULK_TRY(Await(POLLOUT));
  }
  return {};
}

Result<std::string> Socket::ReceiveSome(size_t most) {
  std::string bytes(most, '\0');
  while (true) {
    const ssize_t received = recv(descriptor_, bytes.data(), most, 0);
    if (received == 0) return Fail(ErrorKind::kUnavailable, "it closed the connection");
    if (received > 0) {
      bytes.resize(received);
      return bytes;
    }
    if (!MustWait()) return SystemError(errno);
    CAULK_TRY(Await(POLLIN));
  }
}

Status Socket::Await(int16_t events) {
  constexpr int kPollMs = 50;
  const int64_t deadline_ms = storage::SteadyMs() + timeout_ms_;
  for (pollfd ready{.fd = descriptor_, .events = events}; poll(&ready, 1, kPollMs) < 1;) {
    if (cancelled_ && cancelled_()) return Fail(ErrorKind::kInterrupted, "interrupted");
    if (storage::SteadyMs() > deadline_ms) {
      return Fail(ErrorKind::kUnavailable, "no reply in {} ms", timeout_ms_);
    }
  }
  return {};
}

void Socket::Close() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
}

}  // namespace caulk::catalog
