#include "options/parse.h"

#include <algorithm>

#include "base/escape.h"

namespace caulk::options {
namespace {

/// False if the text has no key.
bool SplitPair(Value& value) {
  if (const size_t equals = value.text.find('='); !value.key && equals != std::string::npos) {
    value = {.text = value.text.substr(equals + 1), .key = value.text.substr(0, equals)};
  }
  return value.key && !value.key->empty();
}

/// The words that give this value again.
std::string Echo(const Option& option, const Value& value) {
  if (option.type.shape == Shape::kSwitch) return fmt::format(" {}", option.name);
  std::string shown = value.key ? *value.key + "=" + value.text : value.text;
  if (option.type.redact != nullptr) shown = option.type.redact(value);
  return shown.empty() ? "" : fmt::format(" {} {}", option.name, ForShell(shown));
}

Status Set(GivenOption& given, FrontEnd front_end, const Vocabulary& vocabulary, Request& request) {
  const Option& option = *given.option;
  const ValueType& type = option.type;
  const bool in_python = front_end == FrontEnd::kPython;
  const std::string name = in_python ? option.Keyword() : std::string(option.name);

  // An unset variable must not turn `--expect "$DIGEST"` off, or select the whole table.
  const auto is_empty = [](const Value& value) { return !value.key && value.text.empty(); };
  if (type.shape == Shape::kSwitch) {
    given.values = {Value()};
  } else if (std::ranges::any_of(given.values, is_empty) ||
             (given.values.empty() && !type.allows_no_values)) {
    return Fail(ErrorKind::kUsage, "{}: the value is empty", name);
  }

  for (Value& value : given.values) {
    // Not repeated: it may be a secret that lost its key.
    if (type.has_keys() && !SplitPair(value)) {
      return Fail(ErrorKind::kUsage, "{} takes {}", name, type.wanted);
    }
    CAULK_ASSIGN(const bool stored, type.store(value, vocabulary, request));
    if (!stored) {
      const bool repeat = !in_python && type.redact == nullptr;
      return Fail(ErrorKind::kUsage, "{} takes {}{}", name, type.wanted,
                  repeat ? fmt::format(", not '{}'", value.text) : "");
    }
    if (option.echo != nullptr) request.echo.*option.echo += Echo(option, value);
  }
  return {};
}

}  // namespace

Result<Request> ParseRequest(Command command, std::string target, std::vector<GivenOption> given,
                             FrontEnd front_end, const Vocabulary& vocabulary) {
  Request request{
      .command = command, .target = std::move(target), .library = InfoOf(command).defaults};
  for (const Option* option : OptionsOf(command, front_end)) {
    for (GivenOption& one : given) {
      if (one.option == option) CAULK_TRY(Set(one, front_end, vocabulary, request));
    }
  }
  return request;
}

}  // namespace caulk::options
