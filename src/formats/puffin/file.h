#pragma once

// Puffin files, which hold deletion vectors.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "caulk/storage.h"
#include "formats/puffin/deletion_vector.h"

namespace caulk::formats {

inline constexpr std::string_view kDeletionVectorType = "deletion-vector-v1";

struct PuffinBlob {
  std::string type;
  int64_t offset = 0;  ///< The blob lies within the file.
  int64_t length = 0;
  std::string referenced_data_file;
  std::optional<int64_t> cardinality;
};

/// The blobs that a file's footer lists. Reads from `storage` only what `tail` lacks.
Result<std::vector<PuffinBlob>> ReadPuffinFooter(Storage& storage, std::string_view path,
                                                 const FileTail& tail);

struct PuffinFile {
  std::string bytes;
  int64_t blob_offset = 0;
  int64_t blob_length = 0;
};

/// A whole Puffin file that holds one vector. `data_file` must be UTF-8.
PuffinFile WritePuffinFile(const DeletionVector& vector, std::string_view data_file);

}  // namespace caulk::formats
