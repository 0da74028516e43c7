#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "caulk/storage.h"

namespace caulk::storage {

/// The value of the first of these keys that has one; else empty.
std::string Setting(const Properties& properties, std::initializer_list<std::string_view> keys);

/// A setting in any of PyIceberg's spellings of true and false; kConfig for anything else.
Result<bool> BoolSetting(const Properties& properties, std::string_view key, bool fallback);

/// A number from 0 to a billion; kConfig for anything else.
Result<double> NumberSetting(const Properties& properties, std::string_view key, double fallback);

/// The value of the first of these environment variables that has one; else empty.
std::string Variable(std::initializer_list<const char*> names);

/// Sets each of `stronger` in `properties`.
void Override(Properties& properties, const Properties& stronger);

/// Percent-encodes all but RFC 3986's unreserved characters, and those in `keep`.
std::string UrlEncode(std::string_view text, std::string_view keep = {});
std::string UrlDecode(std::string_view text);

/// Where the '@' after a URL's user and password is, in the text that follows its "://"; or npos.
size_t FindLoginEnd(std::string_view text);

/// A URL that can be stored and used again: without its password, and without query parameters
/// that may be secret. For a message, use WithoutSecrets.
std::string StorableUrl(std::string_view url);

/// Whether a setting of this name may hold a secret.
bool IsSecret(std::string_view key);

}  // namespace caulk::storage
