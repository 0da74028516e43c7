// Signature Version 4. libcurl has its own, but before 8.3 it mis-signs queries and unusual keys.

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "base/error.h"
#include "base/text.h"
#include "storage/aws.h"
#include "storage/settings.h"

namespace caulk::storage {
namespace {

const unsigned char* Bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string Digest(const EVP_MD* algorithm, std::string_view bytes) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> out;
  unsigned int size = 0;
  EVP_Digest(bytes.data(), bytes.size(), out.data(), &size, algorithm, nullptr);
  return {out.begin(), out.begin() + size};
}

std::string Timestamp(int64_t now_ms) {
  const time_t seconds = now_ms / 1000;
  tm parts;
  std::array<char, 32> text;
  return {text.data(),
          strftime(text.data(), text.size(), "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &parts))};
}

std::string CanonicalQuery(std::string_view query) {
  std::vector<std::pair<std::string_view, std::string_view>> parameters;
  while (!query.empty()) {
    const std::string_view parameter = TakeUntil(query, '&');
    const std::string_view name = parameter.substr(0, parameter.find('='));
    parameters.emplace_back(name, parameter.substr(std::min(parameter.size(), name.size() + 1)));
  }
  std::ranges::sort(parameters);
  std::string text;
  for (const auto& [name, value] : parameters) {
    text += fmt::format("{}{}={}", text.empty() ? "" : "&", name, value);
  }
  return text;
}

/// Trimmed, with each run of spaces as one.
std::string CanonicalValue(std::string_view value) {
  std::string text(Trim(value));
  const auto are_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
  text.erase(std::ranges::unique(text, are_spaces).begin(), text.end());
  return text;
}

/// The key changes only with the day, and takes four of a signature's five HMACs.
const std::string& SigningKey(const std::string& secret, const std::string& scope) {
  thread_local std::string made_for;
  thread_local std::string key;
  if (std::string wanted = scope + secret; wanted != made_for) {
    made_for = std::move(wanted);
    key = "AWS4" + secret;
    for (size_t start = 0; start < scope.size();) {
      const size_t end = std::min(scope.find('/', start), scope.size());
      key = HmacSha256(key, scope.substr(start, end - start));
      start = end + 1;
    }
  }
  return key;
}

}  // namespace

void SignAwsRequest(HttpRequest& request, const AwsKeys& keys, std::string_view region,
                    std::string_view service, int64_t now_ms) {
  if (keys.access_key_id.empty()) return;
  std::string_view rest = request.url;
  rest.remove_prefix(std::min(rest.size(), rest.find("://") + 3));
  const std::string_view host = rest.substr(0, rest.find_first_of("/?"));
  rest.remove_prefix(host.size());
  const std::string_view path = rest.substr(0, rest.find('?'));
  const std::string_view query = rest.substr(std::min(rest.size(), path.size() + 1));

  const std::string time = Timestamp(now_ms);
  const std::string payload = ToHex(Digest(EVP_sha256(), request.body));
  Properties& headers = request.headers;
  headers["host"] = host;
  headers["x-amz-date"] = time;
  headers["x-amz-content-sha256"] = payload;
  if (!keys.session_token.empty()) headers["x-amz-security-token"] = keys.session_token;

  // Every service but S3 encodes the path a second time.
  std::string canonical = fmt::format("{}\n{}{}\n{}\n", request.method,
                                      service == "s3" ? std::string(path) : UrlEncode(path, "/"),
                                      path.empty() ? "/" : "", CanonicalQuery(query));
  std::string names;
  for (const auto& [name, value] : headers) {
    if (name == "user-agent" || value.empty()) continue;
    canonical += fmt::format("{}:{}\n", name, CanonicalValue(value));
    names += (names.empty() ? "" : ";") + name;
  }
  canonical += fmt::format("\n{}\n{}", names, payload);

  const std::string scope = fmt::format("{:.8}/{}/{}/aws4_request", time, region, service);
  const std::string signature = HmacSha256(SigningKey(keys.secret_access_key, scope),
                                           fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope,
                                                       ToHex(Digest(EVP_sha256(), canonical))));
  headers["authorization"] =
      fmt::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                  keys.access_key_id, scope, names, ToHex(signature));
}

std::string Base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), Bytes(bytes),
                              static_cast<int>(bytes.size())));
  return text;
}

std::string HmacSha256(std::string_view key, std::string_view text) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> out;
  unsigned int size = 0;
  HMAC(EVP_sha256(), Bytes(key), static_cast<int>(key.size()), Bytes(text), text.size(), out.data(),
       &size);
  return {out.begin(), out.begin() + size};
}

std::string Md5(std::string_view bytes) { return Digest(EVP_md5(), bytes); }

}  // namespace caulk::storage
