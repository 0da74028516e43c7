#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace caulk {

/// Lower-cases ASCII letters and leaves every other byte alone.
std::string ToLower(std::string_view text);
bool EqualsIgnoreCase(std::string_view a, std::string_view b);
std::string_view Trim(std::string_view text);

/// Without the byte order mark that some editors put first.
std::string_view WithoutBom(std::string_view text);

/// Removes and returns what comes before the first `separator`, which goes too. All, if it has
/// none.
std::string_view TakeUntil(std::string_view& text, char separator);

std::string ReplaceAll(std::string text, std::string_view from, std::string_view to);

/// The whole text as a decimal integer, or nothing.
std::optional<int64_t> ParseInt(std::string_view text);

std::string ToHex(std::string_view bytes);

/// Sixteen bytes as 8-4-4-4-12 hexadecimal digits.
std::string UuidText(std::string_view bytes);

/// The first UUID in a text, in that spelling and in lower case; empty if it has none.
std::string_view FindUuidIn(std::string_view text);

/// The length of the well-formed UTF-8 character that `text` starts with, or 0.
size_t Utf8CharLength(std::string_view text);
/// The number of one well-formed UTF-8 character.
uint32_t CodePoint(std::string_view character);

bool IsUtf8(std::string_view text);

/// 1234567 as "1,234,567".
std::string WithCommas(int64_t number);

/// "1 file" or "2,000 files". `plural` defaults to the noun with an "s".
std::string Plural(int64_t count, std::string_view noun, std::string_view plural = {});

/// Such as "1.2 GiB".
std::string ByteSize(int64_t bytes);

}  // namespace caulk
