#include "audit/proofs.h"

#include "audit/state.h"

namespace caulk::audit {

void Cache::Add(const ProvenSlice& slice) {
  constexpr size_t kLeastPlainProofs = 256;
  if (slice.size() < kLeastPlainProofs || !slice.details.empty()) return others.Add(slice);
  plain.push_back(archive::Encode(slice));
}

Result<std::vector<ProvenSlice>> Cache::TakeSlices() {
  std::vector<ProvenSlice> all;
  for (std::string& bytes : plain) {
    CAULK_ASSIGN(all.emplace_back(), archive::Decode<ProvenSlice>(std::exchange(bytes, {})));
  }
  CAULK_TRY(others.ForEach([&](ProvenSlice& slice) { all.push_back(std::move(slice)); }));
  return all;
}

void ProvenSlice::AddFrom(const ProvenSlice& other, size_t index) {
  const Proof proof = other[index];
  Add(proof);
  if (const auto detail = other.details.find(proof.key); detail != other.details.end())
    details.insert(*detail);
}

std::string ContextOf(const iceberg::TableModel& table, const findings::Scope& scope,
                      std::string_view rules) {
  const iceberg::TableMetadata& metadata = table.metadata();
  std::string text;
  const auto add = [&](const auto&... values) { text += archive::Encode(std::tuple(values...)); };
  add(scope.depth, scope.column_metrics, metadata.format_version, metadata.has_encryption,
      metadata.current_schema_id, metadata.stated.has_schema_list);
  for (const iceberg::Schema& schema : metadata.schemas) {
    add(schema.id, schema.identifier_ids);
    for (const iceberg::Field& field : schema.fields) {
      add(field.id, field.name, ToString(field.type), field.repeated, field.required,
          field.has_default, field.parent_id);
    }
  }
  for (const iceberg::Column& column : table.columns())
    add(column.mode.level, column.mode.truncate_length);
  for (const iceberg::PartitionSpec& spec : metadata.specs) {
    for (const iceberg::PartitionField& field : spec.fields)
      add(spec.id, field.source_id, field.field_id, field.name, field.transform);
  }
  return NameFor({rules, text, metadata.Property(iceberg::kNameMappingKey)});
}

bool AddProof(const scan::Question& read, Proof proof, ProvenSlice& slice) {
  const scan::Examination& found = *read.examination;
  if (found.sighting != findings::Sighting::kSeen) return false;
  for (const FindingKind kind : {FindingKind::kFileUnreadable, FindingKind::kFileUnchecked,
                                 FindingKind::kDeletionVectorDamaged}) {
    if (found.faults.Find(kind) != nullptr) return false;
  }
  proof.key = read.key;
  proof.has_unvouched_bound = found.remarks.has_unvouched_bound ? 1 : 0;
  proof.has_blank_identity = found.remarks.has_blank_identity ? 1 : 0;
  slice.Add(proof);
  const bool is_plain =
      found.faults.empty() && found.row_paths.empty() && !found.all_row_paths &&
      found.info.size_bytes == read.file->size_bytes &&
      found.true_rows.value_or(read.file->record_count) == read.file->record_count;
  if (is_plain) return true;
  slice.details[proof.key] =
      archive::Encode(Detail{{found.faults.all().begin(), found.faults.all().end()},
                             found.info.size_bytes,
                             found.true_rows,
                             found.row_paths,
                             found.all_row_paths});
  return true;
}

Status Recall(const ProvenSlice& slice, size_t index, const scan::Question& question) {
  const Proof proof = slice[index];
  Detail detail{.size_bytes = question.file->size_bytes};
  if (const auto stored = slice.details.find(proof.key); stored != slice.details.end()) {
    CAULK_ASSIGN(detail, archive::Decode<Detail>(stored->second));
  }
  *question.examination = {
      .faults = findings::Faults::Continuing(std::move(detail.faults)),
      .remarks = {proof.has_unvouched_bound != 0, proof.has_blank_identity != 0},
      .sighting = findings::Sighting::kSeen,
      .info = {detail.size_bytes},
      .true_rows = detail.true_rows,
      .row_paths = std::move(detail.row_paths),
      .all_row_paths = detail.all_row_paths};
  return {};
}

}  // namespace caulk::audit
