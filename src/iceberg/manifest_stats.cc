#include "iceberg/manifest_stats.h"

#include "iceberg/value.h"

namespace caulk::iceberg {
namespace {

/// As Less, with -0.0 before +0.0: partitions tell the two apart.
bool SortsBefore(const Scalar& a, const Scalar& b) {
  const double* x = std::get_if<double>(&a);
  const double* y = std::get_if<double>(&b);
  return x != nullptr && y != nullptr ? std::strong_order(*x, *y) < 0 : Less(a, b);
}

/// False if the value is not one of the type's.
bool Include(FieldSummary& summary, const Type& type, const Scalar& value) {
  summary.contains_null |= !IsPresent(value);
  summary.contains_nan = summary.contains_nan.value_or(false) || IsNan(value);
  if (!IsPresent(value) || IsNan(value)) return true;
  if (!summary.lower || SortsBefore(value, DecodeValue(type, *summary.lower)))
    summary.lower = EncodeValue(type, value);
  if (!summary.upper || SortsBefore(DecodeValue(type, *summary.upper), value))
    summary.upper = EncodeValue(type, value);
  return summary.lower && summary.upper;
}

bool Covers(const FieldSummary& listed, const FieldSummary& actual, const Type& type) {
  if (actual.contains_null && !listed.contains_null) return false;
  if (actual.contains_nan == true && listed.contains_nan == false) return false;
  if (!actual.lower || !actual.upper) return true;
  if (!listed.lower || !listed.upper) return false;
  if (IsTooWide(type, *listed.lower) || IsTooWide(type, *listed.upper)) return false;
  if (type.id == TypeId::kUuid) return true;  // Readers disagree on their order.
  const Scalar lower = DecodeValue(type, *listed.lower);
  const Scalar upper = DecodeValue(type, *listed.upper);
  return IsPresent(lower) && IsPresent(upper) && !Less(DecodeValue(type, *actual.lower), lower) &&
         !Less(upper, DecodeValue(type, *actual.upper));
}

}  // namespace

void Totals::Add(const ContentFile& file) {
  const auto rows_if = [&](Content content) {
    return file.content == content ? file.record_count : 0;
  };
  Add(Totals{
      .records = rows_if(Content::kData),
      .size_bytes = file.IsDeletionVector() ? file.content_size_bytes.value_or(0) : file.size_bytes,
      .data_files = file.content == Content::kData ? 1 : 0,
      .delete_files = file.content == Content::kData ? 0 : 1,
      .position_deletes = rows_if(Content::kPositionDeletes),
      .equality_deletes = rows_if(Content::kEqualityDeletes),
  });
}

void Totals::Add(const Totals& other) {
  for (const auto& [key, total] : kTotalKeys)
    this->*total = WrappingAdd(this->*total, other.*total);
}

void ManifestStats::Add(const ManifestEntry& entry, const BoundSpec* spec) {
  const auto status = static_cast<size_t>(entry.status);
  ++files[status];
  rows[status] = WrappingAdd(rows[status], entry.file.record_count);
  if (!entry.is_live()) return;
  totals.Add(entry.file);
  if (entry.sequence_number) {
    min_sequence_number = std::min(min_sequence_number, *entry.sequence_number);
    max_sequence_number = std::max(max_sequence_number, *entry.sequence_number);
  }
  partitions_known &= spec != nullptr;
  if (!partitions_known) return;
  partitions.resize(spec->fields.size());
  for (size_t i = 0; i < partitions.size(); ++i) {
    partitions_known &=
        Include(partitions[i], spec->fields[i].bound.ResultType(), entry.file.partition[i]);
  }
}

void ManifestStats::Merge(const ManifestStats& other, const BoundSpec* spec) {
  for (size_t status = 0; status < files.size(); ++status) {
    files[status] += other.files[status];
    rows[status] = WrappingAdd(rows[status], other.rows[status]);
  }
  totals.Add(other.totals);
  min_sequence_number = std::min(min_sequence_number, other.min_sequence_number);
  max_sequence_number = std::max(max_sequence_number, other.max_sequence_number);
  partitions_known &=
      other.partitions_known && spec != nullptr && other.partitions.size() <= spec->fields.size();
  if (!partitions_known) return;
  partitions.resize(spec->fields.size());
  for (size_t i = 0; i < other.partitions.size(); ++i) {
    const FieldSummary& theirs = other.partitions[i];
    const Type type = spec->fields[i].bound.ResultType();
    partitions[i].contains_null |= theirs.contains_null;
    partitions[i].contains_nan = partitions[i].contains_nan == true || theirs.contains_nan == true;
    for (const auto* bound : {&theirs.lower, &theirs.upper}) {
      if (*bound) Include(partitions[i], type, DecodeValue(type, **bound));
    }
  }
}

ListedCount ManifestStats::Count(EntryStatus status) const {
  return {files[static_cast<size_t>(status)], rows[static_cast<size_t>(status)]};
}

void ManifestStats::SetCounts(ManifestFile& manifest) const {
  manifest.existing = Count(EntryStatus::kExisting);
  manifest.added = Count(EntryStatus::kAdded);
  manifest.deleted = Count(EntryStatus::kDeleted);
}

std::optional<size_t> ManifestStats::FirstUncovered(const ManifestFile& manifest,
                                                    const BoundSpec& spec) const {
  if (!partitions_known || !manifest.partitions || live_files() == 0) return std::nullopt;
  for (size_t i = 0; i < partitions.size(); ++i) {
    const Transform& transform = spec.fields[i].bound;
    if (transform.kind() == Transform::Kind::kVoid) continue;  // No filter reaches it.
    if (i >= manifest.partitions->size() ||
        !Covers((*manifest.partitions)[i], partitions[i], transform.ResultType())) {
      return i;
    }
  }
  return std::nullopt;
}

std::optional<std::vector<FieldSummary>> ManifestStats::Summaries(const BoundSpec& spec) const {
  if (!partitions_known || partitions.size() != spec.fields.size()) return std::nullopt;
  for (size_t i = 0; i < partitions.size(); ++i) {
    const bool is_uuid = spec.fields[i].bound.ResultType().id == TypeId::kUuid;
    if (is_uuid && partitions[i].lower != partitions[i].upper) return std::nullopt;
  }
  return partitions;
}

}  // namespace caulk::iceberg
