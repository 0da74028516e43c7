#pragma once

#include <span>
#include <string>

#include "storage/http_transport.h"

namespace caulk::storage {

/// Has S3's requests signed by a service that holds the keys. Thread-safe.
class RemoteSigner {
 public:
  struct Job {
    Result<HttpRequest> request;  ///< Becomes the signed one, or an error. An error is left alone.
    std::string region;
  };

  virtual ~RemoteSigner() = default;

  /// Asks for all the signatures at once.
  virtual void Sign(std::span<Job> jobs) = 0;
};

}  // namespace caulk::storage
