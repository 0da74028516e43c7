#include <curl/curl.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/certificates.h"
#include "base/error.h"
#include "base/module.h"
#include "base/text.h"
#include "storage/http_transport.h"
#include "storage/posix.h"

namespace caulk::storage {
namespace {

using Failure = HttpReply::Failure;

struct Transfer {
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{nullptr, curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> error{};
  std::unique_ptr<CURL, void (*)(CURL*)> easy{curl_easy_init(), curl_easy_cleanup};
  size_t tag = 0;
  int64_t max_reply_bytes = 0;
  HttpReply reply;
};

size_t OnBody(char* bytes, size_t, size_t count, void* context) {
  Transfer& transfer = *static_cast<Transfer*>(context);
  if (std::cmp_greater(transfer.reply.body.size() + count, transfer.max_reply_bytes)) {
    transfer.reply.failure = Failure::kTooLong;
    return 0;
  }
  transfer.reply.body.append(bytes, count);
  return count;
}

size_t OnHeader(char* bytes, size_t, size_t count, void* context) {
  constexpr size_t kMaxHeaders = 1000;
  Properties& headers = static_cast<Transfer*>(context)->reply.headers;
  const std::string_view line(bytes, count);
  if (line.starts_with("HTTP/")) {
    headers.clear();
  } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    headers[ToLower(line.substr(0, colon))] = Trim(line.substr(colon + 1));
  }
  return headers.size() > kMaxHeaders ? 0 : count;
}

Failure FailureOf(CURLcode code, CURL* easy) {
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
      break;
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_SSL_CONNECT_ERROR:
      return Failure::kNotSent;
    case CURLE_OPERATION_TIMEDOUT:
      return Failure::kTimedOut;
    default:
      return Failure::kLost;
  }
  // A garbled reply counts as an unsupported protocol too.
  long sent_bytes = 0;
  curl_easy_getinfo(easy, CURLINFO_REQUEST_SIZE, &sent_bytes);
  return sent_bytes == 0 ? Failure::kRefused : Failure::kLost;
}

/// What to trust by default; empty if libcurl knows, as the system's own does.
std::string DefaultCertificates() {
  const char* known = curl_version_info(CURLVERSION_NOW)->cainfo;
  return known != nullptr && access(known, R_OK) == 0 ? "" : HostCertificates();
}

int Watch(CURL*, curl_socket_t socket, int wanted, void* context, void*) {
  const int events = static_cast<Descriptor*>(context)->get();
  epoll_event event{.events = ((wanted & CURL_POLL_IN) != 0 ? EPOLLIN : 0U) |
                              ((wanted & CURL_POLL_OUT) != 0 ? EPOLLOUT : 0U),
                    .data = {.fd = socket}};
  if (wanted == CURL_POLL_REMOVE) {
    epoll_ctl(events, EPOLL_CTL_DEL, socket, nullptr);
  } else if (epoll_ctl(events, EPOLL_CTL_ADD, socket, &event) != 0) {
    epoll_ctl(events, EPOLL_CTL_MOD, socket, &event);
  }
  return 0;
}

class CurlTransport final : public HttpTransport {
 public:
  explicit CurlTransport(HttpOptions options) : options_(std::move(options)) {
    CAULK_ASSERT(multi_ != nullptr);
    struct stat status;
    ca_is_folder_ = stat(options_.ca_bundle.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
    if (!events_.valid()) return;
    curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, Watch);
    curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, &events_);
  }

  ~CurlTransport() override {
    for (const auto& transfer : transfers_) curl_multi_remove_handle(multi_, transfer->easy.get());
    curl_multi_cleanup(multi_);
  }

  void Start(size_t tag, const HttpRequest& request) override {
    if (idle_.empty()) idle_.push_back(transfers_.emplace_back(std::make_unique<Transfer>()).get());
    Transfer& transfer = *idle_.back();
    idle_.pop_back();
    transfer.tag = tag;
    transfer.max_reply_bytes = request.max_reply_bytes;
    transfer.reply = {};
    curl_easy_reset(transfer.easy.get());
    SetOptions(transfer);
    SetRequest(transfer, request);
    CAULK_ASSERT(curl_multi_add_handle(multi_, transfer.easy.get()) == CURLM_OK);
  }

  Finished Poll(int64_t timeout_ms, int keep_connections) override {
    curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, static_cast<long>(keep_connections));
    int count = 0;
    if (events_.valid()) {
      ServeReadySockets(timeout_ms);
    } else {
      curl_multi_poll(multi_, nullptr, 0, static_cast<int>(timeout_ms), nullptr);
      curl_multi_perform(multi_, &count);
    }
    Finished finished;
    while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
      Transfer* transfer = nullptr;
      curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
      Conclude(*transfer, message->data.result);
      curl_multi_remove_handle(multi_, transfer->easy.get());
      finished.emplace_back(transfer->tag, std::move(transfer->reply));
      idle_.push_back(transfer);
    }
    return finished;
  }

 private:
  /// Unlike curl_multi_perform, it spends nothing on the transfers that only wait.
  void ServeReadySockets(int64_t timeout_ms) {
    long due_ms = -1;
    curl_multi_timeout(multi_, &due_ms);
    if (due_ms >= 0) timeout_ms = std::min<int64_t>(timeout_ms, due_ms);
    std::array<epoll_event, 256> events;
    const int ready =
        epoll_wait(events_.get(), events.data(), events.size(), static_cast<int>(timeout_ms));
    int running = 0;
    for (const epoll_event& event : std::span(events).first(std::max(ready, 0))) {
      const int kinds = ((event.events & (EPOLLIN | EPOLLHUP)) != 0 ? CURL_CSELECT_IN : 0) |
                        ((event.events & EPOLLOUT) != 0 ? CURL_CSELECT_OUT : 0) |
                        ((event.events & EPOLLERR) != 0 ? CURL_CSELECT_ERR : 0);
      curl_multi_socket_action(multi_, event.data.fd, kinds, &running);
    }
    curl_multi_socket_action(multi_, CURL_SOCKET_TIMEOUT, 0, &running);
  }

  void SetOptions(Transfer& transfer) const {
    CURL* easy = transfer.easy.get();
    curl_easy_setopt(easy, CURLOPT_PRIVATE, &transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer.error.data());
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, OnBody);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, OnHeader);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, &transfer);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, 64L << 10);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "caulk");
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, options_.connect_timeout_ms);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 16L);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, (options_.silence_timeout_ms + 999) / 1000);
    const auto set = [&](CURLoption option, const std::string& value) {
      if (!value.empty()) curl_easy_setopt(easy, option, value.c_str());
    };
    set(CURLOPT_PROXY, options_.proxy);
    set(CURLOPT_CAINFO, default_certificates_);
    set(CURLOPT_PROXY_CAINFO, default_certificates_);
    set(ca_is_folder_ ? CURLOPT_CAPATH : CURLOPT_CAINFO, options_.ca_bundle);
    set(CURLOPT_SSLCERT, options_.client_certificate);
    set(CURLOPT_SSLKEY, options_.client_key);
  }

  static void SetRequest(Transfer& transfer, const HttpRequest& request) {
    CURL* easy = transfer.easy.get();
    curl_easy_setopt(easy, CURLOPT_URL, request.url.c_str());
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request.method.c_str());
    if (request.method == "HEAD") curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    if (request.method == "POST" || request.method == "PUT") {
      curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, std::ssize(request.body));
      curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request.body.empty() ? "" : &request.body[0]);
    }
    if (request.is_slow) curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, 15L * 60);
    if (request.accept_gzip) curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
    if (request.at_most_once) curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, 1L);
    curl_slist* headers = curl_slist_append(nullptr, "Expect:");
    for (const auto& [name, value] : request.headers) {
      headers = curl_slist_append(headers, (name + ": " + value).c_str());
    }
    transfer.headers.reset(headers);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
  }

  static void Conclude(Transfer& transfer, CURLcode code) {
    HttpReply& reply = transfer.reply;
    if (code == CURLE_OK) {
      long status = 0;
      curl_easy_getinfo(transfer.easy.get(), CURLINFO_RESPONSE_CODE, &status);
      reply.status = static_cast<int>(status);
    } else if (reply.failure == Failure::kTooLong) {
      reply.cause = fmt::format("the reply is longer than {} bytes", transfer.max_reply_bytes);
    } else {
      reply.failure = FailureOf(code, transfer.easy.get());
      reply.cause = transfer.error[0] != '\0' ? transfer.error.data() : curl_easy_strerror(code);
    }
  }

  HttpOptions options_;
  const std::string default_certificates_ = DefaultCertificates();
  bool ca_is_folder_ = false;
  Descriptor events_{epoll_create1(EPOLL_CLOEXEC)};  ///< Not valid where the kernel forbids it.
  CURLM* multi_ = curl_multi_init();
  std::vector<std::unique_ptr<Transfer>> transfers_;
  std::vector<Transfer*> idle_;
};

std::unique_ptr<HttpTransport> Open(const HttpOptions& options) {
  static const CURLcode kInitialized = curl_global_init(CURL_GLOBAL_DEFAULT);
  CAULK_ASSERT(kInitialized == CURLE_OK);
  return std::make_unique<CurlTransport>(options);
}

}  // namespace

CAULK_MODULE(HttpApi, {.open = &Open});

}  // namespace caulk::storage
