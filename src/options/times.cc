#include "options/times.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <optional>
#include <utility>

#include "base/text.h"

namespace caulk::options {
namespace {

constexpr int64_t kSecond = 1000;
constexpr int64_t kMinute = 60 * kSecond;
constexpr int64_t kHour = 60 * kMinute;
constexpr int64_t kDay = 24 * kHour;
constexpr double kLongest = 10'000 * 366 * kDay;  // So that no time overflows by adding one.

constexpr std::string_view kDigits = "0123456789";
constexpr std::pair<std::string_view, int64_t> kUnits[] = {
    {"ms", 1}, {"s", kSecond}, {"m", kMinute}, {"h", kHour}, {"d", kDay}, {"w", 7 * kDay}};

std::string_view TakeAll(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

bool Take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

/// Exactly so many digits, and a number below `limit`.
std::optional<int> TakeNumber(std::string_view& text, size_t digits, int limit) {
  std::string_view start = text.substr(0, digits);
  const std::optional<int64_t> number = ParseInt(TakeAll(start, kDigits));
  if (text.size() < digits || !start.empty() || !number || *number >= limit) return std::nullopt;
  text.remove_prefix(digits);
  return static_cast<int>(*number);
}

std::optional<int64_t> ReadDuration(std::string_view text) {
  double total = 0;
  do {
    const std::string_view digits = TakeAll(text, "0123456789.");
    double number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    const auto* unit = std::ranges::find_if(
        kUnits, [&](const auto& candidate) { return text.starts_with(candidate.first); });
    if (error != std::errc() || end != digits.end() || unit == std::end(kUnits)) {
      return std::nullopt;
    }
    text.remove_prefix(unit->first.size());
    total += number * static_cast<double>(unit->second);
  } while (!text.empty());
  return total <= kLongest ? std::optional<int64_t>(std::llround(total)) : std::nullopt;
}

std::optional<int64_t> TakeDate(std::string_view& text) {
  const std::optional<int> year = TakeNumber(text, 4, 10'000);
  const std::optional<int> month = Take(text, "-") ? TakeNumber(text, 2, 13) : std::nullopt;
  const std::optional<int> day = Take(text, "-") ? TakeNumber(text, 2, 32) : std::nullopt;
  if (!year || !month || !day) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(*year) / *month / *day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() * kDay;
}

std::optional<int64_t> TakeClock(std::string_view& text) {
  const std::optional<int> hour = TakeNumber(text, 2, 24);
  const std::optional<int> minute = Take(text, ":") ? TakeNumber(text, 2, 60) : std::nullopt;
  if (!hour || !minute) return std::nullopt;
  int64_t ms = *hour * kHour + *minute * kMinute;
  if (!Take(text, ":")) return ms;
  const std::optional<int> second = TakeNumber(text, 2, 60);
  if (!second) return std::nullopt;
  ms += *second * kSecond;
  if (!Take(text, ".")) return ms;
  std::string fraction(TakeAll(text, kDigits));
  if (fraction.empty()) return std::nullopt;
  fraction.resize(3, '0');
  return ms + ParseInt(fraction).value_or(0);
}

/// How far a zone is ahead of UTC.
std::optional<int64_t> ReadZone(std::string_view text) {
  text = Trim(text);
  if (text.empty() || text == "Z" || text == "UTC") return 0;
  const bool behind = Take(text, "-");
  if (!behind && !Take(text, "+")) return std::nullopt;
  const std::optional<int> hours = TakeNumber(text, 2, 24);
  const std::optional<int> minutes = Take(text, ":") || !text.empty() ? TakeNumber(text, 2, 60) : 0;
  if (!hours || !minutes || !text.empty()) return std::nullopt;
  return (behind ? -1 : 1) * (*hours * kHour + *minutes * kMinute);
}

std::optional<int64_t> ReadTime(std::string_view text) {
  const std::optional<int64_t> date = TakeDate(text);
  if (!date || text.empty()) return date;
  if (!Take(text, "T") && !Take(text, " ")) return std::nullopt;
  const std::optional<int64_t> clock = TakeClock(text);
  const std::optional<int64_t> zone = ReadZone(text);
  return clock && zone ? std::optional(*date + *clock - *zone) : std::nullopt;
}

}  // namespace

Result<int64_t> ParseDuration(std::string_view text) {
  if (const std::optional<int64_t> ms = ReadDuration(text)) return *ms;
  return Fail(ErrorKind::kUsage, "'{}' is not a duration, such as 90s, 15m, 24h or 7d", text);
}

Result<int64_t> ParseTime(std::string_view text) {
  if (const std::optional<int64_t> ms = ReadTime(text)) return *ms;
  return Fail(ErrorKind::kUsage, "'{}' is not a time, such as 2026-03-14 or 2026-03-14T09:30:00Z",
              text);
}

}  // namespace caulk::options
