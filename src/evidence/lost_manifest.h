#pragma once

#include <optional>

#include "base/progress.h"
#include "evidence/table_access.h"
#include "findings/table_fault.h"

namespace caulk::evidence {

/// What there is of a manifest that is missing, unreadable or cut short.
struct ManifestSearch {
  std::optional<std::string> restore_command;             ///< The store keeps an older version.
  std::optional<std::vector<findings::Salvage>> salvage;  ///< Present only if all entries survive.
  /// They were taken from before a commit of caulk's, which may have changed them.
  bool predates_a_repair = false;
};

/// `lost` is one of `list`.
Result<ManifestSearch> SearchManifest(const TableAccess& access, Progress& progress,
                                      std::span<const iceberg::ManifestFile> list,
                                      const iceberg::ManifestFile& lost, bool is_missing);

}  // namespace caulk::evidence
