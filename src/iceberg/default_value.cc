#include "iceberg/default_value.h"

#include <regex.h>

#include "formats/json.h"
#include "iceberg/schema.h"

namespace caulk::iceberg {
namespace {

bool Matches(const formats::Json& value, const std::string& pattern) {
  regex_t compiled;
  if (!value.is_string()) return false;
  CAULK_ASSERT(regcomp(&compiled, ("^" + pattern + "$").c_str(), REG_EXTENDED | REG_NOSUB) == 0);
  const bool matches = regexec(&compiled, value.get<std::string>().c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return matches;
}

}  // namespace

bool IsValueOf(const formats::Json& value, std::string_view type_name) {
  const std::string date = "[-+]?[0-9]{4,}-[0-9]{2}-[0-9]{2}";
  const std::string time = "[0-9]{2}:[0-9]{2}(:[0-9]{2}(\\.[0-9]{0,9})?)?";
  const bool is_long =
      value.is_number_integer() && !(value.is_number_unsigned() && value > uint64_t{INT64_MAX});
  const size_t length = formats::TextOf(value).size();
  switch (const Type type = ParsePrimitiveType(type_name); type.id) {
    case TypeId::kBoolean:
      return value.is_boolean();
    case TypeId::kInt:
      return is_long && std::in_range<int32_t>(value.get<int64_t>());
    case TypeId::kLong:
      return is_long;
    case TypeId::kFloat:
    case TypeId::kDouble:
      return value.is_number();
    case TypeId::kDecimal:
      return Matches(value, type.scale == 0
                                ? "[-+]?[0-9]+(\\.?|[.0-9]*[eE][-+]?[0-9]+)"
                                : fmt::format("[-+]?[0-9]*(\\.[0-9]{{{}}}|[.0-9]*[eE][-+]?[0-9]+)",
                                              type.scale));
    case TypeId::kDate:
      return Matches(value, date);
    case TypeId::kTime:
      return Matches(value, time);
    case TypeId::kTimestamp:
      return Matches(value, date + "[Tt]" + time + (type.with_zone ? "([Zz]|[-+]00(:00)?)" : ""));
    case TypeId::kString:
      return value.is_string();
    case TypeId::kUuid:
      return length == 36 && Matches(value, "[-0-9a-fA-F]*");
    case TypeId::kFixed:
      return length == size_t{2} * type.width && Matches(value, "[0-9a-fA-F]*");
    case TypeId::kBinary:
      return length % 2 == 0 && Matches(value, "[0-9a-fA-F]*");
    default:
      return !value.is_null();
  }
}

}  // namespace caulk::iceberg
