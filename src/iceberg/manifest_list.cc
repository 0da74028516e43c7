#include "iceberg/manifest_list.h"

#include "base/error.h"
#include "base/text.h"
#include "formats/avro/container.h"
#include "iceberg/avro_fields.h"

namespace caulk::iceberg {
namespace {

using formats::AvroNode;
using formats::AvroType;

constexpr size_t kMaxManifests = 1'000'000;
constexpr size_t kMaxSummaries = 1'000;  // Of one manifest.
constexpr size_t kMaxTotalSummaries = 4'000'000;
constexpr size_t kMaxListBytes = 256 << 20;

enum ListFieldId : int32_t {
  kPathId = 500,
  kLengthId,
  kSpecIdId,
  kAddedSnapshotId,
  kAddedFilesId,
  kExistingFilesId,
  kDeletedFilesId,
  kPartitionsId,
  kContainsNullId = 509,
  kLowerId,
  kUpperId,
  kAddedRowsId,
  kExistingRowsId,
  kDeletedRowsId,
  kSequenceId,
  kMinSequenceId,
  kListContentId,
  kContainsNanId,
  kListKeyMetadataId,
  kListFirstRowId,
};

// As Iceberg Java writes them, since some engines cannot append to a list of any other schema. In
// v1 the counts are optional, and the partitions come before the rows.
constexpr FieldSpec kListFields[] = {
    {kPathId, "manifest_path", R"("string")", true},
    {kLengthId, "manifest_length", R"("long")", true},
    {kSpecIdId, "partition_spec_id", R"("int")", true},
    {kListContentId, "content", R"("int")", true, 2},
    {kSequenceId, "sequence_number", R"("long")", true, 2},
    {kMinSequenceId, "min_sequence_number", R"("long")", true, 2},
    {kAddedSnapshotId, "added_snapshot_id", R"("long")", true},
    {kAddedFilesId, "added_files_count", R"("int")", false, 1, 1},
    {kExistingFilesId, "existing_files_count", R"("int")", false, 1, 1},
    {kDeletedFilesId, "deleted_files_count", R"("int")", false, 1, 1},
    {kPartitionsId, "partitions", "", false, 1, 1},
    {kAddedRowsId, "added_rows_count", R"("long")", false, 1, 1},
    {kExistingRowsId, "existing_rows_count", R"("long")", false, 1, 1},
    {kDeletedRowsId, "deleted_rows_count", R"("long")", false, 1, 1},
    {kAddedFilesId, "added_files_count", R"("int")", true, 2},
    {kExistingFilesId, "existing_files_count", R"("int")", true, 2},
    {kDeletedFilesId, "deleted_files_count", R"("int")", true, 2},
    {kAddedRowsId, "added_rows_count", R"("long")", true, 2},
    {kExistingRowsId, "existing_rows_count", R"("long")", true, 2},
    {kDeletedRowsId, "deleted_rows_count", R"("long")", true, 2},
    {kPartitionsId, "partitions", "", false, 2},
    {kListKeyMetadataId, "key_metadata", R"("bytes")"},
    {kListFirstRowId, "first_row_id", R"("long")", false, 3},
};

constexpr FieldSpec kSummaryFields[] = {
    {kContainsNullId, "contains_null", R"("boolean")", true},
    {kContainsNanId, "contains_nan", R"("boolean")"},
    {kLowerId, "lower_bound", R"("bytes")"},
    {kUpperId, "upper_bound", R"("bytes")"},
};

FieldSummary ReadSummary(const RecordPlan& plan, ByteReader& reader) {
  FieldSummary summary;
  for (const auto& [id, declared] : plan.steps) {
    const AvroNode* type = ReadBranch(declared, reader);
    if (type == nullptr) continue;
    switch (id) {
      case kContainsNullId:
        summary.contains_null = reader.Byte() != 0;
        break;
      case kContainsNanId:
        summary.contains_nan = reader.Byte() != 0;
        break;
      case kLowerId:
        summary.lower = ReadBytes(*type, reader);
        break;
      case kUpperId:
        summary.upper = ReadBytes(*type, reader);
        break;
      default:
        formats::SkipValue(*type, reader);
    }
  }
  return summary;
}

void ReadRecord(const RecordPlan& plan, const RecordPlan& summary_plan, ByteReader& reader,
                ManifestList& list) {
  ManifestFile& manifest = list.manifests.emplace_back();
  for (const auto& [id, declared] : plan.steps) {
    const AvroNode* type = ReadBranch(declared, reader);
    if (type == nullptr) continue;
    const auto integer = [&] { return ReadInteger(*type, reader); };
    switch (id) {
      case kPathId:
        manifest.path = ReadBytes(*type, reader);
        break;
      case kLengthId:
        manifest.length_bytes = integer();
        break;
      case kSpecIdId:
        manifest.spec_id = static_cast<int32_t>(integer());
        break;
      case kListContentId: {
        const int64_t content = integer();
        if (content != 0 && content != 1) reader.Fail();
        manifest.holds_deletes = content == 1;
        break;
      }
      case kSequenceId:
        manifest.sequence_number = integer();
        break;
      case kMinSequenceId:
        manifest.min_sequence_number = integer();
        break;
      case kAddedSnapshotId:
        manifest.added_snapshot_id = integer();
        break;
      case kAddedFilesId:
        manifest.added.files = integer();
        break;
      case kExistingFilesId:
        manifest.existing.files = integer();
        break;
      case kDeletedFilesId:
        manifest.deleted.files = integer();
        break;
      case kAddedRowsId:
        manifest.added.rows = integer();
        break;
      case kExistingRowsId:
        manifest.existing.rows = integer();
        break;
      case kDeletedRowsId:
        manifest.deleted.rows = integer();
        break;
      case kListKeyMetadataId:
        manifest.key_metadata = ReadBytes(*type, reader);
        break;
      case kListFirstRowId:
        manifest.first_row_id = integer();
        break;
      case kPartitionsId:
        manifest.partitions.emplace();
        ReadArray(*type, reader, [&](const AvroNode* item) {
          if (ReadBranch(item, reader) != summary_plan.record ||
              manifest.partitions->size() == kMaxSummaries)
            reader.Fail();
          manifest.partitions->push_back(ReadSummary(summary_plan, reader));
        });
        break;
      default:
        list.has_unknown_fields = true;
        formats::SkipValue(*type, reader);
    }
  }
  if (manifest.path.empty()) reader.Fail();
}

Result<ManifestList> ReadRecords(Storage& storage, std::string_view path) {
  formats::AvroReader avro;
  CAULK_TRY(avro.Open(storage, path));
  CAULK_ASSIGN(const auto schema, formats::AvroSchema::Parse(avro.header()->schema_json()));
  const RecordPlan plan(&schema->root(), kListFields);
  if (plan.TypeOf(kPathId) == nullptr) return Corrupt("its records do not name manifests");
  const AvroNode* summaries = plan.TypeOf(kPartitionsId);
  const bool is_array = summaries != nullptr && summaries->type == AvroType::kArray;
  const RecordPlan summary_plan(is_array ? WithoutNull(summaries->children[0].type) : nullptr,
                                kSummaryFields);
  ManifestList list{.header = avro.header()->metadata,
                    .has_all_field_ids = plan.has_all_ids && summary_plan.has_all_ids};
  size_t size_bytes = 0;
  size_t summary_count = 0;
  for (formats::AvroBlock block;;) {
    CAULK_ASSIGN(const bool found, avro.Next(block));
    if (!found) return list;
    size_bytes += block.bytes.size();
    if (size_bytes > kMaxListBytes) {
      return Fail(ErrorKind::kLimit, "its records have more than {} bytes", kMaxListBytes);
    }
    ByteReader reader(block.bytes);
    for (int64_t row = 0; row < block.row_count && reader.ok(); ++row) {
      if (list.manifests.size() == kMaxManifests) {
        return Fail(ErrorKind::kLimit, "it lists more than {} manifests",
                    WithCommas(kMaxManifests));
      }
      ReadRecord(plan, summary_plan, reader, list);
      if (const auto& listed = list.manifests.back().partitions) summary_count += listed->size();
      if (summary_count > kMaxTotalSummaries) {
        return Fail(ErrorKind::kLimit, "it has more than {} partition summaries",
                    WithCommas(kMaxTotalSummaries));
      }
    }
    if (!reader.ok() || reader.remaining() > 0)
      return Corrupt("the block at byte {} does not decode", block.offset);
  }
}

void AppendSummaries(std::string& out, const std::optional<std::vector<FieldSummary>>& summaries) {
  if (!AppendPresence(out, summaries.has_value())) return;
  if (!summaries->empty()) AppendValue(out, std::ssize(*summaries));
  for (const FieldSummary& summary : *summaries) {
    out.push_back(summary.contains_null ? 1 : 0);
    if (AppendPresence(out, summary.contains_nan.has_value()))
      out.push_back(*summary.contains_nan ? 1 : 0);
    AppendOptional(out, summary.lower);
    AppendOptional(out, summary.upper);
  }
  AppendValue(out, 0);
}

std::string EncodeRecord(const ManifestFile& manifest, int version) {
  std::string out;
  AppendValue(out, manifest.path);
  AppendValue(out, manifest.length_bytes);
  AppendValue(out, manifest.spec_id);
  if (version >= 2) {
    AppendValue(out, manifest.holds_deletes ? 1 : 0);
    AppendValue(out, manifest.sequence_number);
    AppendValue(out, manifest.min_sequence_number);
  }
  // An absent number that is required comes back as 0, which fails the read-back.
  AppendValue(out, manifest.added_snapshot_id.value_or(0));
  const auto append_counts = [&](std::optional<int64_t> ListedCount::* unit) {
    for (const ListedCount* count : {&manifest.added, &manifest.existing, &manifest.deleted}) {
      if (version == 1) {
        AppendOptional(out, count->*unit);
      } else {
        AppendValue(out, (count->*unit).value_or(0));
      }
    }
  };
  append_counts(&ListedCount::files);
  if (version == 1) AppendSummaries(out, manifest.partitions);
  append_counts(&ListedCount::rows);
  if (version >= 2) AppendSummaries(out, manifest.partitions);
  AppendOptional(out, manifest.key_metadata);
  if (version >= 3) AppendOptional(out, manifest.first_row_id);
  return out;
}

}  // namespace

Result<ManifestList> ReadManifestList(Storage& storage, std::string_view path) {
  Result<ManifestList> list = ReadRecords(storage, path);
  if (list.ok() || list.error().message.find(path) != std::string::npos) return list;
  return list.error().While("reading", path);
}

Result<ManifestList> ReadManifestsOf(Storage& storage, const Snapshot& snapshot) {
  if (!snapshot.manifest_list.empty()) return ReadManifestList(storage, snapshot.manifest_list);
  ManifestList list;
  formats::AvroReader avro;
  for (const std::string& path : snapshot.manifests) {
    ManifestFile& manifest = list.manifests.emplace_back(ManifestFile{.path = path});
    if (!avro.Open(storage, path).ok()) continue;  // Whoever reads its entries finds out why.
    manifest.length_bytes = avro.info().size_bytes;
    manifest.spec_id =
        static_cast<int32_t>(ParseInt(avro.header()->Get("partition-spec-id")).value_or(0));
  }
  return list;
}

Status WriteManifestList(Storage& storage, const Snapshot& snapshot, int format_version,
                         const std::vector<ManifestFile>& manifests, WriteMode mode) {
  Properties header = {
      {"snapshot-id", std::to_string(snapshot.id)},
      {"parent-snapshot-id", snapshot.parent_id ? std::to_string(*snapshot.parent_id) : "null"},
      {"format-version", std::to_string(format_version)},
  };
  if (format_version >= 2) header["sequence-number"] = std::to_string(snapshot.sequence_number);
  if (snapshot.first_row_id) header["first-row-id"] = std::to_string(*snapshot.first_row_id);
  const std::string summaries = fmt::format(R"({{"type":"array","items":{},"element-id":508}})",
                                            RecordJson("r508", kSummaryFields, format_version));

  CAULK_ASSIGN(const auto file, storage.Create(snapshot.manifest_list, mode));
  formats::AvroWriter avro(*file,
                           RecordJson("manifest_file", kListFields, format_version, summaries),
                           std::move(header));
  for (const ManifestFile& manifest : manifests)
    CAULK_TRY(avro.Append(EncodeRecord(manifest, format_version)));
  CAULK_TRY(avro.Finish());
  CAULK_TRY(file->Finish());

  CAULK_ASSIGN(const ManifestList written, ReadManifestList(storage, snapshot.manifest_list));
  if (written.manifests != manifests) {
    return Fail(ErrorKind::kCommitFailed, "{} does not read back as it was written",
                snapshot.manifest_list);
  }
  return {};
}

}  // namespace caulk::iceberg
