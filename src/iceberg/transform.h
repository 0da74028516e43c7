#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/scalar.h"
#include "iceberg/schema.h"

namespace caulk::iceberg {

/// The 32-bit x86 MurmurHash3 with seed 0, which the bucket transform is defined by.
int32_t Murmur3(std::string_view bytes);

/// A partition transform, bound to the type of its source column.
class Transform {
 public:
  enum class Kind { kIdentity, kBucket, kTruncate, kYear, kMonth, kDay, kHour, kVoid, kUnknown };

  Transform(std::string_view name, const Type& source);

  Kind kind() const { return kind_; }
  const Type& source_type() const { return source_; }
  Type ResultType() const;

  /// Whether the spec defines it for its source's type. An unknown transform takes any.
  bool SuitsSource() const;

  /// Whether a <= b gives T(a) <= T(b).
  bool PreservesOrder() const;
  bool IsTemporal() const { return kind_ >= Kind::kYear && kind_ <= Kind::kHour; }

  /// Null gives null. Nothing where the result is not defined, or where writers disagree on it.
  std::optional<Scalar> Apply(const Scalar& value) const;

  /// A result as partition folders spell it, such as "2026-03" for a month.
  std::string Format(const Scalar& result) const;

 private:
  std::optional<Scalar> Bucket(const Scalar& value) const;
  std::optional<Scalar> Truncate(const Scalar& value) const;
  std::optional<Scalar> Temporal(const Scalar& value) const;

  Kind kind_ = Kind::kUnknown;
  int64_t parameter_ = 0;
  Type source_;
};

}  // namespace caulk::iceberg
