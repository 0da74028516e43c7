#pragma once

// What the commands under `caulk checkpoint` do. Each returns the exit status.

#include <cstdint>
#include <string>
#include <vector>

#include "caulk/storage.h"

namespace caulk::cli {

struct ServeArguments {
  std::string host = "127.0.0.1";
  int port = 0;
  std::string token_file;
  std::string tls_certificate_file;
  std::string tls_key_file;
  std::string storage = "disk";
  int64_t memory_bytes = int64_t{1} << 30;
  std::string folder;
  std::string path;
  double lease_seconds = 0;  ///< 0 for no lease.
  std::string location_file;
};

int ServeBlocks(const ServeArguments& arguments);

struct InspectArguments {
  bool verify = false;
  std::string path;
  std::string key_file;
  std::vector<std::string> properties;
  std::string output = "text";
};

int InspectCheckpoint(const InspectArguments& arguments);

inline int StatusOf(const Error& error) {
  if (error.kind == ErrorKind::kCorrupt) return 1;
  return error.kind == ErrorKind::kUnavailable ? 3 : 2;
}

/// Nothing for no path. An empty file is refused, since it would pass for no path.
inline Result<std::string> ReadSecret(const std::string& path) {
  if (path.empty()) return "";
  Result<std::string> secret = MakeLocalStorage()->ReadAll(path, /*max_bytes=*/1 << 20);
  if (secret.ok() && secret->empty()) return Error{ErrorKind::kUsage, path + " is empty"};
  return secret;
}

}  // namespace caulk::cli
