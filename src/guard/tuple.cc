#include "guard/tuple.h"

#include <xxhash.h>

#include <bit>
#include <cmath>

#include "guard/guard.h"
#include "storage/path.h"

namespace caulk::guard {
namespace {

using iceberg::Content;
using iceberg::ContentFile;

uint64_t Hash(std::string_view bytes, uint64_t seed = 0) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

uint64_t HashValue(const Scalar& value) {
  if (const auto* bytes = std::get_if<std::string_view>(&value)) return Hash(*bytes);
  if (const auto* real = std::get_if<double>(&value))
    return Mix({std::isnan(*real) ? 1 : std::bit_cast<uint64_t>(*real)});
  const auto* integer = std::get_if<Int128>(&value);
  return integer ? XXH3_64bits(integer, sizeof *integer) : 0;
}

Kind KindOf(const ContentFile& file, const iceberg::BoundSpec* spec) {
  if (file.content == Content::kData) return Kind::kData;
  if (file.content == Content::kPositionDeletes)
    return file.IsDeletionVector() ? Kind::kVector : Kind::kPositions;
  return spec != nullptr && spec->IsUnpartitioned() ? Kind::kEqualityEverywhere : Kind::kEquality;
}

}  // namespace

uint64_t Mix(std::initializer_list<uint64_t> numbers) {
  return XXH3_64bits(numbers.begin(), numbers.size() * sizeof(uint64_t));
}

uint64_t PathKey(const ContentFile& file) {
  // A vector that is mended gets a new path, and is still the vector of its data file.
  if (file.IsDeletionVector() && file.referenced_data_file)
    return Hash(*file.referenced_data_file, 1);
  return Hash(storage::CanonicalPath(file.path), file.content == Content::kData ? 0 : 2);
}

Tuple Tuple::Of(const iceberg::TableModel& table, const iceberg::ManifestEntry& entry,
                std::optional<int64_t> first_row_id, Side side) {
  const ContentFile& file = entry.file;
  const iceberg::BoundSpec* spec = table.FindSpec(file.spec_id);
  Tuple tuple{
      .key = PathKey(file),
      .file = Hash(file.path, file.IsDeletionVector() ? file.content_offset.value_or(0) : 0),
      .partition = static_cast<uint64_t>(file.spec_id),
      .rows = file.record_count,
      .sequence_number = entry.sequence_number.value_or(kNoNumber),
      .file_sequence_number = entry.file_sequence_number.value_or(kNoNumber),
      .first_row_id = first_row_id.value_or(kNoNumber),
      .is_misfiled = file.is_misfiled,
      .kind = KindOf(file, spec),
      .side = side};
  for (size_t i = 0; i < file.partition.size(); ++i) {
    const uint64_t value = HashValue(file.partition[i]);
    tuple.partition = Mix({tuple.partition, value});
    if (spec != nullptr && i < spec->fields.size() &&
        spec->fields[i].bound.kind() == iceberg::Transform::Kind::kIdentity) {
      tuple.constants += Mix({static_cast<uint64_t>(spec->fields[i].source_id), value});
    }
  }
  if (const auto target = file.SingleTarget()) tuple.scope = Hash(*target);
  if (!tuple.is_equality()) return tuple;
  for (const int64_t id : file.equality_ids.items) tuple.scope += Mix({static_cast<uint64_t>(id)});
  return tuple;
}

}  // namespace caulk::guard
