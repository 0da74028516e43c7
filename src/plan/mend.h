#pragma once

// The entries that are to take a manifest's place: its live ones, made explicit, with their fixes.

#include <functional>
#include <string>
#include <vector>

#include "base/progress.h"
#include "evidence/table_access.h"
#include "findings/blocks.h"
#include "findings/stored_form.h"
#include "guard/guard.h"

namespace caulk::plan {

/// Entries of one manifest that are carried over.
struct Source {
  iceberg::ManifestFile manifest;
  std::optional<std::vector<iceberg::EntryPosition>> only;  ///< Sorted. Absent for all live ones.
  int64_t live_files = 0;                                   ///< How many it was found to give.
  uint32_t index = 0;                                       ///< What the records call it.
  std::vector<checkpoint::Receipt> fixes;  ///< Blocks of records, in the order of their entries.
  std::vector<std::pair<int64_t, int64_t>> renumber;  ///< Row ids to give up: first, and end.
  bool comes_back = false;                            ///< Its entries are not live now.
};

/// What to make new manifests from.
struct Recipe {
  std::optional<Source> own;  ///< The manifest that is replaced; none if it is dropped or rebuilt.
  std::vector<Source> others;

  std::vector<const Source*> sources() const;
  int64_t live_files() const;
};

// These pass only between processes of one release.
inline auto Members(Source& v) {
  return std::tie(v.manifest, v.only, v.live_files, v.index, v.fixes, v.renumber, v.comes_back);
}
inline auto Members(Recipe& v) { return std::tie(v.own, v.others); }

struct MendedEntry {
  const iceberg::ManifestEntry& entry;
  /// Open on the recipe's own manifest, if its partition record can hold the tuple; else null.
  const iceberg::ManifestReader* layout = nullptr;
  std::string_view new_file;  ///< If not empty, the bytes of the Puffin file that the entry names.
};

/// Streams a recipe's entries, the same way each time.
struct Mender {
  using Visitor = std::function<Status(const MendedEntry&)>;

  const evidence::TableAccess& access;
  const TaskBlocks& blocks;
  Progress& progress;
  iceberg::ManifestReader& reader;
  const findings::Selection& selection;
  std::string vector_prefix;            ///< Starts the paths of new Puffin files.
  guard::EntrySink* permits = nullptr;  ///< If not null, it is told each fix's effect.

  Status Run(const Recipe& recipe, const Visitor& visit) const;
};

/// Visits the live entries of a manifest, each with the first row id that readers give it.
Status ForEachResolved(Storage& storage, Progress& progress, const iceberg::ManifestFile& manifest,
                       iceberg::ManifestReader& reader,
                       const std::function<Status(iceberg::ManifestEntry&)>& visit);

/// Visits the records of a recipe's sources.
Status ForEachFix(const Recipe& recipe, const TaskBlocks& blocks,
                  const std::function<Status(findings::EntryRecord&)>& visit);

}  // namespace caulk::plan
