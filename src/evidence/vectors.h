#pragma once

#include <string>
#include <vector>

#include "evidence/entry_evidence.h"
#include "formats/puffin/file.h"

namespace caulk::evidence {

/// Reads deletion vectors. Many share one Puffin file, so it keeps the last footer. For one thread.
class VectorReader {
 public:
  explicit VectorReader(Storage& storage) : storage_(storage) {}

  Result<VectorEvidence> Examine(const iceberg::ContentFile& file, const FileTail& tail);

  /// The positions at the place that an entry names; kCorrupt unless they are proven.
  Result<formats::DeletionVector> Read(const iceberg::ContentFile& file);

  /// Whether a Puffin file has a footer, and every vector in it is proven.
  Result<bool> AllAreProven(std::string_view path, const FileTail& tail);

 private:
  Status LoadFooter(std::string_view path, const FileTail& tail);
  const formats::PuffinBlob* FindBlob(const iceberg::ContentFile& file) const;
  Result<formats::VectorState> Decode(std::string_view path, const FileTail* tail, int64_t offset,
                                      int64_t length, formats::DeletionVector& out);

  Storage& storage_;
  std::string footer_path_;
  std::vector<formats::PuffinBlob> blobs_;  ///< The vectors, by offset.
  std::vector<size_t> by_file_;             ///< Their places, by their data files.
  std::string buffer_;
};

}  // namespace caulk::evidence
