#pragma once

#include <string>
#include <utility>
#include <vector>

#include "caulk/options.h"
#include "iceberg/manifest.h"
#include "iceberg/table_model.h"

namespace caulk::findings {

/// What a check looks at, in a form that can be stored and sent.
struct Scope {
  Depth depth = Depth::kFooters;
  bool column_metrics = true;
  bool backfill = false;
  bool for_repair = false;  ///< A wrong size is then proven by the footer, at any depth.
  std::vector<std::string> files;
  std::vector<std::pair<std::string, std::string>> partition;
  double sample_percent = 100;
  int64_t sample_seed = 0;
  std::optional<int64_t> since;
  std::vector<int64_t> snapshots_since;  ///< Sorted.
  /// If present, no other file is opened than those whose paths have these hashes. Sorted.
  std::optional<std::vector<uint64_t>> only_paths;
  bool opens_deletes = false;               ///< Delete files are opened whatever `only_paths` says.
  std::vector<PrefixMapping> restore_from;  ///< Where there are copies of canonical prefixes.
  std::optional<int64_t> since_ms;
  std::string since_branch;
  std::string since_ignored;  ///< Why --since leaves no file out, if the history does not let it.

  static uint64_t HashPath(std::string_view path);

  /// Fails for options that cannot be meant, such as a partition field that the table lacks.
  static Result<Scope> From(const CheckOptions& options, const iceberg::TableModel& table);

  bool has_filter() const { return !files.empty() || !partition.empty(); }
  bool has_since() const { return since || since_ms || !since_branch.empty(); }

  /// Whether the entry's findings are wanted. `spec` is null if its tuple fits none.
  bool Selects(const iceberg::ContentFile& file, const iceberg::BoundSpec* spec,
               std::span<const PrefixMapping> mappings) const;

  /// Whether --file names this path.
  bool Names(std::string_view path, std::span<const PrefixMapping> mappings) const;

  /// Whether a selected entry's file is to be looked at, as far as the depth goes.
  bool Samples(const iceberg::ManifestEntry& entry) const;

  /// What the scope leaves out, a phrase each.
  std::vector<std::string> Omissions(int64_t total_bytes, int64_t entries_skipped) const;
};

}  // namespace caulk::findings
