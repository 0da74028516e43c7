#include "surroundings.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/module.h"
#include "base/text.h"
#include "catalog/hive/socket.h"
#include "storage/http_transport.h"

/// Of the module "hive", which is linked into this program.
extern "C" const void* caulk_module_table();

namespace caulk {
namespace fuzz {
namespace {

namespace fs = std::filesystem;
using storage::HttpReply;

struct Server {
  std::string_view replies;
  bool has_connected = false;
  std::string last_sent;
} server;

struct Home {
  Home() {
    // In memory if that can be, since caulk syncs what it writes.
    path = (fs::is_directory("/dev/shm") ? "/dev/shm" : fs::temp_directory_path()) / "caulk-XXXXXX";
    const bool is_made = mkdtemp(path.data()) != nullptr;
    CAULK_ASSERT(is_made);
    clearenv();
    setenv("HOME", path.c_str(), 1);
  }
  ~Home() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  std::string path;
};

HttpReply NextReply() {
  std::string_view text = TakePart(server.replies);
  const int64_t status = ParseInt(TakeUntil(text, '\n')).value_or(0);
  if (status < 100 || status > 999) return {.failure = HttpReply::Failure::kRefused};
  HttpReply reply{.status = static_cast<int>(status)};
  for (std::string_view line; !(line = TakeUntil(text, '\n')).empty();) {
    const std::string name = ToLower(TakeUntil(line, ':'));
    reply.headers[name] = Trim(line);
  }
  reply.body = text;
  return reply;
}

class Playback final : public storage::HttpTransport {
 public:
  static std::unique_ptr<HttpTransport> Open(const storage::HttpOptions& /*options*/) {
    return std::make_unique<Playback>();
  }
  void Start(size_t tag, const storage::HttpRequest& /*request*/) override {
    finished_.emplace_back(tag, NextReply());
  }
  Finished Poll(int64_t /*timeout_ms*/, int /*keep_connections*/) override {
    return std::exchange(finished_, {});
  }

 private:
  Finished finished_;
};

}  // namespace

std::string_view TakePart(std::string_view& input) {
  constexpr std::string_view kBreak = "\n--\n";
  const std::string_view part = input.substr(0, input.find(kBreak));
  input.remove_prefix(std::min(input.size(), part.size() + kBreak.size()));
  return part;
}

std::string FreshHome() {
  static const Home kHome;
  for (const auto& entry : fs::directory_iterator(kHome.path)) fs::remove_all(entry);
  return kHome.path;
}

void Put(const std::string& path, std::string_view bytes) {
  fs::create_directories(fs::path(path).parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

void Serve(std::string_view replies) {
  FreshHome();
  server = {replies};
}

const std::string& LastSent() { return server.last_sent; }

}  // namespace fuzz

Result<const void*> LoadModuleTable(std::string_view name) {
  static constexpr storage::HttpApi kHttp{fuzz::Playback::Open};
  if (name == "http") return &kHttp;
  if (name == "hive") return caulk_module_table();
  return Fail(ErrorKind::kConfig, "a fuzzer has no module {}", name);
}

namespace catalog {

void Socket::LimitWaits(int64_t timeout_ms, std::function<bool()> cancelled) {
  timeout_ms_ = timeout_ms;
  cancelled_ = std::move(cancelled);
}

Status Socket::Connect(const Endpoint& /*server*/) {
  if (std::exchange(fuzz::server.has_connected, true))
    return Fail(ErrorKind::kUnavailable, "it refused the connection");
  descriptor_ = 0;
  return {};
}

Status Socket::Send(std::string_view bytes) {
  CAULK_ASSERT(descriptor_ == 0);
  fuzz::server.last_sent = bytes;
  return {};
}

Result<std::string> Socket::ReceiveSome(size_t most) {
  CAULK_ASSERT(descriptor_ == 0);
  std::string bytes(fuzz::server.replies.substr(0, most));
  if (bytes.empty()) return Fail(ErrorKind::kUnavailable, "it closed the connection");
  fuzz::server.replies.remove_prefix(bytes.size());
  return bytes;
}

void Socket::Close() { descriptor_ = -1; }

}  // namespace catalog
}  // namespace caulk
