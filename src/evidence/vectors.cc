#include "evidence/vectors.h"

#include <numeric>

#include "base/error.h"
#include "formats/limits.h"

namespace caulk::evidence {

using formats::DeletionVector;
using formats::PuffinBlob;
using formats::VectorState;

namespace {

auto FileOf(const std::vector<PuffinBlob>& blobs) {
  return [&](size_t place) -> std::string_view { return blobs[place].referenced_data_file; };
}

}  // namespace

Status VectorReader::LoadFooter(std::string_view path, const FileTail& tail) {
  if (footer_path_ == path) return {};
  Result<std::vector<PuffinBlob>> blobs = formats::ReadPuffinFooter(storage_, path, tail);
  if (!blobs.ok() && !blobs.Is(ErrorKind::kCorrupt)) return blobs.error();
  footer_path_ = path;
  blobs_ = blobs.ok() ? *std::move(blobs) : std::vector<PuffinBlob>();
  std::erase_if(blobs_,
                [](const PuffinBlob& blob) { return blob.type != formats::kDeletionVectorType; });
  std::ranges::sort(blobs_, {}, &PuffinBlob::offset);
  by_file_.resize(blobs_.size());
  std::iota(by_file_.begin(), by_file_.end(), 0);
  std::ranges::sort(by_file_, {}, FileOf(blobs_));
  return {};
}

const PuffinBlob* VectorReader::FindBlob(const iceberg::ContentFile& file) const {
  const auto at =
      std::ranges::lower_bound(blobs_, file.content_offset.value_or(-1), {}, &PuffinBlob::offset);
  const PuffinBlob* by_offset =
      at != blobs_.end() && at->offset == file.content_offset ? &*at : nullptr;
  if (!file.referenced_data_file ||
      (by_offset != nullptr && by_offset->referenced_data_file == file.referenced_data_file))
    return by_offset;
  // A table-path rewrite can leave the old name in the footer; two vectors of one name prove
  // nothing.
  const auto named =
      std::ranges::equal_range(by_file_, *file.referenced_data_file, {}, FileOf(blobs_));
  return named.size() == 1 ? &blobs_[named[0]] : by_offset;
}

Result<VectorState> VectorReader::Decode(std::string_view path, const FileTail* tail,
                                         int64_t offset, int64_t length, DeletionVector& out) {
  if (offset < 0 || length <= 0 || (tail != nullptr && length > tail->info.size_bytes - offset))
    return VectorState::kBadFraming;
  if (length > formats::kMaxBlockBytes)
    return Fail(ErrorKind::kLimit, "its vector has more than {} bytes", formats::kMaxBlockBytes);
  const int64_t tail_offset = tail ? tail->info.size_bytes - std::ssize(tail->bytes) : INT64_MAX;
  if (offset >= tail_offset)
    return DeletionVector::Decode(tail->bytes.substr(offset - tail_offset, length), out);
  CAULK_TRY(storage_.ReadRange(path, offset, length, buffer_));
  return DeletionVector::Decode(buffer_, out);
}

Result<DeletionVector> VectorReader::Read(const iceberg::ContentFile& file) {
  DeletionVector vector;
  CAULK_ASSIGN(const VectorState state, Decode(file.path, nullptr, file.content_offset.value_or(-1),
                                               file.content_size_bytes.value_or(0), vector));
  if (!DeletionVector::IsProven(state) || vector.cardinality() != file.record_count)
    return Corrupt("{} is damaged", file.path);
  return vector;
}

Result<bool> VectorReader::AllAreProven(std::string_view path, const FileTail& tail) {
  CAULK_TRY(LoadFooter(path, tail));
  for (const PuffinBlob& blob : blobs_) {
    DeletionVector vector;
    CAULK_ASSIGN(const VectorState state, Decode(path, &tail, blob.offset, blob.length, vector));
    if (!DeletionVector::IsProven(state)) return false;
  }
  return !blobs_.empty();
}

Result<VectorEvidence> VectorReader::Examine(const iceberg::ContentFile& file,
                                             const FileTail& tail) {
  CAULK_TRY(LoadFooter(file.path, tail));
  const PuffinBlob* blob = FindBlob(file);
  VectorEvidence vector{.is_in_footer = blob != nullptr,
                        .offset = blob ? blob->offset : file.content_offset.value_or(-1),
                        .length = blob ? blob->length : file.content_size_bytes.value_or(0)};
  CAULK_ASSIGN(vector.state,
               Decode(file.path, &tail, vector.offset, vector.length, vector.positions));
  if (file.key_metadata && !DeletionVector::IsProven(vector.state))
    return Fail(ErrorKind::kUnavailable, "it is encrypted");
  return vector;
}

}  // namespace caulk::evidence
