#include "catalog/hive/wire.h"

#include <algorithm>

#include "base/error.h"

namespace caulk::catalog {
namespace {

constexpr int64_t kConnectTimeoutMs = 15'000;
constexpr size_t kMaxReplyBytes = 256 << 20;
constexpr size_t kChunkBytes = 64 << 10;

enum SaslStatus : char { kStart = 1, kOk = 2, kBad = 3, kError = 4, kComplete = 5 };

}  // namespace

std::string EncodeNumber(int64_t number, int width) {
  std::string bytes;
  while (width-- > 0) bytes += static_cast<char>(number >> (8 * width));
  return bytes;
}

int64_t DecodeNumber(std::string_view bytes) {
  uint64_t number = static_cast<int8_t>(bytes[0]) < 0 ? UINT64_MAX : 0;
  for (const char byte : bytes) number = number << 8 | static_cast<uint8_t>(byte);
  return static_cast<int64_t>(number);
}

std::string WithLength(std::string_view bytes) {
  return EncodeNumber(std::ssize(bytes), 4).append(bytes);
}

Status Wire::Open(const Endpoint& server, const ThriftOptions& options,
                  const std::function<bool()>& cancelled) {
  timeout_ms_ = options.timeout_ms;
  socket_.LimitWaits(std::min(timeout_ms_, kConnectTimeoutMs), cancelled);
  CAULK_TRY(socket_.Connect(server));
  if (options.kerberos_service.empty()) return {};
  kerberos_ = std::make_unique<Kerberos>(options.kerberos_service + "@" + server.host);
  return Authenticate();
}

Status Wire::Authenticate() {
  CAULK_ASSIGN(const std::string first, kerberos_->Answer(""));
  CAULK_TRY(socket_.Send(char{kStart} + WithLength("GSSAPI") + char{kOk} + WithLength(first)));
  while (true) {
    CAULK_ASSIGN(const std::string header, Receive(1));
    const char status = header[0];
    if (status < kOk || status > kComplete) {
      return Fail(ErrorKind::kUnavailable, "its reply is not SASL's");
    }
    CAULK_ASSIGN(const std::string challenge, ReceiveFrame());
    if (status == kBad || status == kError) {
      return Fail(ErrorKind::kConfig, "it refused Kerberos: {:.300}", challenge);
    }
    // A server that stops early has not proven who it is.
    if ((status == kComplete) != kerberos_->is_complete()) {
      return Fail(ErrorKind::kUnavailable, "it broke off the Kerberos exchange");
    }
    if (status == kComplete) return {};
    CAULK_ASSIGN(const std::string answer, kerberos_->Answer(challenge));
    CAULK_TRY(socket_.Send(char{kerberos_->is_complete() ? kComplete : kOk} + WithLength(answer)));
  }
}

Status Wire::Send(std::string_view message, const std::function<bool()>& cancelled) {
  socket_.LimitWaits(timeout_ms_, cancelled);
  reply_bytes_ = 0;
  if (!kerberos_) return socket_.Send(message);
  CAULK_ASSIGN(const std::string wrapped, kerberos_->Wrap(message));
  return socket_.Send(WithLength(wrapped));
}

Result<std::string> Wire::Read(size_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    if (input_used_ == input_.size()) {
      CAULK_ASSIGN(const std::string more, kerberos_ ? ReceiveFrame() : ReceiveSome(kChunkBytes));
      CAULK_ASSIGN(input_, kerberos_ ? kerberos_->Unwrap(more) : more);
      input_used_ = 0;
    }
    const size_t count = std::min(size - bytes.size(), input_.size() - input_used_);
    bytes.append(input_, input_used_, count);
    input_used_ += count;
  }
  return bytes;
}

Result<std::string> Wire::ReceiveSome(size_t most) {
  CAULK_ASSIGN(std::string bytes, socket_.ReceiveSome(most));
  reply_bytes_ += bytes.size();
  if (reply_bytes_ > kMaxReplyBytes) return Fail(ErrorKind::kLimit, "its reply is over 256 MiB");
  return bytes;
}

Result<std::string> Wire::Receive(size_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    CAULK_ASSIGN(const std::string more, ReceiveSome(std::min(size - bytes.size(), kChunkBytes)));
    bytes += more;
  }
  return bytes;
}

Result<std::string> Wire::ReceiveFrame() {
  CAULK_ASSIGN(const std::string size, Receive(4));
  return Receive(static_cast<uint32_t>(DecodeNumber(size)));
}

}  // namespace caulk::catalog
