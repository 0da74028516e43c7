// Thrift's binary protocol, to and from trees of values. Thrift's own library is not used: Arrow's
// libparquet exports classes of another release of it, which would take the place of ours.

#include "base/error.h"
#include "base/module.h"
#include "catalog/hive/wire.h"
#include "catalog/thrift.h"

namespace caulk::catalog {
namespace {

using Type = ThriftValue::Type;

// A message starts with the protocol's version and its own kind.
constexpr auto kCall = static_cast<int32_t>(0x8001'0001);
constexpr auto kReply = static_cast<int32_t>(0x8001'0002);
constexpr auto kException = static_cast<int32_t>(0x8001'0003);

constexpr int kMaxDepth = 64;
constexpr int64_t kMaxValues = 4'000'000;
constexpr int64_t kMaxTextBytes = 64 << 20;
constexpr size_t kUuidBytes = 16;

Error Foreign() {
  return Fail(ErrorKind::kUnavailable, "its reply is not Thrift's binary protocol");
}

/// 0 for what is no number.
int WidthOf(Type type) {
  if (type == Type::kBool || type == Type::kByte) return 1;
  if (type == Type::kI16) return 2;
  if (type == Type::kI32) return 4;
  return type == Type::kI64 || type == Type::kDouble ? 8 : 0;
}

void Write(const ThriftValue& value, std::string& out) {
  if (const int width = WidthOf(value.type); width > 0) {
    out += EncodeNumber(value.number, width);
  } else if (value.type == Type::kString || value.type == Type::kUuid) {
    out += value.type == Type::kString ? WithLength(value.text) : value.text;
  } else if (value.type == Type::kStruct) {
    for (const ThriftValue& field : value.items) {
      out += static_cast<char>(field.type) + EncodeNumber(field.id, 2);
      Write(field, out);
    }
    out += static_cast<char>(Type::kAbsent);
  } else {
    CAULK_ASSERT(value.type != Type::kAbsent);
    const bool is_map = value.type == Type::kMap;
    if (is_map) out += static_cast<char>(value.key_type);
    out += static_cast<char>(value.item_type);
    out += EncodeNumber(std::ssize(value.items) / (is_map ? 2 : 1), 4);
    for (const ThriftValue& item : value.items) Write(item, out);
  }
}

class Connection final : public ThriftConnection {
 public:
  Wire& wire() { return wire_; }

  Result<ThriftReply> Call(const std::string& method, const ThriftValue& arguments,
                           const std::function<bool()>& cancelled) override {
    std::string message = EncodeNumber(kCall, 4) + WithLength(method) + EncodeNumber(++calls_, 4);
    Write(arguments, message);
    CAULK_TRY(wire_.Send(message, cancelled));

    CAULK_ASSIGN(const int64_t kind, ReadNumber(4));
    if (kind != kReply && kind != kException) return Foreign();
    CAULK_ASSIGN(const std::string name, ReadText());
    CAULK_ASSIGN(const int64_t call, ReadNumber(4));
    if (name != method || call != calls_) return Foreign();
    values_ = 0;
    ThriftValue body{.type = Type::kStruct};
    CAULK_TRY(Read(body, 0));
    if (kind == kException) {
      const bool is_unknown = body[2].number == 1;
      return ThriftReply{
          .exception = is_unknown ? ThriftReply::kUnknownMethod : ThriftReply::kInternalError,
          .message = body[1].text};
    }
    if (body.items.empty()) return ThriftReply();
    ThriftValue& outcome = body.items[0];
    if (outcome.id < 0) return Foreign();
    if (outcome.id == 0) return ThriftReply{.value = std::move(outcome)};
    return ThriftReply{.exception = outcome.id, .message = outcome[1].text};
  }

 private:
  Result<int64_t> ReadNumber(int width) {
    CAULK_ASSIGN(const std::string bytes, wire_.Read(width));
    return DecodeNumber(bytes);
  }

  Result<Type> ReadType() {
    CAULK_ASSIGN(const int64_t number, ReadNumber(1));
    return static_cast<Type>(number);
  }

  Result<std::string> ReadText() {
    CAULK_ASSIGN(const int64_t size, ReadNumber(4));
    if (size < 0) return Foreign();
    if (size > kMaxTextBytes) return Fail(ErrorKind::kLimit, "a text in its reply is over 64 MiB");
    return wire_.Read(size);
  }

  /// Fills a value whose type is set.
  Status Read(ThriftValue& value, int depth) {
    if (depth > kMaxDepth || ++values_ > kMaxValues) {
      return Fail(ErrorKind::kLimit, "its reply has too many values, or nests them too deeply");
    }
    if (const int width = WidthOf(value.type); width > 0) {
      CAULK_ASSIGN(value.number, ReadNumber(width));
      return {};
    }
    if (value.type == Type::kString || value.type == Type::kUuid) {
      CAULK_ASSIGN(value.text, value.type == Type::kString ? ReadText() : wire_.Read(kUuidBytes));
      return {};
    }
    if (value.type == Type::kStruct) return ReadFields(value, depth + 1);
    if (value.type < Type::kMap || value.type > Type::kList) return Foreign();
    return ReadItems(value, depth + 1);
  }

  Status ReadFields(ThriftValue& value, int depth) {
    while (true) {
      CAULK_ASSIGN(const Type type, ReadType());
      if (type == Type::kAbsent) return {};
      CAULK_ASSIGN(const int64_t id, ReadNumber(2));
      value.items.push_back({.type = type, .id = static_cast<int16_t>(id)});
      CAULK_TRY(Read(value.items.back(), depth));
    }
  }

  Status ReadItems(ThriftValue& value, int depth) {
    const bool is_map = value.type == Type::kMap;
    if (is_map) {
      CAULK_ASSIGN(value.key_type, ReadType());
    }
    CAULK_ASSIGN(value.item_type, ReadType());
    CAULK_ASSIGN(const int64_t size, ReadNumber(4));
    if (size < 0) return Foreign();
    for (int64_t i = 0; i < (is_map ? 2 * size : size); ++i) {
      value.items.push_back({.type = is_map && i % 2 == 0 ? value.key_type : value.item_type});
      CAULK_TRY(Read(value.items.back(), depth));
    }
    return {};
  }

  Wire wire_;
  int32_t calls_ = 0;
  int64_t values_ = 0;
};

Result<std::unique_ptr<ThriftConnection>> Connect(const Endpoint& server,
                                                  const ThriftOptions& options,
                                                  const std::function<bool()>& cancelled) {
  auto connection = std::make_unique<Connection>();
  CAULK_TRY(connection->wire().Open(server, options, cancelled));
  return connection;
}

}  // namespace

CAULK_MODULE(ThriftApi, {.connect = &Connect});

}  // namespace caulk::catalog
