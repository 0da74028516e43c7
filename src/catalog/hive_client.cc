#include "catalog/hive_client.h"

#include <algorithm>

#include "base/error.h"
#include "base/module.h"
#include "base/text.h"
#include "storage/settings.h"
#include "storage/wait.h"

namespace caulk::catalog {
namespace {

using storage::Setting;

Result<std::vector<Endpoint>> ParseServers(std::string_view uris) {
  constexpr std::string_view kScheme = "thrift://";
  std::vector<Endpoint> servers;
  while (!uris.empty()) {
    std::string_view uri = Trim(TakeUntil(uris, ','));
    if (uri.ends_with('/')) uri.remove_suffix(1);
    std::optional<Endpoint> server;
    if (ToLower(uri).starts_with(kScheme)) server = ParseEndpoint(uri.substr(kScheme.size()), 9083);
    if (!server) {
      return Fail(ErrorKind::kConfig,
                  "a Hive catalog's uri has the form thrift://host:port, with commas between "
                  "several. Thrift over HTTP is not supported");
    }
    servers.push_back(*std::move(server));
  }
  return servers;
}

}  // namespace

Result<HiveClient> HiveClient::Make(const Properties& properties) {
  Settings settings;
  CAULK_ASSIGN(settings.servers, ParseServers(Setting(properties, {"uri"})));
  CAULK_ASSERT(!settings.servers.empty());
  CAULK_ASSIGN(const double timeout_ms,
               storage::NumberSetting(properties, "hive.socket-timeout-ms", 120'000));
  settings.options.timeout_ms = std::max<int64_t>(1, static_cast<int64_t>(timeout_ms));
  CAULK_ASSIGN(const bool uses_kerberos,
               storage::BoolSetting(properties, "hive.kerberos-authentication", false));
  if (uses_kerberos) {
    const std::string service = Setting(properties, {"hive.kerberos-service-name"});
    settings.options.kerberos_service = service.empty() ? "hive" : service;
  }
  const std::string ugi = Setting(properties, {"ugi"});
  std::string_view groups = ugi;
  settings.user = TakeUntil(groups, ':');
  while (!groups.empty()) settings.groups.push_back(thrift::Text(TakeUntil(groups, ',')));
  settings.sends_user = !settings.user.empty();
  if (settings.user.empty()) settings.user = storage::Variable({"LOGNAME", "USER"});
  if (settings.user.empty()) settings.user = "caulk";
  CAULK_ASSIGN(settings.api, LoadModule<ThriftApi>("hive"));
  return HiveClient(std::move(settings));
}

HiveClient HiveClient::Clone() const {
  HiveClient clone(settings_);
  clone.current_ = current_;
  return clone;
}

Result<ThriftReply> HiveClient::CallOnce(const std::string& method, const ThriftValue& arguments) {
  CAULK_TRY(Connect({}));
  Result<ThriftReply> reply = Send(method, arguments, {});
  if (reply.ok()) return reply;
  MoveOn();
  return Error{ErrorKind::kCommitUnknown, reply.error().message};
}

Result<ThriftReply> HiveClient::Call(const std::string& method, const ThriftValue& arguments,
                                     const std::function<bool()>& cancelled) {
  const auto servers = std::ssize(settings_.servers);
  const int64_t deadline_ms = storage::SteadyMs() + servers * settings_.options.timeout_ms;
  for (int retry = 0;; ++retry) {
    CAULK_TRY(Connect(cancelled));
    Result<ThriftReply> reply = Send(method, arguments, cancelled);
    if (!reply.Is(ErrorKind::kUnavailable)) return reply;
    MoveOn();
    if (retry > servers || storage::SteadyMs() >= deadline_ms) return reply;
    storage::Sleep(retry == 0 ? 0 : storage::BackoffMs(retry, 100, 1000), cancelled);
  }
}

Result<ThriftValue> HiveClient::Get(const std::string& method, const ThriftValue& arguments,
                                    const std::function<bool()>& cancelled) {
  CAULK_ASSIGN(ThriftReply reply, Call(method, arguments, cancelled));
  if (reply.exception != 0) return Refusal(ErrorKind::kUnavailable, method, reply);
  return std::move(reply.value);
}

Error HiveClient::Refusal(ErrorKind kind, std::string_view method, const ThriftReply& reply) const {
  std::string_view message = reply.message;
  return Failure(kind, fmt::format("{} failed: {:.500}{}", method, TakeUntil(message, '\n'),
                                   reply.exception == ThriftReply::kUnknownMethod
                                       ? ". Is that the port of a metastore, of Hive 2.3 or later?"
                                       : ""));
}

Status HiveClient::Connect(const std::function<bool()>& cancelled) {
  if (connection_) return {};
  Error all;
  for (size_t i = 0; i < settings_.servers.size(); ++i, MoveOn()) {
    Status connected = ConnectToCurrent(cancelled);
    if (connected.ok() || connected.Is(ErrorKind::kInterrupted)) return connected;
    all.kind = connected.error().kind;
    all.message += (i == 0 ? "" : "; ") + connected.error().message;
  }
  return all;
}

Status HiveClient::ConnectToCurrent(const std::function<bool()>& cancelled) {
  auto connection =
      settings_.api->connect(settings_.servers[current_], settings_.options, cancelled);
  if (!connection.ok()) {
    const Error& error = connection.error();
    const bool may_be_plain = !settings_.options.kerberos_service.empty() &&
                              error.kind == ErrorKind::kUnavailable && !has_answered_;
    return Failure(error.kind, error.message + (may_be_plain ? ". Is it up, and does it use "
                                                               "Kerberos?"
                                                             : ""));
  }
  connection_ = *std::move(connection);
  if (!settings_.sends_user) return {};
  // As in Hive's own client, a server that takes no user's name is used all the same.
  return Send("set_ugi",
              thrift::Struct({{1, thrift::Text(settings_.user)},
                              {2, thrift::List(ThriftValue::Type::kString, settings_.groups)}}),
              cancelled)
      .status();
}

Result<ThriftReply> HiveClient::Send(const std::string& method, const ThriftValue& arguments,
                                     const std::function<bool()>& cancelled) {
  Result<ThriftReply> reply = connection_->Call(method, arguments, cancelled);
  has_answered_ |= reply.ok();
  if (reply.ok()) return reply;
  connection_.reset();
  const bool may_be_foreign = !has_answered_ && reply.Is(ErrorKind::kUnavailable) &&
                              settings_.options.kerberos_service.empty();
  return Failure(reply.error().kind,
                 fmt::format("{} failed: {}{}", method, reply.error().message,
                             may_be_foreign ? ". Is that the port of a metastore? If it uses "
                                              "Kerberos, set hive.kerberos-authentication=true"
                                            : ""));
}

Error HiveClient::Failure(ErrorKind kind, std::string_view cause) const {
  return Fail(kind, "Hive metastore at {}: {}", settings_.servers[current_].ToString(), cause);
}

void HiveClient::MoveOn() { current_ = (current_ + 1) % settings_.servers.size(); }

}  // namespace caulk::catalog
