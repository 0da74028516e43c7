#include "catalog/endpoint.h"

#include "base/text.h"

namespace caulk::catalog {

std::optional<Endpoint> ParseEndpoint(std::string_view text, int default_port) {
  std::string_view host;
  if (text.starts_with('[') && text.find(']') != std::string_view::npos) {
    host = TakeUntil(text, ']').substr(1);
    if (!TakeUntil(text, ':').empty()) return std::nullopt;
  } else {
    host = TakeUntil(text, ':');
  }
  const int64_t port = text.empty() ? default_port : ParseInt(text).value_or(0);
  if (host.empty() || host.find_first_of("@,/?[ ") != std::string_view::npos) return std::nullopt;
  if (port < 1 || port > 65535) return std::nullopt;
  return Endpoint{std::string(host), static_cast<int>(port)};
}

}  // namespace caulk::catalog
