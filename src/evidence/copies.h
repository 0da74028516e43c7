// Looks for a lost file among its store's older versions, and in the user's backups.

#pragma once

#include <functional>
#include <span>

#include "findings/restore.h"

namespace caulk::evidence {

struct CopySearch {
  std::optional<findings::Restore> restore;
  std::string account;        ///< Where the file was found; or else all that was tried.
  bool is_unsettled = false;  ///< A copy gave no answer, so the file may not be given up.
};

/// kCorrupt says why the file at `path` is not the lost one.
using Proof = std::function<Status(const std::string& path)>;

struct LostFile {
  std::string_view path;
  bool is_missing = true;             ///< Or else it is there, and broken.
  std::optional<int64_t> size_bytes;  ///< As recorded.
};

/// The only error is an interruption.
Result<CopySearch> SearchCopies(Storage& storage, std::span<const PrefixMapping> backups,
                                const LostFile& lost, const Proof& prove);

/// The values of --restore-from. A FOLDER alone is a copy of each of `locations`.
Result<std::vector<PrefixMapping>> ParseBackups(std::span<const std::string> values,
                                                std::span<const std::string> locations);

}  // namespace caulk::evidence
