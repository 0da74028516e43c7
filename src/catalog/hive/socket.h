#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "catalog/endpoint.h"
#include "caulk/result.h"

namespace caulk::catalog {

/// A TCP connection whose waits time out, and can be cancelled.
class Socket {
 public:
  Socket() = default;
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { Close(); }

  /// Applies to each wait from now on. `cancelled` may be empty.
  void LimitWaits(int64_t timeout_ms, std::function<bool()> cancelled);

  Status Connect(const Endpoint& server);
  Status Send(std::string_view bytes);

  /// At least one byte.
  Result<std::string> ReceiveSome(size_t most);

 private:
  Status Await(int16_t events);
  void Close();

  int descriptor_ = -1;
  int64_t timeout_ms_ = 0;
  std::function<bool()> cancelled_;
};

}  // namespace caulk::catalog
