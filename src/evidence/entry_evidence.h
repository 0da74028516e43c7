#pragma once

// All that is known of one entry's file, as plain data for the rules.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "evidence/binding.h"
#include "findings/record.h"
#include "formats/puffin/deletion_vector.h"

namespace caulk::evidence {

/// The partition values of a file's rows, for a transform whose extremes do not tell them.
struct RowPartitions {
  std::optional<Scalar> first;
  std::optional<Scalar> other;  ///< One that differs from the first.
};

/// A deletion vector, from where the Puffin footer has it, or else from where its entry points.
struct VectorEvidence {
  formats::VectorState state{};
  bool is_in_footer = false;
  int64_t offset = 0;
  int64_t length = 0;
  formats::DeletionVector positions;  ///< Empty unless the state proves them.
};

/// Its pointers are valid until the examiner's next call.
struct EntryEvidence {
  findings::Sighting sighting = findings::Sighting::kNotLooked;
  FileInfo info;                 ///< If it was seen.
  std::optional<Error> failure;  ///< Why it could not be read. Nothing below is then known.

  formats::FileFormat format = formats::FileFormat::kParquet;
  const formats::FileEvidence* contents = nullptr;  ///< Null where the file was not read.
  bool from_rows = false;                           ///< `contents` comes from every row.
  const formats::FileEvidence* footer = nullptr;    ///< At depth data: what the file claims.
  const Binding* binding = nullptr;                 ///< Null where its columns were not read.
  const Binding* layout = nullptr;  ///< The same, but there wherever its schema was read.
  bool has_encrypted_columns = false;
  std::span<const RowPartitions> row_partitions;  ///< Parallel to the spec, or empty.
  std::vector<std::string> row_paths;  ///< Data files that a position delete's rows name.
  bool all_row_paths = false;
  bool has_unsorted_rows = false;  ///< Of a position delete.
  std::optional<VectorEvidence> vector;

  std::optional<int64_t> TrueRows() const {
    if (!vector) return contents ? contents->row_count : std::nullopt;
    const bool is_proven = formats::DeletionVector::IsProven(vector->state);
    return is_proven ? std::optional(vector->positions.cardinality()) : std::nullopt;
  }

  /// What the file proves of one of a position delete's own columns; null if nothing.
  const formats::ColumnEvidence* DeleteColumn(const iceberg::TableModel& table,
                                              int32_t field_id) const {
    if (binding == nullptr) return nullptr;
    const Source& source = binding->sources[table.ColumnIndex(field_id)];
    return source.fits ? &contents->columns[source.index] : nullptr;
  }
};

}  // namespace caulk::evidence
