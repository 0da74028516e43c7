#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "caulk/storage.h"

namespace caulk::storage {

struct HttpOptions {
  int64_t connect_timeout_ms = 10'000;
  int64_t silence_timeout_ms = 60'000;  ///< How long a transfer may make no progress.
  int max_retries = 6;
  std::string proxy;
  std::string ca_bundle;  ///< A file or a folder.
  std::string client_certificate;
  std::string client_key;
};

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  Properties headers;     ///< Names are in lower case.
  std::string_view body;  ///< Must outlive the reply.
  int64_t max_reply_bytes = 64 << 20;
  bool accept_gzip = false;

  /// Use a new connection. On a reused one that turns out dead, libcurl sends a request again
  /// without saying so.
  bool at_most_once = false;

  bool is_slow = false;  ///< The server may work for minutes in silence, as on a copy.
};

struct HttpReply {
  enum class Failure {
    kNone,
    kNotSent,   ///< No byte left this machine.
    kRefused,   ///< Not sent, and no retry can help: a bad URL or certificate.
    kLost,      ///< Sent, or perhaps sent, with no whole reply.
    kTimedOut,  ///< As kLost.
    kTooLong,
  };

  int status = 0;  ///< 0 after a failure.
  Failure failure = Failure::kNone;
  std::string cause;   ///< The failure in words.
  Properties headers;  ///< Names are in lower case.
  std::string body;

  bool succeeded() const { return status >= 200 && status < 300; }
  bool was_sent() const { return failure != Failure::kNotSent && failure != Failure::kRefused; }
};

/// Many transfers at once, and the connections that they leave open. For one thread at a time.
class HttpTransport {
 public:
  using Finished = std::vector<std::pair<size_t, HttpReply>>;

  /// Abandons what is in flight.
  virtual ~HttpTransport() = default;
  virtual void Start(size_t tag, const HttpRequest& request) = 0;

  /// Waits until something happens, and returns the transfers that ended.
  virtual Finished Poll(int64_t timeout_ms, int keep_connections) = 0;
};

/// The module "http". libcurl takes longer to load than a small table takes to check.
struct HttpApi {
  std::unique_ptr<HttpTransport> (*open)(const HttpOptions& options);
};

}  // namespace caulk::storage
