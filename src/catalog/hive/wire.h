#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "catalog/hive/kerberos.h"
#include "catalog/hive/socket.h"
#include "catalog/thrift.h"

namespace caulk::catalog {

/// Big-endian, as all of Thrift's numbers are. Decoding extends the sign.
std::string EncodeNumber(int64_t number, int width);
int64_t DecodeNumber(std::string_view bytes);

/// After its length, as Thrift sends a text or a SASL frame.
std::string WithLength(std::string_view bytes);

/// Thrift's transport: a plain stream, or SASL frames after a Kerberos exchange.
class Wire {
 public:
  Status Open(const Endpoint& server, const ThriftOptions& options,
              const std::function<bool()>& cancelled);

  /// `cancelled` also cuts short the reading of the reply.
  Status Send(std::string_view message, const std::function<bool()>& cancelled);
  Result<std::string> Read(size_t size);

 private:
  Status Authenticate();
  Result<std::string> ReceiveSome(size_t most);
  Result<std::string> Receive(size_t size);
  Result<std::string> ReceiveFrame();

  Socket socket_;
  std::unique_ptr<Kerberos> kerberos_;
  int64_t timeout_ms_ = 0;
  size_t reply_bytes_ = 0;
  std::string input_;
  size_t input_used_ = 0;
};

}  // namespace caulk::catalog
