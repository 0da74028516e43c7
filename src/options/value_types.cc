#include "options/value_types.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/escape.h"
#include "base/system.h"
#include "base/text.h"
#include "options/times.h"

namespace caulk::options {
namespace {

constexpr std::string_view kHidden = "...";
constexpr const char* kAnyText = "text that is not empty";

std::optional<double> ParsePositive(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const bool whole = error == std::errc() && end == text.end();
  return whole && std::isfinite(number) && number > 0 ? std::optional(number) : std::nullopt;
}

bool LooksLikeTime(std::string_view text) {
  return text.find_first_of("0123456789+-") == 0 || text == "now" || text == "today" ||
         text == "yesterday";
}

std::string JoinPair(const Value& pair) { return *pair.key + "=" + pair.text; }

/// Any setting may be a secret, so only those known to be none are shown.
std::string RedactSetting(const Value& setting) {
  constexpr std::array<std::string_view, 14> kHarmlessEndings = {
      "type",  "uri",    "warehouse", "endpoint", "region", "-name",      "-enabled",
      "scope", "prefix", "role-arn",  "host",     "-style", "addressing", "style-access"};
  const std::string& key = *setting.key;
  const bool harmless = !ToLower(key).starts_with("header.") &&
                        std::ranges::any_of(kHarmlessEndings, [&](std::string_view ending) {
                          return key.ends_with(ending);
                        });
  return harmless ? WithoutSecrets(JoinPair(setting)) : fmt::format("{}={}", key, kHidden);
}

/// KB and the like are powers of 1,000, and KiB and the like of 1,024.
std::optional<int64_t> ParseSize(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> number = ParsePositive(text.substr(0, digits));
  const std::string unit = ToLower(Trim(text.substr(digits)));
  const size_t power = unit.empty() ? 0 : std::string_view("kmgtp").find(unit[0]) + 1;
  const std::string_view ending = std::string_view(unit).substr(power > 0 ? 1 : 0);
  const bool is_binary = power > 0 && (ending == "ib" || ending == "i");
  if (!number || !(is_binary || ending.empty() || ending == "b")) return std::nullopt;
  const double bytes = *number * std::pow(is_binary ? 1024 : 1000, power);
  return bytes < 0x1p62 ? std::optional(static_cast<int64_t>(bytes)) : std::nullopt;
}

template <typename T>
ValueType PeriodIn(const Member<T>& member) {
  return {Shape::kTime, "a duration such as 90m, 12h or 30d",
          [=](const Value& value, const Vocabulary&, Request& request) {
            const Result<int64_t> period = value.text == "0" ? 0 : ParseDuration(value.text);
            if (period.ok()) member(request) = *period;
            return period.ok();
          }};
}

ValueType Switch(const Member<bool>& member, bool when_given) {
  return {Shape::kSwitch, "no value", [=](const Value&, const Vocabulary&, Request& request) {
            member(request) = when_given;
            return true;
          }};
}

}  // namespace

ValueType TurnsOn(const Member<bool>& member) { return Switch(member, true); }
ValueType TurnsOff(const Member<bool>& member) { return Switch(member, false); }

ValueType Text(const Member<std::string>& member) {
  return {Shape::kText, kAnyText, [=](const Value& value, const Vocabulary&, Request& request) {
            member(request) = value.text;
            return true;
          }};
}

ValueType Paths(const Member<std::vector<std::string>>& member) {
  return {Shape::kTexts, "one path or several",
          [=](const Value& value, const Vocabulary&, Request& request) {
            member(request).push_back(value.text);
            return true;
          }};
}

ValueType Choice(const Member<std::string>& member, const std::vector<std::string>& choices) {
  std::string wanted = choices.front();
  for (size_t i = 1; i < choices.size(); ++i) {
    wanted += (i + 1 < choices.size() ? ", " : " or ") + choices[i];
  }
  return {Shape::kText, wanted, [=](const Value& value, const Vocabulary&, Request& request) {
            member(request) = value.text;
            return std::ranges::find(choices, value.text) != choices.end();
          }};
}

ValueType Location(const Member<std::string>& member) {
  ValueType type = Text(member);
  type.redact = [](const Value& value) { return WithoutSecrets(value.text); };
  return type;
}

ValueType Locations(const Member<std::vector<std::string>>& member) {
  ValueType type = Paths(member);
  type.redact = [](const Value& value) { return WithoutSecrets(value.text); };
  return type;
}

ValueType Count(const Member<int>& member, int most) {
  return {Shape::kInteger, fmt::format("1 to {}", most),
          [=](const Value& value, const Vocabulary&, Request& request) {
            const int64_t count = ParseInt(value.text).value_or(0);
            member(request) = static_cast<int>(count);
            return count >= 1 && count <= most;
          }};
}

ValueType PositiveNumber(const Member<double>& member) {
  return {Shape::kNumber, "a number above 0",
          [=](const Value& value, const Vocabulary&, Request& request) {
            const std::optional<double> number = ParsePositive(value.text);
            member(request) = number.value_or(0);
            return number.has_value();
          }};
}

ValueType Percentage(const Member<double>& member) {
  return {Shape::kNumber, "a percentage above 0, up to 100",
          [=](const Value& value, const Vocabulary&, Request& request) {
            std::string_view text = value.text;
            if (text.ends_with('%')) text.remove_suffix(1);
            const std::optional<double> percent = ParsePositive(text);
            member(request) = percent.value_or(0);
            return percent && *percent <= 100;
          }};
}

ValueType SnapshotId(const Member<std::optional<int64_t>>& member) {
  return {Shape::kInteger, "a snapshot id",
          [=](const Value& value, const Vocabulary&, Request& request) {
            member(request) = ParseInt(value.text);
            return member(request).has_value();
          }};
}

ValueType Since(const Member<std::optional<int64_t>>& snapshot_id,
                const Member<std::optional<int64_t>>& time_ms, const Member<std::string>& branch) {
  return {Shape::kTime,
          "a snapshot id, a time such as 24h, 7d or 2026-03-14, or a branch (as branch:NAME if it "
          "looks like a time)",
          [=](const Value& value, const Vocabulary&, Request& request) {
            constexpr std::string_view kBranch = "branch:";
            const std::string& text = value.text;
            if (const std::optional<int64_t> id = ParseInt(text)) {
              snapshot_id(request) = id;
            } else if (const Result<int64_t> ago = ParseDuration(text); ago.ok()) {
              time_ms(request) = NowMs() - *ago;
            } else if (const Result<int64_t> time = ParseTime(text); time.ok()) {
              time_ms(request) = *time;
            } else {
              branch(request) = text.substr(text.starts_with(kBranch) ? kBranch.size() : 0);
              return !branch(request).empty() && !LooksLikeTime(text);
            }
            return true;
          }};
}

ValueType Amount(const Member<std::optional<int64_t>>& member) {
  return {Shape::kInteger, "a whole number above 0",
          [=](const Value& value, const Vocabulary&, Request& request) {
            member(request) = ParseInt(value.text);
            return member(request) > 0;
          }};
}

ValueType Size(const Member<std::optional<int64_t>>& member) {
  return {Shape::kTime, "a size such as 500MB or 2GiB",
          [=](const Value& value, const Vocabulary&, Request& request) {
            member(request) = ParseSize(value.text);
            return member(request) > 0;
          }};
}

ValueType Period(const Member<int64_t>& member) { return PeriodIn(member); }
ValueType Period(const Member<std::optional<int64_t>>& member) { return PeriodIn(member); }

ValueType Until(const Member<std::optional<int64_t>>& member) {
  return {Shape::kTime, "a date such as 2027-03-14, or a duration such as 30d",
          [=](const Value& value, const Vocabulary&, Request& request) {
            if (const Result<int64_t> ahead = ParseDuration(value.text); ahead.ok()) {
              member(request) = NowMs() + *ahead;
            } else if (const Result<int64_t> time = ParseTime(value.text); time.ok()) {
              member(request) = *time;
            }
            return member(request).has_value();
          }};
}

ValueType SeverityName(const Member<Severity>& member) {
  return {Shape::kText, "error or warning",
          [=](const Value& value, const Vocabulary&, Request& request) {
            member(request) = value.text == "warning" ? Severity::kWarning : Severity::kError;
            return value.text == "warning" || value.text == "error";
          }};
}

ValueType DepthName(const Member<Depth>& member) {
  return {Shape::kText, "metadata, sizes, footers or data",
          [=](const Value& value, const Vocabulary& vocabulary, Request& request) {
            const std::optional<Depth> depth = vocabulary.parse_depth(value.text);
            if (depth) member(request) = *depth;
            return depth.has_value();
          }};
}

ValueType FindingNames(const Member<std::vector<FindingKind>>& member) {
  return {Shape::kTexts, "one finding's name or several",
          [=](const Value& value, const Vocabulary& vocabulary, Request& request) -> Result<bool> {
            std::string_view names = value.text;
            for (size_t comma = 0; comma != names.npos; names.remove_prefix(comma + 1)) {
              comma = names.find(',');
              CAULK_ASSIGN(const FindingInfo* info,
                           FindKind(Trim(names.substr(0, comma)), vocabulary));
              member(request).push_back(info->kind);
            }
            return true;
          }};
}

ValueType PartitionValues(const Member<std::vector<std::pair<std::string, std::string>>>& member) {
  return {Shape::kPairs, "FIELD=VALUE",
          [=](const Value& value, const Vocabulary&, Request& request) {
            member(request).emplace_back(*value.key, value.text);
            return true;
          }};
}

ValueType PrefixMappings(const Member<std::vector<PrefixMapping>>& member) {
  return {.shape = Shape::kPairs,
          .wanted = "OLD=NEW",
          .store =
              [=](const Value& value, const Vocabulary&, Request& request) {
                member(request).push_back({*value.key, value.text});
                return true;
              },
          .redact =
              [](const Value& value) {
                // What follows an `=` in the old prefix's query is still that query.
                if (value.key->find('?') != std::string::npos) {
                  return fmt::format("{}={}", WithoutSecrets(*value.key), kHidden);
                }
                return WithoutSecrets(*value.key) + "=" + WithoutSecrets(value.text);
              },
          .allows_no_values = true};
}

ValueType Settings(const Member<Properties>& member) {
  return {.shape = Shape::kSettings,
          .wanted = "KEY=VALUE",
          .store =
              [=](const Value& value, const Vocabulary&, Request& request) {
                member(request)[*value.key] = value.text;
                return true;
              },
          .redact = RedactSetting,
          .allows_no_values = true};
}

ValueType SecretSetting(const Member<Properties>& member, const std::string& key) {
  return {.shape = Shape::kText,
          .wanted = kAnyText,
          .store =
              [=](const Value& value, const Vocabulary&, Request& request) {
                member(request)[key] = value.text;
                return true;
              },
          .redact = [](const Value&) { return std::string(kHidden); }};
}

}  // namespace caulk::options
