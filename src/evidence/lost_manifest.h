#pragma once

#include <span>

#include "base/progress.h"
#include "evidence/copies.h"
#include "evidence/table_access.h"
#include "findings/table_fault.h"

namespace caulk::evidence {

struct Amount {
  int64_t files = 0;
  int64_t rows = 0;
  int64_t size_bytes = 0;

  void Add(const Amount& more) {
    *this = {WrappingAdd(files, more.files), WrappingAdd(rows, more.rows),
             WrappingAdd(size_bytes, more.size_bytes)};
  }
  Amount Less(const Amount& less) const {
    const auto minus = [](int64_t a, int64_t b) { return static_cast<int64_t>(Int128{a} - b); };
    return {minus(files, less.files), minus(rows, less.rows), minus(size_bytes, less.size_bytes)};
  }
  /// In files and rows.
  bool Is(const Amount& other) const { return files == other.files && rows == other.rows; }
  bool Exceeds(const Amount& other) const { return files > other.files || rows > other.rows; }

  static Amount Of(const iceberg::ListedCount& count) {
    return {count.files.value_or(0), count.rows.value_or(0)};
  }
};

/// What came of looking among the unreferenced data files for those of a lost manifest.
struct Adoption {
  Amount taken;
  Amount left;           ///< Others that could be its files, if some are still lacking.
  std::string obstacle;  ///< Why those were not taken, or could not be looked for.
  bool is_named = false;
  bool takes_least_sequence_number = false;  ///< The true ones are not known.
};

/// What there is of a manifest that is missing, unreadable or cut short.
struct ManifestSearch {
  CopySearch copies;
  std::vector<findings::Salvage> salvage;
  Amount added;  ///< These two are the salvaged entries, by the status that they had.
  Amount existing;
  /// Some were taken from before a commit of caulk's, which may have changed them.
  bool predates_a_repair = false;
  bool loses_row_ids = false;
  bool has_only_remains = false;  ///< All that is salvaged is from the file itself.
  std::string failure;            ///< Of the search for unreferenced manifests.
  Adoption adoption;

  bool IsWhole(const iceberg::ManifestFile& lost) const {
    return lost.added.files && lost.existing.files && added.Is(Amount::Of(lost.added)) &&
           existing.Is(Amount::Of(lost.existing));
  }
};

Result<CopySearch> SearchManifestCopies(const TableAccess& access,
                                        std::span<const PrefixMapping> backups,
                                        const iceberg::ManifestFile& lost, bool is_missing);

/// Looks for its entries in the blocks that are left of it, and in other manifests. `lost` is one
/// of `list`, which is that of `snapshot`.
Result<ManifestSearch> SearchManifest(const TableAccess& access, Progress& progress,
                                      const iceberg::Snapshot& snapshot,
                                      std::span<const iceberg::ManifestFile> list,
                                      const iceberg::ManifestFile& lost, bool is_missing);

/// Whether a file's name is that of a manifest, rather than of a list or anything else.
inline bool IsManifestName(std::string_view name) {
  return name.ends_with(".avro") && !name.starts_with("snap-") && !name.starts_with('.');
}

}  // namespace caulk::evidence
