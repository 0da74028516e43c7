#include "evidence/examiner.h"

#include "base/error.h"
#include "base/text.h"
#include "evidence/delete_paths.h"
#include "formats/file_format.h"
#include "storage/path.h"

namespace caulk::evidence {
namespace {

using findings::Sighting;
using formats::FileFormat;
using iceberg::Content;
using iceberg::ContentFile;

constexpr int64_t kPuffinTailBytes = 16 << 10;

/// Up to this size, a position delete's paths are read even at the depth of footers, if its footer
/// does not name the one file that it is for.
constexpr int64_t kSmallDeleteFileBytes = 4 << 20;
using formats::ParseFormat;

/// Follows the rows of a scan through the spec's bucket transforms.
class BucketWatcher {
 public:
  explicit BucketWatcher(const iceberg::BoundSpec* spec)
      : spec_(spec), seen_(spec ? spec->fields.size() : 0) {}

  std::vector<int> Choose(const Binding& binding) {
    std::vector<int> chosen;
    for (size_t i = 0; i < seen_.size(); ++i) {
      const iceberg::BoundPartitionField& field = spec_->fields[i];
      if (field.bound.kind() != iceberg::Transform::Kind::kBucket || field.column < 0) continue;
      const Source& source = binding.sources[field.column];
      if (source.factor == 0 || !formats::CanDeliver(binding.schema->columns[source.index]))
        continue;
      watched_.emplace_back(i, source);
      chosen.push_back(source.index);
    }
    return chosen;
  }

  void Add(formats::RowBatch batch) {
    for (size_t column = 0; column < watched_.size(); ++column) {
      const auto& [field, source] = watched_[column];
      RowPartitions& seen = seen_[field];
      for (size_t row = 0; row < batch[column].size() && !seen.other; ++row) {
        const std::optional<Scalar> bucket =
            spec_->fields[field].bound.Apply(source.Convert(batch[column][row]));
        if (!seen.first) seen.first = bucket;
        if (bucket != seen.first) seen.other = bucket;
      }
    }
  }

  std::vector<RowPartitions> Take() { return std::move(seen_); }

 private:
  const iceberg::BoundSpec* spec_;
  std::vector<RowPartitions> seen_;
  std::vector<std::pair<size_t, Source>> watched_;
};

}  // namespace

int64_t Examiner::TailBytes(const ContentFile& file) const {
  if (scope_.depth < Depth::kFooters) return 0;
  const std::optional<FileFormat> format = ParseFormat(file.format);
  if (!format) return kPuffinTailBytes;
  return footers_.SuggestedTailBytes(*format, storage::RemoteScheme(file.path).empty());
}

Status Examiner::Examine(const ContentFile& file, const iceberg::BoundSpec* spec,
                         const Result<FileTail>* tail, EntryEvidence& out) {
  out.format = ParseFormat(file.format).value_or(FileFormat::kParquet);
  if (tail == nullptr) return {};
  Status status = tail->ok() ? ReadFile(file, spec, **tail, out) : tail->status();
  if (status.ok() || status.Is(ErrorKind::kInterrupted)) return status;

  // Ciphertext does not parse, and is none the worse for it.
  if (status.Is(ErrorKind::kCorrupt) && (file.key_metadata || table_.metadata().has_encryption))
    status = Fail(ErrorKind::kUnavailable, "it is encrypted");
  out = {.sighting = status.Is(ErrorKind::kCorrupt)    ? out.sighting
                     : status.Is(ErrorKind::kNotFound) ? Sighting::kMissing
                                                       : Sighting::kNoAnswer,
         .info = out.info,
         .failure = status.error()};
  return {};
}

Status Examiner::ReadFile(const ContentFile& file, const iceberg::BoundSpec* spec,
                          const FileTail& tail, EntryEvidence& out) {
  out.sighting = Sighting::kSeen;
  out.info = tail.info;
  const bool shallow = scope_.depth < Depth::kFooters;
  if (shallow && (!scope_.for_repair || tail.info.size_bytes == file.size_bytes)) return {};
  if (file.IsDeletionVector()) {
    CAULK_ASSIGN(out.vector, vectors_.Examine(file, tail));
    return {};
  }
  if (!ParseFormat(file.format))
    return Fail(ErrorKind::kUnsupported, "caulk cannot read the file format {}", file.format);

  const bool position_deletes = file.content == Content::kPositionDeletes;
  const bool want_columns = !shallow && (scope_.column_metrics || position_deletes);
  CAULK_ASSIGN(out.contents, footers_.Read(out.format, storage_, file.path, tail, want_columns));
  if (scope_.depth == Depth::kData) {
    out.footer = out.contents;
    return ReadRows(file, spec, out);
  }
  if (!shallow) {
    binding_ = binder_.Bind(out.contents->schema, position_deletes);
    out.layout = binding_.get();
  }
  if (want_columns && out.format != FileFormat::kAvro) out.binding = out.layout;
  if (position_deletes && !shallow) {
    out.all_row_paths =
        PathsFromFooter(out.DeleteColumn(table_, iceberg::kDeletePathId), out.row_paths);
    if (!out.all_row_paths && tail.info.size_bytes <= kSmallDeleteFileBytes)
      return ReadRows(file, spec, out);
  }
  out.has_encrypted_columns = out.contents->partly_encrypted && want_columns;
  if (out.has_encrypted_columns) out.sighting = Sighting::kNoAnswer;
  return {};
}

Status Examiner::ReadRows(const ContentFile& file, const iceberg::BoundSpec* spec,
                          EntryEvidence& out) {
  const bool position_deletes = file.content == Content::kPositionDeletes;
  BucketWatcher buckets(scope_.column_metrics ? spec : nullptr);
  PathCollector paths;
  binding_.reset();
  scanned_.reset();
  const formats::ScanOptions options{
      .choose =
          [&](const std::shared_ptr<const formats::FileSchema>& schema) {
            binding_ = binder_.Bind(schema, position_deletes);
            return position_deletes ? paths.Choose(table_, *binding_) : buckets.Choose(*binding_);
          },
      .on_rows =
          [&](formats::RowBatch batch) {
            position_deletes ? paths.Add(batch) : buckets.Add(batch);
            return Status::Ok();
          },
      .cancelled = cancelled_,
  };
  CAULK_ASSIGN(scanned_, formats::ScanRows(out.format, storage_, file.path, options));
  if (position_deletes) out.all_row_paths = paths.Take(out.row_paths);
  if (binding_ == nullptr) binding_ = binder_.Bind(scanned_->evidence.schema, position_deletes);
  row_partitions_ = buckets.Take();
  out.contents = &scanned_->evidence;
  out.from_rows = true;
  out.binding = out.layout = binding_.get();
  out.has_unsorted_rows = paths.is_unsorted();
  out.row_partitions = row_partitions_;
  return {};
}

}  // namespace caulk::evidence
