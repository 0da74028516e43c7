#include "commit/snapshot.h"

#include <fmt/format.h>

#include "caulk/caulk.h"
#include "findings/summary_keys.h"

namespace caulk::commit {
namespace {

using iceberg::ManifestFile;
using plan::Change;
using plan::Revision;

void Summarize(const Revision& revision, const iceberg::Totals& totals, int64_t kept,
               NewSnapshot& made) {
  int64_t replaced = 0;
  int64_t entries = 0;
  for (const Change& change : revision.changes) {
    replaced += change.position && !change.relisted ? 1 : 0;
    entries += change.recipe.live_files();
  }
  std::vector<std::string> fixes;
  for (const auto& [kind, count] : revision.fixes) {
    if (count > 0) fixes.push_back(fmt::format("{}={}", Describe(kind).name, count));
  }
  Properties& summary = made.snapshot.summary;
  summary["manifests-created"] = std::to_string(std::ssize(made.manifests) - kept);
  summary["manifests-kept"] = std::to_string(kept);
  summary["manifests-replaced"] = std::to_string(replaced);
  summary["entries-processed"] = std::to_string(entries);
  AddTotalsAndEngine(totals, summary);
  if (revision.goes_back()) summary[findings::kAbandonsKey] = std::to_string(revision.snapshot_id);
  if (revision.check != nullptr)
    summary[findings::kFixesKey] = fmt::format("{}", fmt::join(fixes, ","));
}

}  // namespace

ManifestFile Completed(ManifestFile manifest, const ManifestTotals::Counted& counted,
                       int64_t parent_id) {
  for (const iceberg::ListedCount* count :
       {&manifest.added, &manifest.existing, &manifest.deleted}) {
    if (!count->files || !count->rows) counted.stats.SetCounts(manifest);
  }
  if (!manifest.added_snapshot_id)
    manifest.added_snapshot_id = counted.snapshot_id.value_or(parent_id);
  return manifest;
}

void AssignRowIds(const iceberg::TableMetadata& table, int64_t row_id_end,
                  std::span<ManifestFile> manifests, iceberg::Snapshot& snapshot) {
  const int64_t first = std::max<int64_t>(table.next_row_id.value_or(0), 0);
  int64_t counter = std::max(first, row_id_end);
  for (ManifestFile& manifest : manifests) {
    if (manifest.holds_deletes || manifest.first_row_id) continue;
    manifest.first_row_id = counter;
    counter += std::clamp<int64_t>(manifest.live_rows(), 0, INT64_MAX - counter);
  }
  snapshot.first_row_id = first;
  snapshot.added_rows = counter - first;
}

void AddTotalsAndEngine(const iceberg::Totals& totals, Properties& summary) {
  for (const auto& [key, total] : iceberg::kTotalKeys)
    summary[std::string(key)] = std::to_string(totals.*total);
  summary["engine-name"] = "caulk";
  summary["engine-version"] = summary["caulk.version"] = Version();
}

Result<NewSnapshot> Assemble(iceberg::Snapshot snapshot, const plan::Draft& draft,
                             const iceberg::TableMetadata& table, const ManifestTotals& counted) {
  const Revision& revision = draft.revision;
  snapshot.summary["operation"] = draft.effect().operation();
  snapshot.parent_id = revision.parent_id;
  snapshot.sequence_number =
      table.format_version > 1 ? WrappingAdd(table.last_sequence_number, 1) : 0;
  snapshot.schema_id = table.current_schema_id;
  NewSnapshot made{std::move(snapshot)};

  // Each place in the list, and one after its end, holds a kept record or a rewrite's output.
  std::vector<const ManifestFile*> kept;
  kept.reserve(revision.manifests.size() + 1);
  for (const ManifestFile& manifest : revision.manifests) kept.push_back(&manifest);
  kept.push_back(nullptr);
  std::vector<const plan::Written*> written(kept.size());
  for (const Change& change : revision.changes) {
    const size_t place = change.position.value_or(revision.manifests.size());
    kept[place] = change.relisted ? &*change.relisted : nullptr;
    written[place] = change.relisted ? nullptr : &change.written.value();
  }

  iceberg::Totals totals;
  for (size_t place = 0; place < kept.size(); ++place) {
    if (kept[place] != nullptr) {
      if (kept[place]->key_metadata)
        return Fail(ErrorKind::kUnsupported, "{} is encrypted", kept[place]->path);
      made.manifests.push_back(
          Completed(*kept[place], counted.Of(*kept[place]), revision.parent_id));
      totals.Add(counted.Of(*kept[place]).stats.totals);
    }
    if (written[place] == nullptr) continue;
    totals.Add(written[place]->totals);
    for (ManifestFile manifest : written[place]->manifests) {
      manifest.added_snapshot_id = made.snapshot.id;
      manifest.sequence_number = made.snapshot.sequence_number;
      made.manifests.push_back(std::move(manifest));
    }
  }
  if (table.format_version >= 3) {
    for (ManifestFile& manifest : made.manifests) {
      if (manifest.holds_deletes) manifest.first_row_id.reset();
    }
    AssignRowIds(table, revision.check ? revision.check->row_id_end : 0, made.manifests,
                 made.snapshot);
  }
  Summarize(revision, totals, std::ssize(kept) - std::ranges::count(kept, nullptr), made);
  return made;
}

}  // namespace caulk::commit
