#pragma once

// Looks for a metadata file to go back to. A table is its UUID, and a folder can hold the files of
// several, so what is found comes with the reason to believe that it is this table's.

#include <optional>

#include "base/progress.h"
#include "catalog/catalog.h"
#include "evidence/copies.h"

namespace caulk::evidence {

struct EarlierMetadata {
  std::string path;
  std::string uuid;
  int64_t rows = 0;
  bool is_proven = false;  ///< To be this table's.
};

struct MetadataSearch {
  CopySearch copies;
  std::optional<EarlierMetadata> earlier;  ///< The newest that was committed.
  bool has_trace = false;  ///< A manifest list tells of a commit that came after it.
  std::string later_list;
};

Result<MetadataSearch> SearchMetadata(Storage& storage, Progress& progress,
                                      const catalog::Pointer& pointer, bool is_missing,
                                      std::span<const PrefixMapping> backups);

/// Whether the metadata file at `path` is proven to be an earlier one of the table whose current
/// one is lost.
Result<bool> IsEarlierMetadata(Storage& storage, const catalog::Pointer& pointer,
                               std::string_view path);

/// The UUID of the table whose current file is lost. Empty if nothing proves it.
Result<std::string> UuidOfLostMetadata(Storage& storage, const catalog::Pointer& pointer);

}  // namespace caulk::evidence
