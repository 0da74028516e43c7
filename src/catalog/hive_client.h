#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "catalog/config.h"
#include "catalog/thrift.h"

namespace caulk::catalog {

/// Calls whichever of a catalog's metastores answers, and connects as needed. Not thread-safe.
class HiveClient {
 public:
  /// Reads the settings. Connects to nothing yet.
  static Result<HiveClient> Make(const Properties& properties);

  /// Another client of the same metastores, with a connection of its own.
  HiveClient Clone() const;

  /// Sends a call at most once. kCommitUnknown if it was sent and no reply came.
  Result<ThriftReply> CallOnce(const std::string& method, const ThriftValue& arguments);

  /// Makes a call that is harmless to repeat, on a new connection if one breaks.
  Result<ThriftReply> Call(const std::string& method, const ThriftValue& arguments,
                           const std::function<bool()>& cancelled = {});

  /// Likewise, but an exception is an error.
  Result<ThriftValue> Get(const std::string& method, const ThriftValue& arguments,
                          const std::function<bool()>& cancelled = {});

  /// Names the metastore, the call and the exception.
  Error Refusal(ErrorKind kind, std::string_view method, const ThriftReply& reply) const;

  const std::string& user() const { return settings_.user; }

 private:
  struct Settings {
    const ThriftApi* api = nullptr;
    std::vector<Endpoint> servers;
    ThriftOptions options;
    std::string user;
    bool sends_user = false;
    std::vector<ThriftValue> groups;
  };

  explicit HiveClient(Settings settings) : settings_(std::move(settings)) {}

  Status Connect(const std::function<bool()>& cancelled);
  Status ConnectToCurrent(const std::function<bool()>& cancelled);
  Result<ThriftReply> Send(const std::string& method, const ThriftValue& arguments,
                           const std::function<bool()>& cancelled);
  Error Failure(ErrorKind kind, std::string_view cause) const;
  void MoveOn();

  Settings settings_;
  size_t current_ = 0;
  std::unique_ptr<ThriftConnection> connection_;
  bool has_answered_ = false;
};

}  // namespace caulk::catalog
