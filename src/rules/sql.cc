#include "rules/sql.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/text.h"
#include "iceberg/value.h"

namespace caulk::rules {
namespace {

using iceberg::TypeId;

constexpr size_t kMaxLiteralBytes = 256;

/// Those that Spark, Trino, DuckDB or PyIceberg does not take for a column's name.
constexpr std::string_view kReservedWords =
    " all alter analyse analyze and anti any array as asc asof asymmetric at authorization between "
    "binary both by case cast check collate collation column concurrently constraint create cross "
    "cube current_catalog current_date current_path current_role current_schema current_time "
    "current_timestamp current_user deallocate default deferrable delete desc describe distinct do "
    "drop else end escape except execute exists extract false fetch for foreign freeze from full "
    "glob grant group grouping having ilike in initially inner insert intersect interval into is "
    "isnull join lambda lateral leading left like limit listagg localtime localtimestamp nan "
    "natural normalize not notnull null offset on only or order outer overlaps pivot placing "
    "positional prepare primary qualify recursive references returning right rollup select semi "
    "session_user show similar skip some summarize symmetric table tablesample then to trailing "
    "trim true uescape union unique unnest unpack unpivot user using values variadic verbose when "
    "where window with ";

/// A backslash is an escape in some dialects, Spark expands `${name}` even within quotes, and the
/// others would not survive a terminal.
bool IsAwkward(std::string_view text) {
  return text.find('\\') != text.npos || text.find("${") != text.npos || ForTerminal(text) != text;
}

std::optional<std::string> Identifier(std::string_view name) {
  if (name.empty() || IsAwkward(name)) return std::nullopt;
  const std::string lower = ToLower(name);
  const bool is_plain =
      lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == std::string::npos &&
      lower[0] > '9' && kReservedWords.find(" " + lower + " ") == std::string_view::npos;
  return is_plain ? std::string(name) : '"' + ReplaceAll(std::string(name), "\"", "\"\"") + '"';
}

std::optional<std::string> StringLiteral(std::string_view text) {
  if (!IsUtf8(text)) return std::nullopt;
  std::string out = "'";
  bool is_joined = false;
  while (!text.empty()) {
    const std::string_view character = text.substr(0, Utf8CharLength(text));
    text.remove_prefix(character.size());
    if (!IsAwkward(character) && !(character == "$" && text.starts_with('{'))) {
      out += character == "'" ? "''" : character;
      continue;
    }
    if (character.size() > 1) return std::nullopt;  // Spark's chr stops at one byte.
    out += fmt::format("' || chr({}) || '", int{character[0]});
    is_joined = true;
  }
  return is_joined ? "(" + out + "')" : out + "'";
}

/// A float is spelled as the double that equals it, since engines compare in either type.
std::string RealLiteral(const iceberg::Type& type, double value) {
  if (!std::isfinite(value)) {
    return fmt::format("CAST('{}' AS {})",
                       std::isnan(value) ? "NaN"
                       : value < 0       ? "-Infinity"
                                         : "Infinity",
                       type.id == TypeId::kFloat ? "REAL" : "DOUBLE");
  }
  const std::string digits = fmt::format("{}", value);
  return digits.find('e') == std::string::npos ? digits + "e0" : digits;
}

std::optional<std::string> IntegerLiteral(const iceberg::Type& type, Int128 value) {
  constexpr int kFirstDay = -719'162;  // The years 1 to 9999.
  constexpr int kLastDay = 2'932'896;
  const auto quoted_if = [&](Int128 number, Int128 first, Int128 last) {
    const std::string text = "'" + iceberg::FormatValue(type, value) + "'";
    return number >= first && number <= last ? std::optional(text) : std::nullopt;
  };
  switch (type.id) {
    case TypeId::kDate:
      return quoted_if(value, kFirstDay, kLastDay);
    case TypeId::kTimestamp:
      return quoted_if(iceberg::FloorDivide(value, TicksPerDay(type)), kFirstDay, kLastDay);
    case TypeId::kTime:
      return quoted_if(value, 0, TicksPerDay(type) - 1);
    case TypeId::kDecimal:
      if (const Int128 limit = iceberg::PowerOfTen(std::min(type.width, 38));
          value <= -limit || value >= limit) {
        return std::nullopt;
      }
      [[fallthrough]];
    default:
      return iceberg::FormatValue(type, value);
  }
}

}  // namespace

std::optional<std::string> SqlName(const iceberg::TableModel& table, const iceberg::Field& column) {
  if (!column.parent_id) return Identifier(column.name);
  const iceberg::Field* parent = table.metadata().current_schema().Find(*column.parent_id);
  if (parent == nullptr || parent->depth >= column.depth ||
      !column.name.starts_with(parent->name + ".")) {
    return std::nullopt;
  }
  const std::optional<std::string> start = SqlName(table, *parent);
  const std::optional<std::string> end = Identifier(column.name.substr(parent->name.size() + 1));
  return start && end ? std::optional(*start + "." + *end) : std::nullopt;
}

std::optional<std::string> SqlLiteral(const iceberg::Type& type, const Scalar& value) {
  if (const auto* integer = std::get_if<Int128>(&value)) return IntegerLiteral(type, *integer);
  if (const auto* real = std::get_if<double>(&value)) return RealLiteral(type, *real);
  const auto* bytes = std::get_if<std::string_view>(&value);
  if (bytes == nullptr || bytes->size() > kMaxLiteralBytes) return std::nullopt;
  if (type.id == TypeId::kString) return StringLiteral(*bytes);
  if (type.id != TypeId::kUuid) return "X'" + ToHex(*bytes) + "'";
  return bytes->size() == 16 ? std::optional("'" + UuidText(*bytes) + "'") : std::nullopt;
}

}  // namespace caulk::rules
