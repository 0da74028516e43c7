#pragma once

// What the row scans of the several formats share.

#include <algorithm>
#include <cmath>
#include <string>
#include <type_traits>
#include <vector>

#include "base/bytes.h"
#include "formats/avro/container.h"
#include "formats/footer_parts.h"
#include "formats/row_scan.h"

namespace caulk::formats {

inline constexpr int64_t kBatchRows = 4096;

template <typename T>
Scalar ToScalar(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return double{value};
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    return value;
  } else {
    return Int128{value};
  }
}

/// Counts one column's nulls and NaNs, and keeps its extremes.
class ColumnTally {
 public:
  void AddNulls(int64_t count) { null_count_ += count; }

  /// Adds a value that is present.
  void Add(const Scalar& value);

  /// Adds `get(i)` for each i below `count` that `is_present`.
  template <typename Get, typename IsPresent>
  void AddValues(int64_t count, Get get, IsPresent is_present) {
    using T = decltype(get(0));
    const auto is_number = [&](int64_t i) {
      if constexpr (std::is_floating_point_v<T>) {
        const bool nan = std::isnan(get(i));
        if (nan) ++nan_count_;
        return !nan;
      }
      return true;
    };
    int64_t i = 0;
    while (i < count && !(is_present(i) && is_number(i))) ++i;
    if (i == count) return;
    T min = get(i);
    T max = min;
    for (++i; i < count; ++i) {
      if (!is_present(i) || !is_number(i)) continue;
      const T value = get(i);
      if (Before(value, min)) min = value;
      if (Before(max, value)) max = value;
    }
    Add(ToScalar(min));
    Add(ToScalar(max));
  }

  /// Replaces the counts and extremes of `out`. `bytes` comes to own those that are bytes.
  void Store(const FileColumn& column, ColumnEvidence& out, std::deque<std::string>& bytes) const;

 private:
  template <typename T>
  static bool Before(const T& a, const T& b) {
    return a < b;
  }
  static bool Before(std::string_view a, std::string_view b);

  int64_t null_count_ = 0;
  int64_t nan_count_ = 0;
  Scalar min_;
  Scalar max_;
  // A tally stays in place, since the two above may point into these.
  std::string min_bytes_;
  std::string max_bytes_;
};

/// Compares eight bytes at a time, which for short strings beats a call of memcmp.
inline bool ColumnTally::Before(std::string_view a, std::string_view b) {
  const size_t common = std::min(a.size(), b.size());
  size_t i = 0;
  for (; i + 8 <= common; i += 8) {
    const auto x = LoadLittleEndian<uint64_t>(a.data() + i);
    const auto y = LoadLittleEndian<uint64_t>(b.data() + i);
    if (x != y) return __builtin_bswap64(x) < __builtin_bswap64(y);
  }
  for (; i < common; ++i) {
    if (a[i] != b[i]) return static_cast<uint8_t>(a[i]) < static_cast<uint8_t>(b[i]);
  }
  return a.size() < b.size();
}

/// One scan: the columns that it decodes, their tallies, and the batch for the caller.
class Scan {
 public:
  Scan(const ScanOptions& options, ScannedFile& out) : options_(options), out_(out) {}

  FileEvidence& evidence() { return out_.evidence; }

  /// Has the caller choose columns of `schema`.
  Status Begin(const std::shared_ptr<const FileSchema>& schema);

  bool has_chosen() const { return !chosen_.empty(); }
  bool Decodes(int column) const { return !options_.only_chosen || BatchOf(column) != nullptr; }
  ColumnTally& TallyOf(int column) { return tallies_[column]; }

  /// Where a chosen column's values go; null for the others.
  std::vector<Scalar>* BatchOf(int column) const { return batch_of_[column]; }

  /// Hands the batch to the caller, and empties it.
  Status Deliver();
  Status CheckCancelled() const;

  /// Puts the tallies into the evidence.
  void Finish(int64_t row_count);

 private:
  const ScanOptions& options_;
  ScannedFile& out_;
  std::vector<int> chosen_;
  std::vector<std::vector<Scalar>> batch_;
  std::vector<std::vector<Scalar>*> batch_of_;
  std::vector<ColumnTally> tallies_;
};

Status ScanAvro(AvroReader& reader, Scan& scan);
Status ScanOrc(const TailedFile& file, Scan& scan);
Status ScanParquet(const TailedFile& file, Scan& scan);

}  // namespace caulk::formats
