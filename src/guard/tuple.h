#pragma once

// Entries as tuples of fixed size, which can be sorted and spilled.

#include <cstdint>
#include <tuple>

#include "iceberg/effect.h"
#include "iceberg/manifest.h"
#include "iceberg/table_model.h"

namespace caulk::guard {

enum class Kind : uint8_t { kData, kPositions, kVector, kEquality, kEqualityEverywhere };

enum class Side : uint8_t { kBefore, kAfter, kBoth, kSafePermit, kUnsafePermit };

inline constexpr int64_t kNoNumber = INT64_MIN;

struct Tuple {
  uint64_t key = 0;        ///< See PathKey.
  uint64_t file = 0;       ///< Its path as it is spelled, and a vector's offset.
  uint64_t partition = 0;  ///< With the spec.
  uint64_t scope = 0;      ///< A position delete's one data file, or the equality columns; else 0.
  int64_t rows = 0;
  int64_t sequence_number = 0;
  int64_t file_sequence_number = 0;
  int64_t first_row_id = kNoNumber;  ///< kNoNumber also for fresh ones.
  uint32_t constants : 31 = 0;       ///< The partition values that readers take for columns.
  bool is_misfiled : 1 = false;      ///< Its manifest is of the other content.
  iceberg::Effect effect{};          ///< Of a permit.
  Kind kind{};
  Side side{};

  static Tuple Of(const iceberg::TableModel& table, const iceberg::ManifestEntry& entry,
                  std::optional<int64_t> first_row_id, Side side);

  /// All that describes the entry.
  auto Fields() const {
    return std::tuple(key, sequence_number, file_sequence_number, file, partition, scope, rows,
                      first_row_id, kind, is_misfiled);
  }

  bool is_equality() const { return kind >= Kind::kEquality; }

  /// What snapshot expiry knows the file by.
  uint64_t stored_file() const { return kind == Kind::kVector ? file : key; }
};

/// Hashes a few numbers, in their order.
uint64_t Mix(std::initializer_list<uint64_t> numbers);

}  // namespace caulk::guard
