#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace caulk::catalog {

struct Endpoint {
  std::string host;
  int port = 0;

  std::string ToString() const {
    const bool is_ipv6 = host.find(':') != std::string::npos;
    return (is_ipv6 ? "[" + host + "]" : host) + ":" + std::to_string(port);
  }
};

/// Reads `host`, `host:port` or `[::1]:port`.
std::optional<Endpoint> ParseEndpoint(std::string_view text, int default_port);

}  // namespace caulk::catalog
