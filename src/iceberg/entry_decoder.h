#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "caulk/result.h"
#include "iceberg/avro_fields.h"
#include "iceberg/manifest.h"
#include "iceberg/table_model.h"

namespace caulk::iceberg {

/// A manifest's Avro schema, compiled once into the steps that decode its entries.
class EntryDecoder {
 public:
  static Result<std::shared_ptr<const EntryDecoder>> Compile(std::string_view schema_json);

  /// Decodes one entry, reusing its memory. Bad bytes fail the reader.
  void Decode(ByteReader& reader, ManifestEntry& entry) const;

  bool has_all_field_ids() const;

  /// Whether the stored partition tuple has the spec's fields.
  bool Fits(const BoundSpec& spec) const;

  /// Whether it also has their types, so that its values can be compared with the spec's.
  bool CanCompare(const BoundSpec& spec) const;

  /// Of a tuple that fits: the first field that is stored as another type than the spec gives it.
  std::optional<size_t> FirstMistyped(const BoundSpec& spec) const;

  /// The same, for a field whose values the spec's type can take over: a long for an int, a double
  /// for a float, or the right type under another field id.
  std::optional<size_t> FirstRetypable(const BoundSpec& spec) const;

 private:
  void DecodeFile(ByteReader& reader, ManifestEntry& entry) const;

  std::shared_ptr<const formats::AvroSchema> schema_;
  RecordPlan entry_;
  RecordPlan file_;
  RecordPlan partition_;
};

}  // namespace caulk::iceberg
