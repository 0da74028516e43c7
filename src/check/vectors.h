#pragma once

#include <string>
#include <vector>

#include "check/judge.h"
#include "formats/puffin/file.h"

namespace caulk::check {

/// Checks deletion vectors. Many share one Puffin file, so it keeps the last footer. For one
/// thread.
class VectorExaminer {
 public:
  explicit VectorExaminer(Storage& storage) : storage_(storage) {}

  Status Examine(const Subject& subject, const FileTail& tail, std::optional<int64_t>& cardinality,
                 Faults& faults);

  /// The positions at the place that an entry names; kCorrupt unless they are proven.
  Result<formats::DeletionVector> Read(const iceberg::ContentFile& file);

 private:
  Status LoadFooter(std::string_view path, const FileTail& tail);
  const formats::PuffinBlob* FindBlob(const iceberg::ContentFile& file) const;
  Result<formats::VectorState> Decode(std::string_view path, const FileTail* tail, int64_t offset,
                                      int64_t length, formats::DeletionVector& out);

  Storage& storage_;
  std::string footer_path_;
  std::vector<formats::PuffinBlob> blobs_;  ///< The vectors, by offset.
  std::string buffer_;
};

}  // namespace caulk::check
