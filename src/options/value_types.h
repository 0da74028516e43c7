#pragma once

// The types of options' values. Each owns its parsing, range, emptiness and secrecy, and is made
// from the member that it sets.

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "options/request.h"
#include "options/vocabulary.h"

namespace caulk::options {

/// One value as it was given.
struct Value {
  std::string text;
  /// Of a pair. Where it is absent, the pair is split from `text` at the first `=`.
  std::optional<std::string> key;
};

/// What a front end must collect for an option.
enum class Shape {
  kSwitch,
  kText,
  kInteger,
  kNumber,
  kTexts,     ///< Repeatable.
  kPairs,     ///< Repeatable, each with a key.
  kSettings,  ///< Pairs, which in Python may nest.
  kTime,      ///< Text, for which Python also takes a date, a datetime or a timedelta.
};

struct ValueType {
  Shape shape;
  std::string wanted;  ///< Completes "--flag takes ...".

  /// Sets the member, or returns false for a value that is not as wanted. It never gets an empty
  /// value, and a pair always has its key.
  std::function<Result<bool>(const Value&, const Vocabulary&, Request&)> store;

  /// The value without its secrets. Null for a type that holds none: only then may an error
  /// repeat the value.
  std::string (*redact)(const Value&) = nullptr;

  /// Whether a list of no values is allowed. For a selection it is not: it would mean everything.
  bool allows_no_values = false;

  bool has_keys() const { return shape == Shape::kPairs || shape == Shape::kSettings; }
  bool repeatable() const { return shape == Shape::kTexts || has_keys(); }
};

/// Where a value goes: one member, or one in each struct that the option's commands keep it in.
template <typename T>
class Member {
 public:
  template <typename... Parts>
  Member(T Parts::*... members)
      : find_([=](Request& request) {
          T* found = nullptr;
          ((found = found != nullptr ? found : FindIn(request, members)), ...);
          return found;
        }) {}

  T& operator()(Request& request) const {
    T* member = find_(request);
    CAULK_ASSERT(member != nullptr);
    return *member;
  }

 private:
  template <typename Part>
  static T* FindIn(Request& request, T Part::* member) {
    Part* part = request.Find<Part>();
    return part != nullptr ? &(part->*member) : nullptr;
  }

  std::function<T*(Request&)> find_;
};

ValueType TurnsOn(const Member<bool>& member);
ValueType TurnsOff(const Member<bool>& member);

ValueType Text(const Member<std::string>& member);
ValueType Paths(const Member<std::vector<std::string>>& member);
ValueType Choice(const Member<std::string>& member, const std::vector<std::string>& choices);

/// A URL or a path, whose password and query are secret.
ValueType Location(const Member<std::string>& member);
ValueType Locations(const Member<std::vector<std::string>>& member);

ValueType Count(const Member<int>& member, int most);
ValueType PositiveNumber(const Member<double>& member);
ValueType Percentage(const Member<double>& member);
ValueType SnapshotId(const Member<std::optional<int64_t>>& member);

/// A snapshot id, a time, a duration before now, or a branch.
ValueType Since(const Member<std::optional<int64_t>>& snapshot_id,
                const Member<std::optional<int64_t>>& time_ms, const Member<std::string>& branch);

ValueType Amount(const Member<std::optional<int64_t>>& member);
ValueType Size(const Member<std::optional<int64_t>>& member);
ValueType Period(const Member<int64_t>& member);
ValueType Period(const Member<std::optional<int64_t>>& member);

/// A time, or a duration from now.
ValueType Until(const Member<std::optional<int64_t>>& member);

ValueType SeverityName(const Member<Severity>& member);
ValueType DepthName(const Member<Depth>& member);

/// Names or codes, with commas between them.
ValueType FindingNames(const Member<std::vector<FindingKind>>& member);

ValueType PartitionValues(const Member<std::vector<std::pair<std::string, std::string>>>& member);
ValueType PrefixMappings(const Member<std::vector<PrefixMapping>>& member);

/// Catalog and storage settings. Each is secret unless its key is known to be harmless.
ValueType Settings(const Member<Properties>& member);

/// The one setting that has this key.
ValueType SecretSetting(const Member<Properties>& member, const std::string& key);

}  // namespace caulk::options
