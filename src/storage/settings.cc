#include "storage/settings.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace caulk::storage {

std::string Setting(const Properties& properties, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    const auto found = properties.find(key);
    if (found != properties.end() && !found->second.empty()) return found->second;
  }
  return {};
}

Result<bool> BoolSetting(const Properties& properties, std::string_view key, bool fallback) {
  const std::string value = ToLower(Trim(Setting(properties, {key})));
  if (value.empty()) return fallback;
  for (const char* word : {"true", "t", "yes", "y", "on", "1"}) {
    if (value == word) return true;
  }
  for (const char* word : {"false", "f", "no", "n", "off", "0"}) {
    if (value == word) return false;
  }
  return Fail(ErrorKind::kConfig, "{} must be true or false, not '{}'", key, value);
}

Result<double> NumberSetting(const Properties& properties, std::string_view key, double fallback) {
  const std::string text(Trim(Setting(properties, {key})));
  if (text.empty()) return fallback;
  double number = -1;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr == end && number >= 0 && number <= 1e9) {
    return number;
  }
  return Fail(ErrorKind::kConfig, "{} must be a number that is not negative, not '{}'", key, text);
}

std::string Variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return {};
}

void Override(Properties& properties, const Properties& stronger) {
  for (const auto& [key, value] : stronger) properties[key] = value;
}

std::string UrlEncode(std::string_view text, std::string_view keep) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string encoded;
  encoded.reserve(text.size());
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte < 0x80 && std::isalnum(byte) != 0) || c == '-' || c == '.' || c == '_' || c == '~' ||
        keep.find(c) != std::string_view::npos) {
      encoded += c;
    } else {
      encoded += {'%', kDigits[byte >> 4], kDigits[byte & 15]};
    }
  }
  return encoded;
}

std::string UrlDecode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    if (text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16).ptr == &text[i + 1] + 2) {
      decoded += static_cast<char>(byte);
      i += 2;
    } else {
      decoded += text[i];
    }
  }
  return decoded;
}

size_t FindLoginEnd(std::string_view text) {
  constexpr size_t kNone = std::string_view::npos;
  // People leave '/', '?' and '@' unescaped in passwords, so the last '@' ends one.
  const size_t at = text.rfind('@');
  const size_t slash = text.find('/');
  const size_t colon = text.substr(0, slash).rfind(':');
  if (at < slash) return at;
  if (at == kNone || colon == kNone) return kNone;
  // But not in `host:3306/db?user=me@corp`.
  const bool is_in_query =
      text.find('@') > text.find('=', text.find('?', slash)) &&
      (text[slash - 1] == ']' || ParseInt(text.substr(colon + 1, slash - colon - 1)));
  return is_in_query ? kNone : at;
}

std::string StorableUrl(std::string_view url) {
  const size_t slashes = url.find("://");
  if (slashes == std::string_view::npos) return std::string(url);
  std::string safe(url.substr(0, slashes + 3));
  url.remove_prefix(safe.size());
  const size_t at = FindLoginEnd(url);
  const size_t colon = url.find(':');
  if (at != std::string_view::npos && colon < at) {
    safe += url.substr(0, colon);
    url.remove_prefix(at);
  }
  const std::string_view address = url.substr(0, url.find('?'));
  safe += address;
  url.remove_prefix(address.size());
  for (char separator = '?'; !url.empty();) {
    url.remove_prefix(1);
    const std::string_view parameter = url.substr(0, url.find('&'));
    url.remove_prefix(parameter.size());
    if (IsSecret(parameter.substr(0, parameter.find('=')))) continue;
    safe.append(1, std::exchange(separator, '&')).append(parameter);
  }
  return safe;
}

bool IsSecret(std::string_view key) {
  constexpr std::array kSigns = {"secret",      "token",      "pass",    "pwd",    "credential",
                                 "access-key",  "header.",    "api-key", "apikey", "account-key",
                                 "account.key", "connection", "sse.key", "private"};
  const std::string name = ToLower(key);
  return name == "sig" || name == "key" || std::ranges::any_of(kSigns, [&](const char* sign) {
           return name.find(sign) != std::string::npos;
         });
}

}  // namespace caulk::storage
